// Package envelope takes off the layers that runtimes, shippers and log
// services put around a record, one at a time, and notes what each says of it.
package envelope

import (
	"strings"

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

// A textLayer returns what a line holds, which is shorter than the line. It
// changes the context only if the line is its own.
type textLayer func(line string, ctx *emit.Context) (string, bool)

// textLayers are tried in order, the most particular first.
var textLayers = []textLayer{
	timestamp,
	fluentBitText,
	bracketedPrefix,
	fenced,
	jsonString,
	leadingColumn,
	csvRow,
	awsText,
	viewerTime,
	syslog,
	headerRemnant,
	viewerPrefix,
}

// Text takes one layer off a line, and reports whether it had one.
func Text(line string, ctx *emit.Context) (string, bool) {
	for _, layer := range textLayers {
		if inner, ok := layer(line, ctx); ok {
			return inner, true
		}
	}
	return line, false
}

// A jsonLayer yields what a value holds, and reports whether the value is its own.
type jsonLayer func(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool

// jsonLayers are tried in order, the most particular first.
var jsonLayers = []jsonLayer{
	cloudLogging,
	pubSub,
	kubeEventsRow,
	carrier,
	watchFrame,
	wrapper,
	otlp,
	lokiStream,
	logAnalytics,
	gzippedData,
	list,
	dottedColumns,
}

// JSON takes one layer off a value, and reports whether it had one. An empty
// list yields nothing. The value may be changed.
func JSON(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	if v.Type() == fastjson.TypeArray {
		array(v.GetArray(), ctx, yield)
		return true
	}
	for _, layer := range jsonLayers {
		if layer(v, ctx, yield) {
			return true
		}
	}
	return false
}

// entryOf makes the entry for a member that is text or JSON.
func entryOf(v *fastjson.Value, ctx emit.Context) Entry {
	if v.Type() != fastjson.TypeString {
		return Entry{Context: ctx, JSON: v}
	}
	return textEntry(string(v.GetStringBytes()), ctx)
}

func textEntry(text string, ctx emit.Context) Entry {
	return Entry{Context: ctx, Text: strings.TrimRight(text, "\r\n")}
}
