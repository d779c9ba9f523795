// Package azure reads the Azure Activity Log.
package azure

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/parsers/scrub"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	format := cloud.Format{Source: schema.SourceAzureActivity, Matches: matches, Store: store, Read: read}
	return rule.Set{Documents: []rule.Document{format.Document()}}
}

// categories tell the Activity Log from the other diagnostic logs, such as
// those of AKS, which have the same outer fields.
var categories = []string{
	"Administrative", "Write", "Action", "Delete", "Policy", "ResourceHealth", "ServiceHealth",
	"Alert", "Autoscale", "Recommendation", "Security",
}

func matches(v *fastjson.Value) bool {
	if !v.Exists("operationName") {
		return false
	}
	category := text(v, "category")
	return v.Exists("eventTimestamp") || slices.Contains(categories, category) || category == "" && v.Exists("resultType")
}

// text reads a string, which the REST API wraps with its translation.
func text(v *fastjson.Value, keys ...string) string {
	v = jsonval.First(v, keys...)
	return cmp.Or(jsonval.Peek(v), jsonval.Peek(v, "value"))
}

var bodyList = sync.OnceValue(func() *allow.Shape {
	id := allow.Keep("id")
	properties := func(of *allow.Shape) *allow.Shape { return allow.Keep("name").With("properties", of) }
	members := properties(allow.Keep("ipAddress").With("networkInterfaceIPConfiguration", id))
	pool := allow.Keep("").With("loadBalancerBackendAddresses", members)
	addresses := properties(allow.Keep("").With("loadBalancerBackendAddressPools", id))
	network := allow.Keep("").With("networkInterfaceConfigurations", properties(allow.Keep("").With("ipConfigurations", addresses)))
	return allow.Keep("instanceIds").With("sku", allow.Keep("capacity")).With("properties", allow.Keep("").
		With("loadBalancerBackendAddresses", members).
		With("backendAddressPools", properties(pool)).
		With("ipConfigurations", addresses).
		With("virtualMachine", id).
		With("networkProfileConfiguration", network).
		With("virtualMachineProfile", allow.Keep("").With("networkProfile", network)))
})

// store writes the REST API's records and those of diagnostic settings in one
// shape, which keeps no claim but the caller and its application.
func store(w *jsonval.Writer, v *fastjson.Value) {
	claims, operation := cmp.Or(v.Get("claims"), v.Get("identity", "claims")), text(v, "operationName")
	w.Open('{')
	w.Key("eventTimestamp")
	w.Quote(text(v, "eventTimestamp", "time"))
	w.Key("operationName")
	w.Quote(operation)
	w.String("category", text(v, "category"))
	w.String("resourceId", text(v, "resourceId", "resourceUri", "id"))
	w.String("status", text(v, "status", "resultType"))
	w.String("correlationId", text(v, "correlationId"))
	w.String("caller", cmp.Or(text(v, "caller"), claim(claims, "/upn"), claim(claims, "/claims/name"), claim(claims, "/objectidentifier"),
		jsonval.Peek(v, "identity", "authorization", "evidence", "principalId")))
	w.String("callerIpAddress", cmp.Or(text(v, "callerIpAddress"), jsonval.Peek(v, "httpRequest", "clientIpAddress")))
	w.Object("claims", func() { w.String("appid", text(claims, "appid")) })
	if readerOf(operation) != nil {
		w.Object("properties", func() { storeProperties(w, v.Get("properties")) })
	}
	w.Close('}')
}

func claim(claims *fastjson.Value, suffix string) (value string) {
	claims.GetObject().Visit(func(key []byte, member *fastjson.Value) {
		if strings.HasSuffix(jsonval.Alias(key), suffix) {
			value = jsonval.Peek(member)
		}
	})
	return value
}

func storeProperties(w *jsonval.Writer, properties *fastjson.Value) {
	scratch := jsonval.Borrow()
	defer scratch.Return()
	// A body is an object, or a string that holds one. One that is cut off is not kept.
	embedded := func(keys ...string) *fastjson.Value {
		value := jsonval.First(properties, keys...)
		if jsonval.Is(value, fastjson.TypeString) {
			value, _ = scratch.Parser.Parse(jsonval.Peek(value))
		}
		return value
	}
	if body := embedded("requestBody", "requestbody", "responseBody", "responsebody"); jsonval.Is(body, fastjson.TypeObject) {
		w.Key("requestBody")
		bodyList().Write(w, body)
	}
	failure := embedded("statusMessage").Get("error")
	w.Object("statusMessage", func() {
		w.Object("error", func() {
			w.String("code", jsonval.Peek(failure, "code"))
			w.String("message", scrub.Message(jsonval.Peek(failure, "message")))
		})
	})
}

// entry is one record of an operation. Azure compares ids without case, and
// writes them in either, so they are held in lower case.
type entry struct {
	cloud.Call
	resource resourceID
	// body is nil if the record has none.
	body *fastjson.Value
}

func read(v *fastjson.Value) cloud.Reading {
	status := strings.ToLower(jsonval.Peek(v, "status"))
	reading := cloud.Reading{At: jsonval.Stamp(v, "eventTimestamp"), Failed: strings.HasPrefix(status, "fail") || strings.HasPrefix(status, "cancel")}
	facts := readerOf(jsonval.Peek(v, "operationName"))
	if facts == nil {
		return reading
	}
	resource, _, _ := strings.Cut(strings.ToLower(jsonval.String(v, "resourceId")), "/events/")
	e := entry{resource: resourceID(resource), body: v.Get("properties", "requestBody")}
	e.Method, e.Account = strings.ToLower(jsonval.String(v, "operationName")), jsonval.String(v, "caller")
	e.Key = cmp.Or(strings.ToLower(jsonval.String(v, "correlationId")), reading.At.String()) + " " + e.Method + " " + resource
	e.Caller = classify(e.Account, jsonval.Peek(v, "claims", "appid"))
	switch failure := v.Get("properties", "statusMessage", "error"); {
	case reading.Failed:
		e.Outcome = schema.OutcomeFailed
		e.Error = cmp.Or(strings.Trim(jsonval.String(failure, "code")+": "+jsonval.String(failure, "message"), ": "), "no reason was logged")
	case strings.HasPrefix(status, "succe"):
		e.Outcome = schema.OutcomeSucceeded
	}
	reading.Facts = facts(e)
	return reading
}

// tools are the applications through which people call.
var tools = map[string]string{
	"04b07795-8ddb-461a-bbee-02f9e1bf7b46": "the Azure CLI",
	"c44b4083-3bb0-49c1-b47d-974e53cbdf3c": "the portal",
}

// classify has no user agent to go by: a person has an e-mail address, and any
// application only an id.
func classify(account, application string) schema.Caller {
	if strings.Contains(account, "@") {
		return schema.Caller{Type: schema.CallerUser, Tool: tools[application]}
	}
	return schema.Caller{Type: schema.CallerUnknown}
}
