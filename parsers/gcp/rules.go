// Package gcp reads Google Cloud Audit Logs.
package gcp

import (
	"cmp"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
	"backwake/schema/kube"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	format := cloud.Format{Source: schema.SourceGCPAudit, Matches: matches, Store: store, Read: read}
	return rule.Set{Documents: []rule.Document{format.Document()}}
}

// matches leaves the entries of Kubernetes' own API to the reader of audit logs,
// which is asked first.
func matches(v *fastjson.Value) bool {
	return jsonval.Is(v.Get("protoPayload", "methodName"), fastjson.TypeString)
}

func entryList(payload *allow.Shape) *allow.Shape {
	return allow.Keep("insertId timestamp severity logName").
		With("operation", allow.Keep("id first last")).
		With("resource", allow.Keep("type").With("labels", allow.Keep("project_id zone region location cluster_name nodepool_name instance_id"))).
		With("protoPayload", payload.
			With("authenticationInfo", allow.Keep("principalEmail principalSubject")).
			With("requestMetadata", allow.Keep("callerIp callerSuppliedUserAgent")))
}

// Of a call that gives no fact, only who called what is kept.
var (
	briefList = sync.OnceValue(func() *allow.Shape {
		return entryList(allow.Keep("serviceName methodName resourceName").With("status", allow.Keep("code")))
	})
	fullList = sync.OnceValue(func() *allow.Shape {
		request := allow.Keep("name description size type port requestPath host checkIntervalSec timeoutSec healthyThreshold unhealthyThreshold").
			With("instances", allow.Keep("instance name").OrPlain()).
			With("networkEndpoints", allow.Keep("instance ipAddress ipv6Address port")).
			With("backends", allow.Keep("group")).
			With("httpHealthCheck httpsHealthCheck http2HealthCheck tcpHealthCheck", allow.Keep("port portSpecification requestPath host")).
			With("labels", cloud.Tags("key", "value"))
		return entryList(allow.Keep("serviceName methodName resourceName").With("status", allow.Keep("code").With("message", allow.Message)).With("request", request))
	})
)

func store(w *jsonval.Writer, v *fastjson.Value) {
	if readerOf(jsonval.Peek(v, "protoPayload", "methodName")) != nil {
		fullList().Write(w, v)
	} else {
		briefList().Write(w, v)
	}
}

// entry is one audit entry of a call to Compute Engine.
type entry struct {
	cloud.Call
	// name is the last step of the resource's name.
	name    string
	request *fastjson.Value
	// closing is set on the last half of an operation, which has no request body.
	closing bool
}

func read(v *fastjson.Value) cloud.Reading {
	payload := v.Get("protoPayload")
	// A system event has a message without a code, and is no failure.
	reading := cloud.Reading{
		At:     jsonval.Stamp(jsonval.First(v, "timestamp")),
		Failed: jsonval.Int(payload, "status", "code") != 0 || jsonval.Peek(v, "severity") == "ERROR",
	}
	facts := readerOf(jsonval.Peek(payload, "methodName"))
	if facts == nil {
		return reading
	}
	// A CSV export writes the flags as text.
	flag := func(name string) bool {
		return v.GetBool("operation", name) || jsonval.Peek(v, "operation", name) == "true"
	}
	e := entry{
		Call: cloud.Call{
			Method:  jsonval.String(payload, "methodName"),
			Account: jsonval.String(jsonval.First(payload.Get("authenticationInfo"), "principalEmail", "principalSubject")),
			Key:     cmp.Or(jsonval.String(v, "operation", "id"), jsonval.String(v, "insertId")+"@"+reading.At.String()),
		},
		name:    cloud.LastStep(jsonval.String(payload, "resourceName")),
		request: payload.Get("request"),
		closing: flag("last") && !flag("first"),
	}
	e.Caller = classify(e.Account, jsonval.String(payload, "requestMetadata", "callerSuppliedUserAgent"), e.Method, e.name)
	switch {
	case reading.Failed:
		e.Outcome, e.Error = schema.OutcomeFailed, cmp.Or(jsonval.String(payload, "status", "message"), "no reason was logged")
	case flag("last"):
		e.Outcome = schema.OutcomeSucceeded
	}
	reading.Facts = facts(e)
	return reading
}

// classify tells GKE's controllers apart, which share one account.
func classify(account, userAgent, method, resource string) schema.Caller {
	caller := cloud.ByAgent(userAgent)
	byGKE := strings.HasSuffix(account, "@container-engine-robot.iam.gserviceaccount.com")
	switch {
	case caller.Type == schema.CallerServiceController:
		return kubernetesCaller(caller, method, resource)
	case caller.Type != schema.CallerUnknown:
	case strings.Contains(userAgent, "GoogleContainerEngine"):
		caller.Tool = "GKE"
	case byGKE && (kube.NamedForService(resource) || strings.HasPrefix(resource, "k8s")):
		return kubernetesCaller(schema.Caller{Type: schema.CallerServiceController, Inferred: true}, method, resource)
	case strings.HasSuffix(account, "@cloudservices.gserviceaccount.com"):
		caller.Type, caller.Inferred = schema.CallerCloudAutoscaling, true
	case strings.Contains(account, "@") && !strings.HasSuffix(account, ".gserviceaccount.com") && account != "system@google.com":
		caller.Type = schema.CallerUser
	}
	return caller
}

// kubernetesCaller tells ingress-gce from the service controller. They send the
// same user agent, but ingress-gce's has no real version.
func kubernetesCaller(caller schema.Caller, method, resource string) schema.Caller {
	unversioned := strings.HasPrefix(caller.Version, "0.")
	switch {
	case strings.Contains(method, ".targetPools."):
	case strings.Contains(method, ".networkEndpointGroups."), strings.HasPrefix(resource, "k8s1-"), strings.HasPrefix(resource, "k8s2-"), strings.HasPrefix(resource, "k8s-be-"):
		caller.Type = schema.CallerIngressController
	case strings.Contains(method, ".instanceGroups."):
		// Both fill the same groups.
		if caller.Inferred = true; unversioned {
			caller.Type = schema.CallerIngressController
		}
	}
	if unversioned {
		caller.Version = ""
	}
	return caller
}
