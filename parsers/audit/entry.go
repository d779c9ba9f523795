package audit

import (
	"cmp"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
)

const (
	stageComplete = "ResponseComplete"
	podNameKey    = "authentication.kubernetes.io/pod-name"
)

// entry is an audit record, whichever shape it came in. Its strings and bodies
// alias the parsed value.
type entry struct {
	id, stage, verb string
	at              stamp.Stamp
	cluster         string

	user, userPod, impersonated string
	userAgent, sourceIP         string

	group, resource, subresource string
	namespace, name, uid         string
	// path is set only for a request that names no resource.
	path string

	code              int
	dryRun            bool
	request, response *fastjson.Value
}

// parseNative reads the shape of audit.k8s.io, in which records are also stored.
func parseNative(v *fastjson.Value) entry {
	e := entry{
		id:        jsonval.Peek(v, "auditID"),
		stage:     jsonval.Peek(v, "stage"),
		verb:      jsonval.Peek(v, "verb"),
		at:        jsonval.Stamp(jsonval.First(v, "requestReceivedTimestamp", "stageTimestamp", "timestamp")),
		userAgent: jsonval.Peek(v, "userAgent"),
		sourceIP:  jsonval.Peek(v, "sourceIPs", "0"),
		code:      jsonval.Int(v, "responseStatus", "code"),
		dryRun:    v.GetBool("dryRun"),
		request:   v.Get("requestObject"),
		response:  v.Get("responseObject"),
	}
	e.setUsers(v.Get("user"), v.Get("impersonatedUser"))
	e.setTarget(v.Get("objectRef"), jsonval.Peek(v, "requestURI"))
	return e
}

// parseAKS reads a row of the AKSAudit and AKSAuditAdmin tables, whose nested
// columns are JSON, or JSON in a string, by how the rows were exported.
func parseAKS(v *fastjson.Value) entry {
	column := func(name string) *fastjson.Value {
		value := v.Get(name)
		if jsonval.Is(value, fastjson.TypeString) {
			value, _ = fastjson.Parse(jsonval.Peek(value)) // A body that was too big is a note, not JSON.
		}
		return value
	}
	resourceID := jsonval.Peek(v, "_ResourceId")
	e := entry{
		id:        jsonval.Peek(v, "AuditId"),
		stage:     jsonval.Peek(v, "Stage"),
		verb:      jsonval.Peek(v, "Verb"),
		at:        jsonval.Stamp(jsonval.First(v, "RequestReceivedTime", "RequestReceivedTime [UTC]", "TimeGenerated", "TimeGenerated [UTC]")),
		cluster:   strings.ToLower(resourceID[strings.LastIndexByte(resourceID, '/')+1:]),
		userAgent: jsonval.Peek(v, "UserAgent"),
		sourceIP:  jsonval.Peek(column("SourceIps"), "0"),
		code:      jsonval.Int(column("ResponseStatus"), "code"),
		request:   column("RequestObject"),
		response:  column("ResponseObject"),
	}
	e.setUsers(column("User"), column("ImpersonatedUser"))
	e.setTarget(column("ObjectRef"), jsonval.Peek(v, "RequestUri"))
	return e
}

func (e *entry) setUsers(user, impersonated *fastjson.Value) {
	e.user = jsonval.Peek(user, "username")
	e.userPod = jsonval.Peek(user, "extra", podNameKey, "0")
	e.impersonated = jsonval.Peek(impersonated, "username")
}

// setTarget keeps nothing of the URI's query, which holds the command of an exec.
func (e *entry) setTarget(ref *fastjson.Value, uri string) {
	e.group, e.resource, e.subresource = jsonval.Peek(ref, "apiGroup"), jsonval.Peek(ref, "resource"), jsonval.Peek(ref, "subresource")
	e.namespace, e.name, e.uid = jsonval.Peek(ref, "namespace"), jsonval.Peek(ref, "name"), jsonval.Peek(ref, "uid")
	path, query, _ := strings.Cut(uri, "?")
	e.dryRun = e.dryRun || strings.Contains(query, "dryRun=All")
	if e.resource == "" {
		e.path = path
	}
}

// settle fills in what only the bodies tell.
func (e *entry) settle() {
	e.stage = cmp.Or(e.stage, stageComplete)
	if !jsonval.Is(e.request, fastjson.TypeObject) && (e.verb != "patch" || !jsonval.Is(e.request, fastjson.TypeArray)) {
		e.request = nil
	}
	if !jsonval.Is(e.response, fastjson.TypeObject) {
		e.response = nil
	}
	options := cmp.Or(e.request.Get("deleteOptions"), e.request)
	e.dryRun = e.dryRun || len(options.GetArray("dryRun")) > 0

	if jsonval.Peek(e.response, "kind") == "Status" {
		e.code = cmp.Or(e.code, jsonval.Int(e.response, "code"))
		if e.subresource == "" && e.accepted() {
			e.uid = cmp.Or(e.uid, jsonval.Peek(e.response, "details", "uid"))
		}
		e.response = nil
	}
	e.name = cmp.Or(e.name, jsonval.Peek(e.response, "metadata", "name"), jsonval.Peek(e.request, "metadata", "name"))
	e.uid = cmp.Or(e.uid, jsonval.Peek(e.response, "metadata", "uid"), jsonval.Peek(e.request, "metadata", "uid"), jsonval.Peek(options, "preconditions", "uid"))
}

func (e *entry) accepted() bool { return e.code >= 200 && e.code < 300 }

// actor is the account that the request ran as, unless a person borrowed a
// controller's: that was no act of the controller.
func (e *entry) actor() string {
	const system = "system:"
	if e.impersonated == "" || strings.HasPrefix(e.impersonated, system) && !strings.HasPrefix(e.user, system) {
		return e.user
	}
	return e.impersonated
}

// writeHead writes all of the stored form but the bodies.
func (e *entry) writeHead(w *jsonval.Writer) {
	w.Key("auditID")
	w.Quote(e.id)
	w.String("stage", e.stage)
	w.Key("verb")
	w.Quote(e.verb)
	w.Object("objectRef", func() {
		w.String("apiGroup", e.group)
		w.String("resource", e.resource)
		w.String("subresource", e.subresource)
		w.String("namespace", e.namespace)
		w.String("name", e.name)
		w.String("uid", e.uid)
	})
	w.String("requestURI", e.path)
	w.Bool("dryRun", e.dryRun)
	w.Object("user", func() {
		w.String("username", e.user)
		w.Object("extra", func() { writeListOfOne(w, podNameKey, e.userPod) })
	})
	w.Object("impersonatedUser", func() { w.String("username", e.impersonated) })
	w.String("userAgent", e.userAgent)
	writeListOfOne(w, "sourceIPs", e.sourceIP)
	w.Object("responseStatus", func() { w.Int("code", e.code) })
}

func writeListOfOne(w *jsonval.Writer, key, value string) {
	if value != "" {
		w.Key(key)
		w.Open('[')
		w.Quote(value)
		w.Close(']')
	}
}
