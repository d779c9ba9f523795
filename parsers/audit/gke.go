package audit

import (
	"cmp"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
)

// httpCodes translates the gRPC codes that GKE logs. Any other is a server error.
var httpCodes = map[int]int{0: 200, 3: 400, 4: 504, 5: 404, 6: 409, 7: 403, 8: 429, 9: 400, 10: 409, 14: 503, 16: 401}

func isGKE(v *fastjson.Value) bool {
	payload := v.Get("protoPayload")
	return payload != nil && (jsonval.Peek(payload, "serviceName") == "k8s.io" || strings.HasPrefix(jsonval.Peek(payload, "methodName"), "io.k8s."))
}

// parseGKE reads a Cloud Audit Logs entry of the service k8s.io.
func parseGKE(v *fastjson.Value) entry {
	payload := v.Get("protoPayload")
	method := jsonval.Peek(payload, "methodName")
	e := entry{
		id:        cmp.Or(jsonval.Peek(v, "operation", "id"), jsonval.Peek(v, "insertId")),
		verb:      method[strings.LastIndexByte(method, '.')+1:],
		at:        jsonval.Stamp(v, "timestamp"),
		cluster:   jsonval.Peek(v, "resource", "labels", "cluster_name"),
		user:      jsonval.Peek(payload, "authenticationInfo", "principalEmail"),
		userAgent: jsonval.Peek(payload, "requestMetadata", "callerSuppliedUserAgent"),
		sourceIP:  jsonval.Peek(payload, "requestMetadata", "callerIp"),
		code:      cmp.Or(httpCodes[jsonval.Int(payload, "status", "code")], 500),
		request:   payload.Get("request"),
		response:  payload.Get("response"),
	}
	if v.GetBool("operation", "first") && !v.GetBool("operation", "last") && !payload.Exists("status") {
		e.stage, e.code = "RequestReceived", 0
	}
	e.setResourceName(jsonval.Peek(payload, "resourceName"))
	return e
}

// setResourceName reads "core/v1/namespaces/shop/pods/web-0/status".
func (e *entry) setResourceName(name string) {
	steps := strings.Split(name, "/")
	if len(steps) < 3 {
		e.path, _, _ = strings.Cut(name, "?")
		return
	}
	if steps[0] != "core" {
		e.group = steps[0]
	}
	steps = steps[2:]
	if len(steps) > 2 && steps[0] == "namespaces" && steps[2] != "status" && steps[2] != "finalize" {
		e.namespace, steps = steps[1], steps[2:]
	}
	for i, part := range []*string{&e.resource, &e.name, &e.subresource} {
		if i < len(steps) {
			*part = steps[i]
		}
	}
}
