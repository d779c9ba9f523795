// Package object reads Kubernetes objects and manifests. It holds the
// allow-list that every body goes through before it is stored.
package object

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// Document reads objects as snapshots, and applies the index's object rules to them.
func Document(index *rule.Index) rule.Document {
	return rule.Document{
		Matches: matches,
		Read:    func(v *fastjson.Value, out *emit.Output) error { return read(index, v, out) },
	}
}

// matches errs towards yes: a body that is not claimed would be kept whole, as text.
func matches(v *fastjson.Value) bool {
	kind := jsonval.Peek(v, "kind")
	switch {
	case v.Exists("msg"), v.Exists("items") && (kind == "" || strings.HasSuffix(kind, "List")):
		return false
	case kind == "" && (v.Exists("spec") && kindOfBody(v).Name != "" || isHPASpec(v)):
		return true
	case jsonval.Is(v.Get("metadata"), fastjson.TypeObject):
		return kind != "" || v.Exists("metadata", "name") || v.Exists("metadata", "generateName")
	}
	return kind != "" && (jsonval.First(v, "spec", "data", "stringData") != nil || v.Exists("apiVersion") && jsonval.First(v, "message", "log") == nil)
}

// isHPASpec accepts the inside of an HPA's spec, which is often pasted alone.
func isHPASpec(v *fastjson.Value) bool {
	return v.Exists("behavior", "scaleDown") || v.Exists("behavior", "scaleUp") || v.Exists("maxReplicas") && v.Exists("minReplicas")
}

var (
	errUnreadable = errors.New("the object cannot be stored as JSON")
	errFlattened  = errors.New("the manifest has lost its indentation; paste it as code, or give the file")
)

func read(index *rule.Index, v *fastjson.Value, out *emit.Output) error {
	if jsonval.Is(v.Get("metadata"), fastjson.TypeNull) && v.Exists("name") {
		return errFlattened
	}
	if !v.Exists("kind") && isHPASpec(v) {
		spec := v
		v = new(fastjson.Arena).NewObject()
		v.Set("spec", spec)
	}
	scratch := jsonval.Borrow()
	defer scratch.Return()
	kind := kindOfBody(v)
	// The stored form of a fragment needs metadata to be known for an object.
	if !jsonval.Is(v.Get("metadata"), fastjson.TypeObject) {
		v.Set("metadata", new(fastjson.Arena).NewObject())
	}
	kind.Write(&scratch.Writer, v)
	text := scratch.Text()
	body, err := scratch.Parser.Parse(text)
	if err != nil {
		return errUnreadable
	}

	record := schema.Record{Source: schema.SourceObjects, Format: schema.FormatObject, Message: text}
	if out.Context.Time.IsZero() {
		at := latestTime(v)
		record.Time, record.Slack = at.Time, at.Slack
	}
	out.Record(record)

	object := Describe(kind, body)
	object.Change, object.Body = schema.ChangeSnapshot, text
	object.Time, object.Slack = out.Last().Time, out.Last().Slack
	if body.GetBool("deleted") {
		object.Change = schema.ChangeDelete
	}
	out.Object(object)
	for _, objectRule := range index.Objects(kind.Name) {
		for _, fact := range objectRule.Facts(object, body) {
			fact.Text = cmp.Or(fact.Text, kind.Name+" "+object.Ref.Key())
			out.Fact(fact)
		}
	}
	return nil
}

// Describe reads a body's identity, owner and node.
func Describe(kind Kind, body *fastjson.Value) schema.Object {
	meta := body.Get("metadata")
	object := schema.Object{
		Ref: schema.Ref{
			Kind:      kind.Name,
			Namespace: jsonval.String(meta, "namespace"),
			Name:      jsonval.String(meta, "name"),
			UID:       jsonval.String(meta, "uid"),
		},
		Node: jsonval.String(body, "spec", "nodeName"),
	}
	for _, owner := range meta.GetArray("ownerReferences") {
		if owner.GetBool("controller") {
			object.Owner = schema.Ref{
				Kind:      jsonval.String(owner, "kind"),
				Namespace: object.Ref.Namespace,
				Name:      jsonval.String(owner, "name"),
				UID:       jsonval.String(owner, "uid"),
			}
		}
	}
	return object
}

// latestTime is the last moment that an object says has passed.
func latestTime(v *fastjson.Value) stamp.Stamp {
	var latest stamp.Stamp
	see := func(at stamp.Stamp) {
		if at.Time.After(latest.Time) {
			latest = at
		}
	}
	meta := v.Get("metadata")
	see(jsonval.Stamp(meta, "creationTimestamp"))
	see(jsonval.Stamp(meta, "annotations", "cluster-autoscaler.kubernetes.io/last-updated"))
	// deletionTimestamp is the end of the grace period, which may be still to come.
	if due := jsonval.Stamp(meta, "deletionTimestamp"); !due.IsZero() {
		due.Time = due.Time.Add(-time.Duration(max(0, jsonval.Int(meta, "deletionGracePeriodSeconds"))) * time.Second)
		see(due)
	}
	for _, writer := range meta.GetArray("managedFields") {
		see(jsonval.Stamp(writer, "time"))
	}
	visitPastTimes(v.Get("status"), see)
	return latest
}

func visitPastTimes(v *fastjson.Value, see func(stamp.Stamp)) {
	for _, item := range v.GetArray() {
		visitPastTimes(item, see)
	}
	v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		switch jsonval.Alias(key) {
		case "lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastScaleTime", "lastScheduleTime",
			"lastSuccessfulTime", "lastSyncTime", "startTime", "completionTime", "startedAt", "finishedAt":
			see(jsonval.Stamp(value))
		default:
			visitPastTimes(value, see)
		}
	})
}
