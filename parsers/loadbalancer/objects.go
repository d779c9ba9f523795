package loadbalancer

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/aws"
	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
	"backwake/schema/kube"
)

func objectSnapshots() []rule.Object {
	snapshot := func(kind string, facts func(schema.Ref, *fastjson.Value) []schema.Fact) rule.Object {
		return rule.Object{Kind: kind, Facts: func(object schema.Object, body *fastjson.Value) []schema.Fact { return facts(object.Ref, body) }}
	}
	return []rule.Object{
		snapshot("Service", serviceResources),
		snapshot("Ingress", ingressResources),
		snapshot("TargetGroupBinding", boundTargetGroup),
		snapshot("Node", nodeInstance),
	}
}

func objectRequests() []rule.Request {
	written := func(resource string, facts func(schema.Ref, *fastjson.Value) []schema.Fact) rule.Request {
		return rule.Request{Resource: resource, Verbs: []string{"create", "update", "patch"}, Facts: func(call rule.Call) []schema.Fact {
			if call.Outcome != schema.OutcomeSucceeded {
				return nil
			}
			return facts(call.Object, cmp.Or(call.Response(), call.Request))
		}}
	}
	return []rule.Request{
		written("services", serviceResources),
		written("targetgroupbindings", boundTargetGroup),
		written("nodes", nodeInstance),
	}
}

func serviceResources(service schema.Ref, body *fastjson.Value) []schema.Fact {
	annotations := body.Get("metadata", "annotations")
	facts := owner(cloud.LastStep(jsonval.String(annotations, "service.kubernetes.io/backend-service")), service)
	if jsonval.Peek(body, "spec", "type") == "LoadBalancer" {
		facts = append(facts, ownerByUID(service)...)
	}
	var status struct {
		ByPort map[string]string `json:"network_endpoint_groups"`
	}
	_ = json.Unmarshal(annotations.GetStringBytes("cloud.google.com/neg-status"), &status) // Without it there are no NEGs.
	for _, neg := range slices.Sorted(maps.Values(status.ByPort)) {
		facts = append(facts, owner(neg, service)...)
	}
	return facts
}

// ingressResources finds the NEGs among an Ingress's backends, by their hashes.
func ingressResources(ref schema.Ref, body *fastjson.Value) []schema.Fact {
	var ingress kube.Ingress
	if body.Get("metadata", "annotations", kube.BackendsAnnotation) == nil {
		return nil
	}
	var w jsonval.Writer
	w.Value(body)
	_ = json.Unmarshal(w.Bytes, &ingress) // A field of the wrong type stays zero.
	var facts []schema.Fact
	for _, backend := range ingress.Backends() {
		service := schema.Ref{Kind: "Service", Namespace: ref.Namespace, Name: backend.Service}
		for _, name := range ingress.BackendNames() {
			if kube.NamesNEG(name, service, backend.Port.String()) {
				facts = append(facts, owner(name, service)...)
			}
		}
	}
	return facts
}

func boundTargetGroup(binding schema.Ref, body *fastjson.Value) []schema.Fact {
	service := schema.Ref{Kind: "Service", Namespace: binding.Namespace, Name: jsonval.String(body, "spec", "serviceRef", "name")}
	return owner(aws.NameInARN(jsonval.String(body, "spec", "targetGroupARN")), service)
}

func nodeInstance(node schema.Ref, body *fastjson.Value) []schema.Fact {
	fact := schema.Fact{Kind: schema.FactInstance, Node: node.Name, Key: node.Name}
	// Azure's id ends in a number, and its machines are already named as their nodes.
	if id := jsonval.String(body, "spec", "providerID"); id != "" && !strings.HasPrefix(id, "azure:") {
		fact.Key = cloud.LastStep(id)
	}
	fact.Group = jsonval.String(jsonval.First(body.Get("metadata", "labels"), kube.PoolLabels...))
	fact.Names = cloud.Each(body.GetArray("status", "addresses"), func(address *fastjson.Value) string {
		if jsonval.Peek(address, "type") != "InternalIP" {
			return ""
		}
		return jsonval.String(address, "address")
	})
	if node.Name == "" || fact.Group == "" && !body.Exists("spec", "providerID") && !body.Exists("metadata", "uid") {
		return nil
	}
	return []schema.Fact{fact}
}
