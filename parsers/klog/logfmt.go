package klog

import (
	"slices"
	"strings"

	"backwake/parsers/stamp"
	"backwake/schema"
)

// logfmtOpenings are the keys that the usual loggers write first.
var logfmtOpenings = []string{"level=", "ts=", "time=", "t=", "timestamp=", "caller=", "logger="}

// ParseLogfmt reads a line of logfmt as a record in klog's text form. The line
// must have a level, and a message or a time.
//
//	level=info ts=2025-03-14T10:00:00.5Z caller=main.go:42 msg="Evicted pod" pod=shop/web-1
func ParseLogfmt(line string) (schema.Record, bool) {
	if !slices.ContainsFunc(logfmtOpenings, func(key string) bool { return strings.HasPrefix(line, key) }) {
		return schema.Record{}, false
	}
	record := schema.Record{Format: schema.FormatLog}
	var fields []byte
	for rest := " " + line; rest != ""; {
		key, after, keyed := strings.Cut(rest, "=")
		value, next, whole := cutValue(after)
		if !keyed || !whole {
			next = ""
		}
		if !keyed || !whole || !takeHeader(&record, strings.TrimSpace(key), value) {
			fields = append(fields, rest[:len(rest)-len(next)]...)
		}
		rest = next
	}
	if record.Level == "" || record.Message == "" && record.Time.IsZero() {
		return schema.Record{}, false
	}
	if strings.TrimSpace(string(fields)) != "" {
		record.Message = string(append(appendQuoted(nil, record.Message), fields...))
	}
	return record, true
}

// takeHeader reports whether a pair gave the record a part that it lacked.
func takeHeader(record *schema.Record, key, value string) bool {
	switch {
	case (key == "level" || key == "lvl") && record.Level == "":
		record.Level = ParseLevel(value)
		return record.Level != ""
	case (key == "ts" || key == "time" || key == "t" || key == "timestamp") && record.Time.IsZero():
		at := stamp.Parse(value)
		record.Time, record.Slack = at.Time, at.Slack
		return !at.IsZero()
	case key == "caller" && record.Caller == "":
		record.Caller = value[strings.LastIndexByte(value, '/')+1:]
	case (key == "msg" || key == "message") && record.Message == "":
		record.Message = value
	default:
		return false
	}
	return true
}
