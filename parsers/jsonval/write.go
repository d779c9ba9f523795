package jsonval

import (
	"encoding/json"
	"strconv"

	"github.com/valyala/fastjson"
)

// Writer builds compact JSON. Members without a value are left out. Unlike
// fastjson's own output, which uses Go's escapes, the result is always JSON.
type Writer struct {
	Bytes []byte
}

// Reset empties the writer and keeps its memory.
func (w *Writer) Reset() { w.Bytes = w.Bytes[:0] }

// Text returns a copy of what has been written.
func (w *Writer) Text() string { return string(w.Bytes) }

// Key starts a member of the open object.
func (w *Writer) Key(key string) {
	w.Quote(key)
	w.Bytes = append(w.Bytes, ':')
}

// Open starts an object, with '{', or an array, with '['.
func (w *Writer) Open(bracket byte) {
	w.separate()
	w.Bytes = append(w.Bytes, bracket)
}

// Close ends an object, with '}', or an array, with ']'.
func (w *Writer) Close(bracket byte) { w.Bytes = append(w.Bytes, bracket) }

// Object writes a member whose own members come from fill.
func (w *Writer) Object(key string, fill func()) {
	start := len(w.Bytes)
	w.Key(key)
	w.Open('{')
	opened := len(w.Bytes)
	fill()
	if len(w.Bytes) == opened {
		w.Bytes = w.Bytes[:start]
		return
	}
	w.Close('}')
}

// String writes a member, unless its value is empty.
func (w *Writer) String(key, value string) {
	if value != "" {
		w.Key(key)
		w.Quote(value)
	}
}

// Int writes a member, unless its value is 0.
func (w *Writer) Int(key string, value int) {
	if value != 0 {
		w.Key(key)
		w.Bytes = strconv.AppendInt(w.Bytes, int64(value), 10)
	}
}

// Bool writes a member, unless its value is false.
func (w *Writer) Bool(key string, value bool) {
	if value {
		w.Key(key)
		w.Raw("true")
	}
}

// Raw writes a value that is already JSON.
func (w *Writer) Raw(value string) {
	w.separate()
	w.Bytes = append(w.Bytes, value...)
}

// escaped is 1 for the bytes that a JSON string cannot hold as they are.
var escaped = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c == '"' || c == '\\' {
			table[c] = 1
		}
	}
	return table
}()

// Quote writes a string value.
func (w *Writer) Quote(text string) {
	w.separate()
	out := w.Bytes
	out = append(out, '"')
	for {
		plain := PlainLength(text)
		if out = append(out, text[:plain]...); plain == len(text) {
			break
		}
		out, text = appendEscape(out, text[plain]), text[plain+1:]
	}
	out = append(out, '"')
	w.Bytes = out
}

// PlainLength counts the leading bytes that need no escape.
func PlainLength(text string) int {
	rest := text
	for len(rest) >= 4 && escaped[rest[0]]|escaped[rest[1]]|escaped[rest[2]]|escaped[rest[3]] == 0 {
		rest = rest[4:]
	}
	for rest != "" && escaped[rest[0]] == 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, `\n`...)
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
}

// Value writes a parsed value whole.
func (w *Writer) Value(v *fastjson.Value) {
	switch v.Type() {
	case fastjson.TypeObject:
		w.Open('{')
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			w.Key(Alias(key))
			w.Value(member)
		})
		w.Close('}')
	case fastjson.TypeArray:
		w.Open('[')
		for _, item := range v.GetArray() {
			w.Value(item)
		}
		w.Close(']')
	case fastjson.TypeString:
		w.Quote(Peek(v))
	default:
		w.separate()
		start := len(w.Bytes)
		// fastjson accepts NaN and other numbers that JSON does not.
		if w.Bytes = v.MarshalTo(w.Bytes); v.Type() == fastjson.TypeNumber && !json.Valid(w.Bytes[start:]) {
			w.Bytes = append(w.Bytes[:start], "null"...)
		}
	}
}

// separate writes the comma that is due before a key or an item.
func (w *Writer) separate() {
	if n := len(w.Bytes); n > 0 && w.Bytes[n-1] != '{' && w.Bytes[n-1] != '[' && w.Bytes[n-1] != ':' {
		w.Bytes = append(w.Bytes, ',')
	}
}
