// Package envelope takes off the layers that runtimes, shippers and log
// services put around a record, one at a time, and notes what each says of it.
package envelope

import (
	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
)

// Entry is what a layer held: a JSON value or, if that is nil, text, which may
// itself be JSON or have further layers. Text and Context are safe to keep.
type Entry struct {
	Context emit.Context
	Text    string
	JSON    *fastjson.Value
	// Err says why the content could not be decoded. It does not quote it.
	Err error
}

// Text takes one layer off a line.
func Text(line string, _ *emit.Context) (string, bool) { return line, false }

// JSON takes one layer off a value.
func JSON(_ *fastjson.Value, _ emit.Context, _ func(Entry)) bool { return false }

// OTLPToJSON turns OpenTelemetry's protobuf into its JSON. It reports false for anything else.
func OTLPToJSON(_ []byte) ([]byte, bool) { return nil, false }
