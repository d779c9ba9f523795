package envelope

import (
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/klog"
)

// The keys under which a carrier has its line and its time, the surest first.
var (
	lineKeys = []string{
		"log", "message", "MESSAGE", "line", "@message", "log_s", "Message", "LogMessage", "LogEntry",
		"Line", "Content", "_raw", "_msg", "msg", "log_processed",
	}
	timeKeys = []string{
		"time", "timestamp", "@timestamp", "date", "__REALTIME_TIMESTAMP", "TimeGenerated", "TimeGenerated [UTC]",
		"tsNs", "_time", "Date", "Time", "Timestamp",
	}
)

// IsLineKey reports whether a column, in any case, may hold a line.
func IsLineKey(name string) bool {
	return slices.ContainsFunc(lineKeys, func(key string) bool { return strings.EqualFold(key, name) })
}

// IsTimeKey reports whether a column may hold a line's time.
func IsTimeKey(name string) bool { return slices.Contains(timeKeys, name) }

// shipperKeys are what a shipper leaves beside the fields of a line that it has merged.
var shipperKeys = []string{"kubernetes", "docker", "stream", "_p", "logtag", "@timestamp", "date"}

// carrier reads an object that holds one line among fields about it: Docker,
// journald, stern, Fluent Bit, Fluentd, Vector, Filebeat, logcli, CloudWatch, AKS,
// and the exports of Grafana, Kibana, Splunk, Datadog and VictoriaLogs.
func carrier(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	line, kubernetes := lineOf(v), v.Get("kubernetes")
	if line == nil && (kubernetes == nil || !klog.IsJSON(v)) {
		return false
	}
	if written := jsonval.First(v, timeKeys...); jsonval.Is(written, fastjson.TypeString) {
		noteTime(timeAround(jsonval.Peek(written), jsonval.Peek(line)), &ctx)
	} else {
		noteTime(jsonval.Stamp(written), &ctx)
	}
	noteAll(v, &ctx)
	noteAll(v.Get("properties"), &ctx)
	noteAll(kubernetes, &ctx)
	if v.Exists("line") {
		noteAll(jsonval.First(v, "labels", "fields"), &ctx)
	}
	if level := klog.ParseLevel(jsonval.Peek(v, "severity")); level != "" {
		ctx.Level = level
	}

	switch {
	case line == nil:
		for _, key := range shipperKeys {
			v.Del(key)
		}
		yield(Entry{Context: ctx, JSON: v})
	case line.Type() == fastjson.TypeArray:
		yield(textEntry(journalBytes(line), ctx))
	default:
		yield(entryOf(line, ctx))
	}
	return true
}

// lineOf finds the line that v carries. A JSON log line's own fields are none.
func lineOf(v *fastjson.Value) *fastjson.Value {
	if line := v.Get("properties", "log"); line != nil {
		return line
	}
	var parsed *fastjson.Value
	for _, key := range lineKeys {
		line := v.Get(key)
		switch {
		// Any document may have a "Content"; only a dated one is Datadog's row.
		case line == nil, key == "Content" && !v.Exists("Date"):
		case line.Type() == fastjson.TypeString:
			if !klog.IsJSON(v) || holdsRecord(jsonval.Peek(line)) && (key != "message" || !v.Exists("msg")) {
				return line
			}
		case line.Type() == fastjson.TypeArray && key == "MESSAGE":
			return line
		case line.Type() == fastjson.TypeObject && !line.Exists("offset"): // Filebeat's "log" only tells of the file.
			parsed = line
		}
	}
	if klog.IsJSON(v) {
		return nil
	}
	return parsed
}

func holdsRecord(text string) bool {
	_, _, isKlog := klog.ParseHeader(text)
	return isKlog || strings.HasPrefix(text, `{"`)
}

// journalBytes reads the array in which journald gives a message that is not printable.
func journalBytes(array *fastjson.Value) string {
	var text []byte
	for _, item := range array.GetArray() {
		text = append(text, byte(item.GetUint()))
	}
	return string(text)
}

// lokiStream reads one stream of Loki's HTTP API: {"stream":{…},"values":[["<ns>","line"]]}.
func lokiStream(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	if !jsonval.Is(v.Get("stream"), fastjson.TypeObject) || !v.Exists("values") {
		return false
	}
	noteAll(v.Get("stream"), &ctx)
	for _, pair := range v.GetArray("values") {
		own := ctx
		noteTime(jsonval.Stamp(pair, "0"), &own)
		yield(textEntry(jsonval.String(pair, "1"), own))
	}
	return true
}
