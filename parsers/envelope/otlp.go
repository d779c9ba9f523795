package envelope

import (
	"cmp"
	"strconv"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/klog"
	"backwake/parsers/kubeevent"
	"backwake/schema"
)

// otlp reads OpenTelemetry's LogsData in JSON. It walks the parsed value, since
// decoding it again into the generated types would cost ten times as much.
func otlp(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	if !v.Exists("resourceLogs") {
		return false
	}
	for _, resourceLogs := range v.GetArray("resourceLogs") {
		resource, shared := attributes(resourceLogs.GetArray("resource", "attributes")), ctx
		resource.note(&shared)
		for _, scopeLogs := range resourceLogs.GetArray("scopeLogs") {
			for _, record := range scopeLogs.GetArray("logRecords") {
				yield(otlpEntry(resource, record, shared))
			}
		}
	}
	return true
}

func otlpEntry(resource attributes, record *fastjson.Value, ctx emit.Context) Entry {
	own := attributes(record.GetArray("attributes"))
	own.note(&ctx)
	noteTime(cmp.Or(jsonval.Stamp(record, "timeUnixNano"), jsonval.Stamp(record, "observedTimeUnixNano")), &ctx)
	ctx.Level = cmp.Or(klog.ParseLevel(jsonval.Peek(record, "severityText")), ctx.Level)

	body := record.Get("body")
	switch {
	case own.get("k8s.event.reason") != nil:
		return textEntry(flattenedEvent(resource, own, record).JSON(), ctx)
	case body.Exists("bytesValue"):
		return decode(jsonval.Peek(body, "bytesValue"), ctx)
	case body.Exists("kvlistValue"), body.Exists("arrayValue"):
		var w jsonval.Writer
		writeAnyValue(&w, body)
		return textEntry(jsonval.Alias(w.Bytes), ctx)
	}
	return textEntry(jsonval.String(body, "stringValue"), ctx)
}

// flattenedEvent puts together the Event that the k8s_events receiver took apart.
func flattenedEvent(resource, own attributes, record *fastjson.Value) kubeevent.Event {
	text := func(key string) string { return jsonval.Peek(cmp.Or(own.get(key), resource.get(key)), "stringValue") }
	event := kubeevent.Event{
		Namespace: text("k8s.namespace.name"),
		Name:      text("k8s.event.name"),
		Object: schema.Ref{
			Kind: text("k8s.object.kind"), Namespace: text("k8s.namespace.name"),
			Name: text("k8s.object.name"), UID: text("k8s.object.uid"),
		},
		FieldPath: text("k8s.object.fieldpath"),
		Type:      jsonval.Peek(record, "severityText"),
		Reason:    text("k8s.event.reason"),
		Message:   jsonval.Peek(record, "body", "stringValue"),
		Reporter:  text("k8s.event.reporting_controller"),
		Host:      text("k8s.node.name"),
		Count:     jsonval.Int(own.get("k8s.event.count"), "intValue"),
	}
	event.Last = cmp.Or(jsonval.Stamp(record, "timeUnixNano"), jsonval.Stamp(own.get("k8s.event.start_time"), "stringValue"))
	return event
}

// attributes is a list of {"key":…,"value":{…}}.
type attributes []*fastjson.Value

func (a attributes) get(key string) *fastjson.Value {
	for _, attribute := range a {
		if jsonval.Peek(attribute, "key") == key {
			return attribute.Get("value")
		}
	}
	return nil
}

func (a attributes) note(ctx *emit.Context) {
	for _, attribute := range a {
		note(jsonval.Peek(attribute, "key"), jsonval.Peek(attribute, "value", "stringValue"), ctx)
	}
}

// writeAnyValue writes the plain JSON that an AnyValue stands for.
func writeAnyValue(w *jsonval.Writer, v *fastjson.Value) {
	switch scalar := jsonval.First(v, "stringValue", "boolValue", "doubleValue", "bytesValue"); {
	case scalar != nil:
		w.Value(scalar)
	case v.Exists("intValue"):
		w.Raw(strconv.Itoa(jsonval.Int(v, "intValue")))
	case v.Exists("kvlistValue"):
		w.Open('{')
		for _, member := range v.GetArray("kvlistValue", "values") {
			w.Key(jsonval.Peek(member, "key"))
			writeAnyValue(w, member.Get("value"))
		}
		w.Close('}')
	case v.Exists("arrayValue"):
		w.Open('[')
		for _, item := range v.GetArray("arrayValue", "values") {
			writeAnyValue(w, item)
		}
		w.Close(']')
	default:
		w.Raw("null")
	}
}
