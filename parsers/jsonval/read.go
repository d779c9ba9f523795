// Package jsonval reads parsed JSON values and writes compact JSON. Every
// function accepts a nil value.
package jsonval

import (
	"strconv"
	"unsafe"

	"github.com/valyala/fastjson"

	"backwake/parsers/stamp"
)

// Peek returns the string at a path without copying it, or "". The result is
// valid only until the value's parser is used again.
func Peek(v *fastjson.Value, path ...string) string {
	return Alias(v.GetStringBytes(path...))
}

// Alias returns bytes as a string that is valid only while they stay unchanged.
func Alias(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// String returns a copy of the string at a path, or "".
func String(v *fastjson.Value, path ...string) string {
	return string(v.GetStringBytes(path...))
}

// Is reports whether v exists and has the given type.
func Is(v *fastjson.Value, kind fastjson.Type) bool {
	return v != nil && v.Type() == kind
}

// First returns the value of the first of the keys that is there and not null.
func First(v *fastjson.Value, keys ...string) *fastjson.Value {
	for _, key := range keys {
		if found := v.Get(key); found != nil && found.Type() != fastjson.TypeNull {
			return found
		}
	}
	return nil
}

// Int returns the number at a path, which may be written as a string, or 0.
func Int(v *fastjson.Value, path ...string) int {
	v = v.Get(path...)
	if Is(v, fastjson.TypeString) {
		number, _ := strconv.Atoi(Peek(v))
		return number
	}
	return v.GetInt()
}

// Stamp returns the time at a path, written as text or as a number, or the zero stamp.
func Stamp(v *fastjson.Value, path ...string) stamp.Stamp {
	v = v.Get(path...)
	if Is(v, fastjson.TypeNumber) {
		return stamp.Parse(v.String())
	}
	return stamp.Parse(Peek(v))
}
