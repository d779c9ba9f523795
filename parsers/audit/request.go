package audit

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/kubeevent"
	"backwake/parsers/object"
	"backwake/parsers/rule"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// changes are the verbs that write.
var changes = map[string]schema.Change{
	"create":           schema.ChangeCreate,
	"update":           schema.ChangeUpdate,
	"patch":            schema.ChangePatch,
	"delete":           schema.ChangeDelete,
	"deletecollection": schema.ChangeDelete,
}

// subresourceKinds are the subresources whose body is not their object.
var subresourceKinds = map[string]string{"scale": "Scale", "binding": "Binding", "eviction": "Eviction"}

// request is an entry on its way into the store.
type request struct {
	*entry
	index  *rule.Index
	slab   *emit.Slab
	kind   object.Kind
	change schema.Change
	// followed marks a write whose bodies are kept, and ruled a call that a rule reads.
	followed, ruled bool
	// event is the Event that the request wrote, if it did.
	event *kubeevent.Event

	// The parts of the stored form that hold the bodies.
	requestBody, responseBody string
}

func newRequest(index *rule.Index, slab *emit.Slab, e *entry) request {
	r := request{
		entry: e, index: index, slab: slab,
		kind:   object.KindInGroup(e.resource, e.group),
		change: changes[e.verb],
		ruled:  index.ReadsCall(e.resource, e.subresource, e.verb),
	}
	tracked := r.kind.Tracked || e.subresource == "scale" || e.resource == "configmaps" && object.IsAutoscalerStatus(e.name)
	r.followed = r.change != "" && tracked && (e.subresource == "" || e.subresource == "status" || subresourceKinds[e.subresource] != "")

	body := cmp.Or(e.response, e.request)
	if e.resource == "events" && r.change != "" && r.change != schema.ChangeDelete && kubeevent.Matches(body) {
		r.event = new(kubeevent.Parse(body, stamp.Stamp{}))
	}
	return r
}

// store writes the stored form, and returns it.
func (r *request) store(w *jsonval.Writer) string {
	w.Open('{')
	r.writeHead(w)
	var request, response [2]int
	switch {
	case r.event != nil:
		w.Key("responseObject")
		r.event.Write(w)
	case r.followed:
		if r.request != nil && r.needsRequest() {
			request = writeMember(w, "requestObject", r.writeRequest)
		}
		if r.response != nil && r.accepted() {
			response = writeMember(w, "responseObject", r.writeResponse)
		}
	}
	w.Close('}')
	message := r.slab.Keep(jsonval.Alias(w.Bytes))
	r.requestBody, r.responseBody = message[request[0]:request[1]], message[response[0]:response[1]]
	return message
}

// writeMember returns where in w the member's value starts and ends.
func writeMember(w *jsonval.Writer, key string, write func(*jsonval.Writer)) [2]int {
	w.Key(key)
	start := len(w.Bytes)
	write(w)
	return [2]int{start, len(w.Bytes)}
}

// needsRequest is false where the response repeats all that is read of the request.
func (r *request) needsRequest() bool {
	switch {
	case r.response == nil, !r.accepted(), r.change == schema.ChangeDelete, subresourceKinds[r.subresource] != "":
		return true
	case r.change == schema.ChangePatch:
		return r.ruled || r.subresource != "status"
	}
	return false
}

func (r *request) bodyKind() object.Kind {
	if name := subresourceKinds[r.subresource]; name != "" {
		return object.KindOf(name)
	}
	return r.kind
}

func (r *request) writeRequest(w *jsonval.Writer) {
	switch r.change {
	case schema.ChangeDelete:
		object.KindOf("DeleteOptions").Write(w, r.request)
	case schema.ChangePatch:
		r.bodyKind().WritePatch(w, r.request)
	default:
		r.bodyKind().Write(w, r.request)
	}
}

func (r *request) writeResponse(w *jsonval.Writer) {
	if r.verb != "deletecollection" {
		r.bodyKind().Write(w, r.response)
		return
	}
	w.Open('{')
	w.Key("items")
	w.Open('[')
	for _, item := range r.response.GetArray("items") {
		r.kind.Write(w, item)
	}
	w.Close(']')
	w.Close('}')
}

func (r *request) ref() schema.Ref {
	ref := schema.Ref{Kind: r.kind.Name, Name: r.slab.Keep(r.name), UID: r.slab.Keep(r.uid)}
	// A Namespace's objectRef gives its name as its namespace too.
	if r.resource != "namespaces" {
		ref.Namespace = r.slab.Keep(r.namespace)
	}
	return ref
}

