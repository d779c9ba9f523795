package envelope

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/klog"
	"backwake/parsers/kubeevent"
	"backwake/schema"
)

// maxPayloadMB bounds what a compressed payload may grow to. CloudWatch sends
// a few megabytes at most.
const maxPayloadMB = 32

var (
	errNotBase64  = errors.New("the payload is not base64")
	errNotGzip    = errors.New("the payload is damaged gzip")
	errPayloadBig = fmt.Errorf("the payload grows past the limit of %d MB", maxPayloadMB)
)

// cloudLogging reads a Cloud Logging entry with a text or JSON payload.
func cloudLogging(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	payload := jsonval.First(v, "textPayload", "jsonPayload")
	if payload == nil {
		return false
	}
	noteTime(jsonval.Stamp(v, "timestamp"), &ctx)
	noteAll(v.Get("resource", "labels"), &ctx)
	// A container's severity only tells stderr from stdout, unless its line is JSON.
	if payload.Type() == fastjson.TypeObject {
		ctx.Level = klog.ParseLevel(jsonval.Peek(v, "severity"))
	}
	yield(entryOf(payload, ctx))
	return true
}

// dottedColumns nests a row of Logs Explorer's CSV, whose columns are paths
// such as "jsonPayload.message", back into an entry.
func dottedColumns(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	isRow := false
	v.GetObject().Visit(func(key []byte, _ *fastjson.Value) {
		isRow = isRow || bytes.HasPrefix(key, []byte("jsonPayload.")) || bytes.HasPrefix(key, []byte("protoPayload.")) ||
			bytes.HasPrefix(key, []byte("resource.labels."))
	})
	if !isRow {
		return false
	}
	var arena fastjson.Arena
	entry := arena.NewObject()
	v.GetObject().Visit(func(key []byte, cell *fastjson.Value) {
		text := jsonval.Peek(cell)
		if text == "" {
			return
		}
		if !strings.HasSuffix(jsonval.Alias(key), "textPayload") && (text[0] == '[' || text[0] == '{' || text == "true" || text == "false") {
			if parsed, err := fastjson.Parse(text); err == nil {
				cell = parsed
			}
		}
		setPath(&arena, entry, string(key), cell)
	})
	yield(Entry{Context: ctx, JSON: entry})
	return true
}

func setPath(arena *fastjson.Arena, object *fastjson.Value, path string, value *fastjson.Value) {
	const deepest = 16
	steps := strings.SplitN(path, ".", deepest)
	for _, step := range steps[:len(steps)-1] {
		if !jsonval.Is(object.Get(step), fastjson.TypeObject) {
			object.Set(step, arena.NewObject())
		}
		object = object.Get(step)
	}
	object.Set(steps[len(steps)-1], value)
}

// logAnalytics reads a table of Azure's query API: {"columns":[{"name":…}],"rows":[[…]]}.
func logAnalytics(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	columns := v.GetArray("columns")
	if len(columns) == 0 || !v.Exists("rows") {
		return false
	}
	var w jsonval.Writer
	for _, row := range v.GetArray("rows") {
		w.Reset()
		w.Open('{')
		cells := row.GetArray()
		for i := range min(len(cells), len(columns)) {
			w.Key(jsonval.Peek(columns[i], "name"))
			w.Value(cells[i])
		}
		w.Close('}')
		yield(textEntry(w.Text(), ctx))
	}
	return true
}

// kubeEventsRow puts together the Event in a row of Container insights' KubeEvents.
func kubeEventsRow(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	if !v.Exists("ObjectKind") || jsonval.Peek(v, "Reason") == "" {
		return false
	}
	note("cluster", jsonval.Peek(v, "ClusterName"), &ctx)
	event := kubeevent.Event{
		Namespace: jsonval.Peek(v, "Namespace"),
		Object:    schema.Ref{Kind: jsonval.Peek(v, "ObjectKind"), Namespace: jsonval.Peek(v, "Namespace"), Name: jsonval.Peek(v, "Name")},
		Type:      jsonval.Peek(v, "KubeEventType"),
		Reason:    jsonval.Peek(v, "Reason"),
		Message:   jsonval.Peek(v, "Message"),
		Reporter:  jsonval.Peek(v, "SourceComponent"),
		Count:     jsonval.Int(v, "Count"),
		First:     jsonval.Stamp(jsonval.First(v, "FirstSeen", "FirstSeen [UTC]")),
		Last:      jsonval.Stamp(jsonval.First(v, "LastSeen", "LastSeen [UTC]", "TimeGenerated", "TimeGenerated [UTC]")),
	}
	yield(textEntry(event.JSON(), ctx))
	return true
}

// pubSub reads a Pub/Sub message, pushed or pulled.
func pubSub(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	message := v.Get("message")
	if !jsonval.Is(message.Get("data"), fastjson.TypeString) {
		return false
	}
	yield(decode(jsonval.Peek(message, "data"), ctx))
	return true
}

// gzippedData reads a CloudWatch subscription as Lambda, Kinesis or Firehose delivers it.
func gzippedData(v *fastjson.Value, ctx emit.Context, yield func(Entry)) bool {
	const gzipInBase64 = "H4sI"
	for _, holder := range []*fastjson.Value{v.Get("awslogs"), v.Get("kinesis"), v} {
		if data := jsonval.Peek(jsonval.First(holder, "data", "Data")); strings.HasPrefix(data, gzipInBase64) {
			yield(decode(data, ctx))
			return true
		}
	}
	return false
}

// decode takes off base64 in either alphabet, and any gzip within it.
func decode(data string, ctx emit.Context) Entry {
	const gzipMagic, mostLayers = "\x1f\x8b", 2
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(data, "-_") {
		encoding = base64.RawURLEncoding
	}
	payload, err := encoding.DecodeString(strings.TrimRight(data, "="))
	if err != nil {
		return Entry{Context: ctx, Err: errNotBase64}
	}
	for layer := 0; layer < mostLayers && bytes.HasPrefix(payload, []byte(gzipMagic)); layer++ {
		if payload, err = gunzip(payload); err != nil {
			return Entry{Context: ctx, Err: err}
		}
	}
	return textEntry(jsonval.Alias(payload), ctx)
}

func gunzip(packed []byte) ([]byte, error) {
	const limit = maxPayloadMB << 20
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errNotGzip
	}
	payload, err := io.ReadAll(io.LimitReader(reader, limit+1))
	switch {
	case err != nil:
		return nil, errNotGzip
	case len(payload) > limit:
		return nil, errPayloadBig
	}
	return payload, nil
}
