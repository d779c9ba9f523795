package scenario

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// ref names an object.
type ref struct {
	kind, namespace, name, uid string
}

func (r ref) String() string { return r.namespace + "/" + r.name }

func (r ref) json() string {
	return fmt.Sprintf(`{"kind":%q,"namespace":%q,"name":%q,"uid":%q}`, r.kind, r.namespace, r.name, r.uid)
}

// event is an Event as the API server holds it.
type event struct {
	first, last               time.Time
	count                     int
	object, related           ref
	reporter, reason, message string
}

const schedulerName = "default-scheduler"

// event sends an Event, unless it is lost.
func (w *world) event(at time.Time, reporter string, object ref, reason, format string, args ...any) {
	w.send(at, event{object: object, reporter: reporter, reason: reason, message: fmt.Sprintf(format, args...)})
}

func (w *world) send(at time.Time, e event) {
	if w.random.Float64() >= w.LostEvents {
		e.first, e.last, e.count = w.clock(Events, at), w.clock(Events, at), 1
		w.events = append(w.events, e)
	}
}

// fold does as client-go's recorder does: a repeat only raises a count, and the
// tenth different message in a row goes into one Event that keeps the latest.
func fold(events []event) []event {
	const combineFrom, forgetAfter = 10, 10 * time.Minute
	type series struct{ object, reason, message string }
	type tally struct {
		messages int
		last     time.Time
	}
	var folded []event
	positions, tallies := map[series]int{}, map[series]tally{}
	for _, e := range events {
		key := series{e.object.kind + e.object.String(), e.reason, e.message}
		similar := series{object: key.object, reason: key.reason}
		seen := tallies[similar]
		if e.first.Sub(seen.last) > forgetAfter {
			seen.messages = 0
		}
		if _, repeat := positions[key]; !repeat {
			seen.messages++
		}
		tallies[similar] = tally{seen.messages, e.first}
		if seen.messages >= combineFrom {
			key, e.message = similar, "(combined from similar events): "+e.message
		}
		if at, repeat := positions[key]; repeat {
			folded[at].last, folded[at].message = e.last, e.message
			folded[at].count++
		} else {
			positions[key], folded = len(folded), append(folded, e)
		}
	}
	return folded
}

// eventList is the output of kubectl get events -A -o json.
func (w *world) eventList() []byte {
	slices.SortStableFunc(w.events, func(a, b event) int { return a.first.Compare(b.first) })
	var list bytes.Buffer
	list.WriteString(`{"apiVersion":"v1","items":[`)
	for i, e := range fold(w.events) {
		if i > 0 {
			list.WriteByte(',')
		}
		list.WriteString("\n" + e.json())
	}
	list.WriteString("\n],\"kind\":\"List\"}\n")
	return list.Bytes()
}

func (e event) json() string {
	namespace := e.object.namespace
	if namespace == "" {
		namespace = "default"
	}
	// The scheduler's recorder stamps microseconds, and the others whole seconds.
	stamps := fmt.Sprintf(`"firstTimestamp":%q,"lastTimestamp":%q,"count":%d,"source":{"component":%q}`,
		e.first.Format(time.RFC3339), e.last.Format(time.RFC3339), e.count, e.reporter)
	if e.reporter == schedulerName {
		stamps = fmt.Sprintf(`"eventTime":%q,"reportingComponent":%q`, e.first.Format(microseconds), e.reporter)
	}
	if e.related.name != "" {
		stamps += `,"related":` + e.related.json()
	}
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Event","metadata":{"name":"%s.%x","namespace":%q},"involvedObject":%s,"reason":%q,"message":%q,"type":"Normal",%s}`,
		e.object.name, e.first.UnixNano(), namespace, e.object.json(), e.reason, e.message, stamps)
}

const microseconds = "2006-01-02T15:04:05.000000Z"

// call is a request to the API server.
type call struct {
	user, agent                 string
	verb, resource, subresource string
	object                      ref
	// request and response are JSON, or empty.
	request, response string
	// pod is the caller's own.
	pod string
}

func controller(name string) string { return "system:serviceaccount:kube-system:" + name }

func (w *world) audit(at time.Time, c call) {
	stamp := w.clock(Audit, at).Format(microseconds)
	extra, bodies := "", ""
	if c.pod != "" {
		extra = fmt.Sprintf(`,"extra":{"authentication.kubernetes.io/pod-name":[%q]}`, c.pod)
	}
	if c.request != "" {
		bodies += `,"requestObject":` + c.request
	}
	if c.response != "" {
		bodies += `,"responseObject":` + c.response
	}
	w.write(Audit, at, fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":%q,"stage":"ResponseComplete","verb":%q,`+
		`"user":{"username":%q%s},"userAgent":%q,"objectRef":{"resource":%q,"namespace":%q,"name":%q,"subresource":%q},"responseStatus":{"code":200}%s,`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`,
		w.uid(), c.verb, c.user, extra, c.agent, c.resource, c.object.namespace, c.object.name, c.subresource, bodies, stamp, stamp))
}

// body is an object's JSON. The rest follows its metadata.
func (w *world) body(object, owner ref, created time.Time, rest string) string {
	owners := ""
	if owner.name != "" {
		owners = fmt.Sprintf(`,"ownerReferences":[{"kind":%q,"name":%q,"uid":%q,"controller":true}]`, owner.kind, owner.name, owner.uid)
	}
	return fmt.Sprintf(`{"kind":%q,"apiVersion":"v1","metadata":{"name":%q,"namespace":%q,"uid":%q,"creationTimestamp":%q%s},%s}`,
		object.kind, object.name, object.namespace, object.uid, w.clock(Audit, created).Format(time.RFC3339), owners, rest)
}