// addObjects adds the sighting of what an accepted write left behind.
func (r *request) addObjects(out *emit.Output) {
	if !r.followed || !r.accepted() || r.dryRun {
		return
	}
	add := func(sighting schema.Object, change schema.Change, body string) {
		sighting.Change, sighting.Body, sighting.Subresource = change, body, r.slab.Keep(r.subresource)
		sighting.Actor, sighting.UserAgent = r.slab.Keep(r.actor()), r.slab.Keep(r.userAgent)
		out.Object(sighting)
	}
	if r.verb == "deletecollection" {
		for _, item := range r.response.GetArray("items") {
			var w jsonval.Writer
			r.kind.Write(&w, item)
			add(object.Describe(r.kind, item), r.change, w.Text())
		}
		return
	}

	change, body, text := r.change, r.response, r.responseBody
	switch {
	case text != "" && change == schema.ChangePatch:
		change = schema.ChangeUpdate
	case text == "" && change != schema.ChangeDelete:
		body, text = r.request, r.requestBody
	}
	sighting := object.Describe(r.kind, body)
	sighting.Ref = r.ref()
	if sighting.Owner.Name != "" {
		sighting.Owner.Namespace = sighting.Ref.Namespace
	}
	if r.subresource == "binding" {
		sighting.Node = jsonval.String(r.request, "target", "name")
	}
	add(sighting, change, text)
}

func (r *request) addFacts(parser *fastjson.Parser, out *emit.Output) {
	if r.event != nil && r.accepted() && !r.dryRun {
		r.event.AddFacts(r.index, out)
	}
	if !r.ruled {
		return
	}
	other := jsonval.Borrow()
	defer other.Return()
	facts := r.index.CallFacts(r.resource, r.call(parser, &other.Parser))
	if len(facts) == 0 {
		return
	}
	id, summary := r.slab.Keep(r.id), r.summary()
	for _, fact := range facts {
		fact.Key, fact.Text = cmp.Or(fact.Key, id), cmp.Or(fact.Text, summary)
		out.Fact(fact)
	}
	if version, ok := r.version(); ok {
		out.Fact(version)
	}
}

// call gives the rules the stored bodies, so that a rebuild finds the same facts.
func (r *request) call(requests, responses *fastjson.Parser) rule.Call {
	call := rule.Call{
		Verb: r.slab.Keep(r.verb), Object: r.ref(), Subresource: r.slab.Keep(r.subresource),
		User: r.slab.Keep(r.actor()), UserPod: r.slab.Keep(r.userPod), UserAgent: r.slab.Keep(r.userAgent),
	}
	switch {
	case r.code != 0 && !r.accepted():
		call.Outcome = schema.OutcomeFailed
	case r.dryRun:
		call.Outcome = schema.OutcomeDryRun
	case r.accepted():
		call.Outcome = schema.OutcomeSucceeded
	}
	call.Request = parseStored(requests, r.requestBody)
	body := r.responseBody
	call.ParseResponse = sync.OnceValue(func() *fastjson.Value { return parseStored(responses, body) })
	if call.Request == nil && (r.change == schema.ChangeCreate || r.change == schema.ChangeUpdate) {
		call.Request = call.Response()
	}
	return call
}

func parseStored(parser *fastjson.Parser, body string) *fastjson.Value {
	if body == "" {
		return nil
	}
	value, _ := parser.Parse(body) // It was just written as JSON; without it the rules see no body.
	return value
}

// summary is the evidence text: "create pods/eviction shop/web-1 by alice: 201".
func (r *request) summary() string {
	resource := r.resource
	if r.subresource != "" {
		resource += "/" + r.subresource
	}
	name := cmp.Or(schema.Ref{Namespace: r.namespace, Name: r.name}.Key(), "in "+r.namespace)
	summary := r.verb + " " + resource + " " + name + " by " + r.user
	if r.impersonated != "" {
		summary += " as " + r.impersonated
	}
	if r.code != 0 {
		summary += ": " + strconv.Itoa(r.code)
	}
	if r.dryRun {
		summary += " (dry run)"
	}
	return summary
}

// version reads the user agent of the calls whose logic differs by version:
// the control plane's rescales and deletions.
func (r *request) version() (schema.Fact, bool) {
	program, rest, _ := strings.Cut(r.userAgent, "/")
	version, _, _ := strings.Cut(rest, " ")
	controlPlane := program == string(schema.SourceControllerManager) || program == string(schema.SourceScheduler)
	if !controlPlane || !strings.HasPrefix(version, "v1.") || r.verb != "delete" && r.subresource != "scale" {
		return schema.Fact{}, false
	}
	return schema.Fact{Kind: schema.FactVersion, Actor: r.slab.Keep(program), Reason: r.slab.Keep(version), Text: program + "/" + version}, true
}
