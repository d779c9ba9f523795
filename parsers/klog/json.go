package klog

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/schema"
)

// IsJSON reports whether v is a line of klog's or zap's JSON format.
func IsJSON(v *fastjson.Value) bool {
	return jsonval.Is(jsonval.First(v, "msg", "message"), fastjson.TypeString) &&
		jsonval.First(v, "ts", "level", "logger", "caller", "v", "commit") != nil
}

// FromJSON reads a line of klog's or zap's JSON format as a record in klog's
// text form. The record is undated if the line has no time of its own.
//
//	{"ts":1775114673425.1858,"caller":"evictions/evictions.go:551","msg":"Evicted pod","v":1,"pod":{"name":"web-1","namespace":"shop"}}
func FromJSON(v *fastjson.Value) (schema.Record, bool) {
	if !IsJSON(v) {
		return schema.Record{}, false
	}
	message := jsonval.First(v, "msg", "message")
	at := jsonval.Stamp(jsonval.First(v, "ts", "time", "timestamp"))
	caller := jsonval.Peek(v, "caller")
	record := schema.Record{
		Time: at.Time, Slack: at.Slack,
		Format:  schema.FormatLog,
		Level:   ParseLevel(jsonval.Peek(jsonval.First(v, "level", "severity"))),
		Caller:  strings.Clone(caller[strings.LastIndexByte(caller, '/')+1:]),
		Message: textForm(jsonval.Peek(message), "", v, message),
	}
	// klog states no level, but gives every line except an error its verbosity.
	if !v.Exists("v") && v.Exists("err") {
		record.Level = cmp.Or(record.Level, schema.LevelError)
	}
	record.Level = cmp.Or(record.Level, schema.LevelInfo)
	return record, true
}

// ParseLevel reads the name of a severity, in any case. An unknown one is empty.
func ParseLevel(name string) schema.Level {
	switch strings.ToLower(name) {
	case "debug", "trace":
		return schema.LevelDebug
	case "info", "notice", "informational":
		return schema.LevelInfo
	case "warn", "warning":
		return schema.LevelWarning
	case "error", "err":
		return schema.LevelError
	case "fatal", "panic", "dpanic", "critical":
		return schema.LevelFatal
	}
	return ""
}

// textForm writes a message and its fields as klog's text format would. own
// is the field that held the message: another may also be named "message".
func textForm(message, logger string, fields, own *fastjson.Value) string {
	const usualFields = 256
	message = strings.TrimRight(message, "\n")
	line := appendQuoted(make([]byte, 0, len(message)+usualFields), message)
	bare := len(line)
	if logger != "" {
		line = appendQuoted(append(line, " logger="...), logger)
	}
	fields.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if value != own && !belongsToHeader(jsonval.Alias(key)) {
			line = appendValue(append(append(append(line, ' '), key...), '='), value)
		}
	})
	if len(line) == bare {
		return strings.Clone(message)
	}
	return jsonval.Alias(line)
}

func belongsToHeader(key string) bool {
	switch key {
	case "ts", "time", "timestamp", "level", "severity", "caller", "v":
		return true
	}
	return false
}

func appendValue(line []byte, value *fastjson.Value) []byte {
	if value.Type() == fastjson.TypeString {
		return appendQuoted(line, jsonval.Peek(value))
	}
	if key, ok := reference(value); ok {
		return appendQuoted(line, key)
	}
	w := jsonval.Writer{Bytes: line[len(line):]}
	if value.Type() != fastjson.TypeArray {
		w.Value(value)
		return append(line, w.Bytes...)
	}
	w.Open('[')
	for _, item := range value.GetArray() {
		if key, ok := reference(item); ok {
			w.Quote(key)
		} else {
			w.Value(item)
		}
	}
	w.Close(']')
	return append(line, w.Bytes...)
}

// reference reads {"name":…,"namespace":…} as "namespace/name".
func reference(value *fastjson.Value) (string, bool) {
	members := 1
	if value.Exists("namespace") {
		members++
	}
	if value.Type() != fastjson.TypeObject || value.GetObject().Len() != members || !jsonval.Is(value.Get("name"), fastjson.TypeString) {
		return "", false
	}
	return schema.Ref{Namespace: jsonval.Peek(value, "namespace"), Name: jsonval.Peek(value, "name")}.Key(), true
}

// appendQuoted spares plain text the cost of strconv's look at every rune.
func appendQuoted(line []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(line, text)
		}
	}
	return append(append(append(line, '"'), text...), '"')
}
