package envelope

import (
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/klog"
)

// listPaths are where APIs and exports put their records.
var listPaths = [][]string{
	{"items"},          // Kubernetes
	{"entries"},        // Cloud Logging
	{"Records"},        // a CloudTrail file
	{"Events"},         // cloudtrail lookup-events
	{"events"},         // the CloudWatch CLI
	{"logEvents"},      // a CloudWatch subscription
	{"results"},        // CloudWatch Logs Insights
	{"records"},        // Azure Event Hubs, Firehose
	{"value"},          // Azure REST
	{"data", "result"}, // a Loki query
	{"streams"},        // a Loki push
	{"hits", "hits"},   // Elasticsearch
	{"tables"},         // Log Analytics
	{"data"},           // Datadog
}

// list reads an object that holds an array of records.
func list(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	if jsonval.Peek(v, "messageType") == "CONTROL_MESSAGE" {
		return true
	}
	itemKind, isKubernetes := strings.CutSuffix(jsonval.Peek(v, "kind"), "List")
	for _, path := range listPaths {
		items := v.Get(path...)
		if !jsonval.Is(items, fastjson.TypeArray) || klog.IsJSON(v) || holdsValues(items) {
			continue
		}
		noteAll(v, &ctx)
		kind := new(fastjson.Arena).NewString(itemKind)
		for _, item := range items.GetArray() {
			// The items of a raw API list leave their kind to the list.
			if isKubernetes && itemKind != "" && jsonval.Is(item, fastjson.TypeObject) && !item.Exists("kind") {
				item.Set("kind", kind)
			}
			yield(entryOf(item, ctx))
		}
		return true
	}
	return isKubernetes && v.Exists("items")
}

// holdsValues tells a list of plain values, which may be secrets, from one of records.
func holdsValues(list *fastjson.Value) bool {
	first := list.Get("0")
	return jsonval.Is(first, fastjson.TypeString) && !holdsRecord(jsonval.Peek(first))
}

// array reads a bare array: Fluent Bit's [time, record], a row of CloudWatch
// Logs Insights, or else a list of records.
func array(items []*fastjson.Value, ctx emit.Context, yield func(Entry)) {
	if len(items) == 2 && items[1].Type() == fastjson.TypeObject {
		written := items[0]
		if written.Type() == fastjson.TypeArray {
			written = written.Get("0")
		}
		if at := jsonval.Stamp(written); !at.IsZero() {
			noteTime(at, &ctx)
			items = items[1:]
		}
	}
	if len(items) > 0 && items[0].Exists("field") && items[0].Exists("value") {
		var w jsonval.Writer
		w.Open('{')
		for _, cell := range items {
			w.String(jsonval.Peek(cell, "field"), jsonval.Peek(cell, "value"))
		}
		w.Close('}')
		yield(textEntry(w.Text(), ctx))
		return
	}
	for _, item := range items {
		yield(entryOf(item, ctx))
	}
}

// watchFrame reads {"type":"MODIFIED","object":{…}}. The object of a DELETED
// frame is given the member "deleted", which its reader stores.
func watchFrame(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	object := v.Get("object")
	if !jsonval.Is(object, fastjson.TypeObject) {
		return false
	}
	switch jsonval.Peek(v, "type") {
	case "ADDED", "MODIFIED":
	case "DELETED":
		object.Set("deleted", new(fastjson.Arena).NewTrue())
	case "BOOKMARK", "ERROR":
		return true
	default:
		return false
	}
	yield(Entry{Context: ctx, JSON: object})
	return true
}

// wrappers hold one record under a key, beside another key that marks them.
var wrappers = []struct{ key, mark string }{
	{"event", "verb"},              // eventrouter, whose "old_event" is no news
	{"CloudTrailEvent", "EventId"}, // cloudtrail lookup-events
	{"_source", "_index"},          // Elasticsearch
	{"result", "preview"},          // a Splunk export
	{"event", "sourcetype"},        // Splunk's collector
	{"attributes", "id"},           // Datadog
}

// wrapper reads those, and EventBridge's wrapper of a CloudTrail record.
func wrapper(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	if detail := v.Get("detail"); detail != nil && strings.HasSuffix(jsonval.Peek(v, "detail-type"), " via CloudTrail") {
		yield(entryOf(detail, ctx))
		return true
	}
	for _, known := range wrappers {
		if inner := v.Get(known.key); inner != nil && v.Exists(known.mark) {
			noteTime(jsonval.Stamp(v, "time"), &ctx)
			yield(entryOf(inner, ctx))
			return true
		}
	}
	return false
}
