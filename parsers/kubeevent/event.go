// Package kubeevent reads Kubernetes Events: in either API shape, as exporters
// write them, and as components repeat them in their logs.
package kubeevent

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/scrub"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// Event is one sighting of an Event. Any part may be unknown.
type Event struct {
	Namespace, Name       string
	Object, Related       schema.Ref
	FieldPath             string
	Type, Reason, Message string
	Reporter, Host        string
	// Count is cumulative, and 0 where the form hides it.
	Count       int
	First, Last stamp.Stamp
	// Twin numbers the rows of one listing that read alike, which are different Events.
	Twin int
	// Deleted marks the notice that the Event has expired.
	Deleted bool
}

// Matches reports whether v is an Event, with or without its kind.
func Matches(v *fastjson.Value) bool {
	if jsonval.Is(jsonval.First(v, "involvedObject", "regarding"), fastjson.TypeObject) {
		return true
	}
	kind := jsonval.Peek(v, "kind")
	return (kind == "Event" || kind == "" && v.Exists("metadata", "name")) && jsonval.Peek(v, "reason") != ""
}

// Parse reads an Event in the shape of core/v1, of events.k8s.io or of Write.
// One that states no time takes seen.
func Parse(v *fastjson.Value, seen stamp.Stamp) Event {
	object := jsonval.First(v, "involvedObject", "regarding")
	source := jsonval.First(v, "source", "deprecatedSource")
	event := Event{
		Namespace: jsonval.String(v, "metadata", "namespace"),
		Name:      jsonval.String(v, "metadata", "name"),
		Object:    parseRef(object),
		Related:   parseRef(v.Get("related")),
		FieldPath: jsonval.String(object, "fieldPath"),
		Type:      jsonval.String(v, "type"),
		Reason:    jsonval.String(v, "reason"),
		Message:   scrub.Message(strings.TrimSpace(jsonval.String(jsonval.First(v, "message", "note")))),
		Reporter:  cmp.Or(jsonval.String(source, "component"), jsonval.String(jsonval.First(v, "reportingComponent", "reportingController"))),
		Host:      jsonval.String(source, "host"),
		Count:     max(0, cmp.Or(jsonval.Int(v, "series", "count"), jsonval.Int(jsonval.First(v, "count", "deprecatedCount")))),
		First:     cmp.Or(jsonval.Stamp(v, "eventTime"), parseStamp(v, "firstTimestamp", "deprecatedFirstTimestamp", "firstSlackSeconds")),
		Last:      cmp.Or(jsonval.Stamp(v, "series", "lastObservedTime"), parseStamp(v, "lastTimestamp", "deprecatedLastTimestamp", "lastSlackSeconds")),
		Twin:      jsonval.Int(v, "twin"),
		Deleted:   v.GetBool("deleted"),
	}
	if event.Reporter == "kubelet" && event.Host == "" {
		event.Host = jsonval.String(v, "reportingInstance")
	}
	if event.First.IsZero() && event.Last.IsZero() {
		event.Last = cmp.Or(jsonval.Stamp(v, "metadata", "creationTimestamp"), seen)
	}
	event.settleTimes()
	return event
}

func parseRef(v *fastjson.Value) schema.Ref {
	return schema.Ref{
		Kind:      jsonval.String(v, "kind"),
		Namespace: jsonval.String(v, "namespace"),
		Name:      jsonval.String(v, "name"),
		UID:       jsonval.String(v, "uid"),
	}
}

func parseStamp(v *fastjson.Value, key, otherKey, slackKey string) stamp.Stamp {
	at := jsonval.Stamp(jsonval.First(v, key, otherKey))
	if seconds := jsonval.Int(v, slackKey); seconds > 0 && !at.IsZero() {
		at.Slack = time.Duration(seconds) * time.Second
	}
	return at
}

// settleTimes fills in the last time, and takes the first from the Event's name
// where that is more exact and nothing contradicts it.
func (e *Event) settleTimes() {
	e.Last = cmp.Or(e.Last, e.First)
	once := e.Count <= 1 && e.First == e.Last
	if named := (stamp.Stamp{Time: NamedTime(e.Name)}); !named.IsZero() {
		switch {
		case e.First.IsZero() && (holds(e.Last, named.Time) || e.Last.IsZero() && e.Count <= 1):
			e.First, once = named, e.Count <= 1
		case e.First.IsZero() && e.Count != 1 && e.Last.Time.Sub(named.Time) > time.Second, holds(e.First, named.Time):
			e.First = named
		}
	}
	if once || e.Last.Slack <= time.Second && e.Last.Time.Before(e.First.Time) {
		e.Last = e.First
	}
}

func holds(interval stamp.Stamp, at time.Time) bool {
	return !at.Before(interval.Time) && at.Before(interval.Time.Add(interval.Slack))
}

// NamedTime reads the moment of the first occurrence that recorders put in an
// Event's name, "web.182ca3058d210d16". It is zero for any other name.
func NamedTime(name string) time.Time {
	const hexDigits = 16
	dot := strings.LastIndexByte(name, '.')
	// A first digit of 1 means the years 2006 to 2043, and rules out most hashes.
	if dot < 0 || len(name)-dot-1 != hexDigits || name[dot+1] != '1' {
		return time.Time{}
	}
	nanos, err := strconv.ParseInt(name[dot+1:], 16, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

// JSON gives the Event as it is stored.
func (e Event) JSON() string {
	scratch := jsonval.Borrow()
	defer scratch.Return()
	e.Write(&scratch.Writer)
	return scratch.Text()
}

// Write writes the stored form, which is core/v1's with a few more members.
func (e Event) Write(w *jsonval.Writer) {
	w.Open('{')
	w.String("kind", "Event")
	w.Object("metadata", func() {
		w.String("namespace", e.Namespace)
		w.String("name", e.Name)
	})
	w.Key("involvedObject")
	w.Open('{')
	writeRef(w, e.Object)
	w.String("fieldPath", e.FieldPath)
	w.Close('}')
	w.Object("related", func() { writeRef(w, e.Related) })
	w.String("type", e.Type)
	w.String("reason", e.Reason)
	w.String("message", e.Message)
	w.Object("source", func() {
		w.String("component", e.Reporter)
		w.String("host", e.Host)
	})
	w.Int("count", e.Count)
	writeStamp(w, "firstTimestamp", "firstSlackSeconds", e.First)
	writeStamp(w, "lastTimestamp", "lastSlackSeconds", e.Last)
	w.Int("twin", e.Twin)
	w.Bool("deleted", e.Deleted)
	w.Close('}')
}

func writeRef(w *jsonval.Writer, ref schema.Ref) {
	w.String("kind", ref.Kind)
	w.String("namespace", ref.Namespace)
	w.String("name", ref.Name)
	w.String("uid", ref.UID)
}

func writeStamp(w *jsonval.Writer, key, slackKey string, at stamp.Stamp) {
	var text [len(time.RFC3339Nano)]byte
	w.String(key, jsonval.Alias(at.Append(text[:0])))
	if at.Slack != time.Second || at.Time.Nanosecond() != 0 {
		w.Int(slackKey, int(at.Slack/time.Second))
	}
}
