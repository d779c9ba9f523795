package workload

import (
	"cmp"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/schema"
	"backwake/schema/kube"
)

func replicaMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Too many replicas", Source: manager, Facts: excessPods,
			Sample: `"Too many replicas" logger="replicaset-controller" replicaSet="shop/web-8cf9fb866" need=3 deleting=11`},
		{Pattern: "Too many replicas for {kind} {replicaSet}, need {need}, deleting {deleting}", Source: manager, Facts: excessPods,
			Sample: "Too many replicas for ReplicaSet shop/web-8cf9fb866, need 3, deleting 11"},
		{Pattern: "replicaSet updated. Desired pod count change.", Source: manager, Facts: desiredCountChanged,
			Sample: `"replicaSet updated. Desired pod count change." logger="replicationcontroller-controller" replicaSet="shop/web" oldReplicas=5 newReplicas=2`},
	}
}

func replicaEvents() []rule.Event {
	const scaling = "ScalingReplicaSet"
	return []rule.Event{
		{Reason: scaling, Pattern: "Scaled {direction} replica set {set} from {from} to {to}", Sample: "Scaled down replica set web-8cf9fb866 from 14 to 3", Facts: setScaled},
		{Reason: scaling, Pattern: "Scaled {direction} replica set {set} to {to} from {from}", Sample: "Scaled down replica set web-8cf9fb866 to 3 from 14", Facts: setScaled},
		{Reason: scaling, Pattern: "Scaled {direction} replica set {set} to {to}", Sample: "Scaled down replica set web-8cf9fb866 to 3", Facts: setScaled},
		{Reason: "KEDAScaleTargetActivated", Pattern: "Scaled {kind} {target} from {from} to {to}, triggered by {trigger...}",
			Sample: "Scaled apps/v1.Deployment shop/web from 0 to 1, triggered by kafkaScaler", Facts: scaledByKEDA},
		{Reason: "KEDAScaleTargetActivated", Pattern: "Scaled {kind} {target} from {from} to {to}", Sample: "Scaled apps/v1.Deployment shop/web from 0 to 1", Facts: scaledByKEDA},
		{Reason: "KEDAScaleTargetDeactivated", Pattern: "Deactivated {kind} {target} from {from} to {to}", Sample: "Deactivated apps/v1.Deployment shop/web from 1 to 0", Facts: scaledByKEDA},
	}
}

func replicaRequests() []rule.Request {
	writes := []string{"create", "update", "patch"}
	return []rule.Request{
		{Resource: "*/scale", Verbs: writes, Facts: accepted(scaleCall)},
		{Resource: "deployments", Verbs: writes, Facts: accepted(workloadCall)},
		{Resource: "statefulsets", Verbs: writes, Facts: accepted(workloadCall)},
		{Resource: "replicationcontrollers", Verbs: writes, Facts: accepted(workloadCall)},
		{Resource: "replicasets", Verbs: writes, Facts: accepted(replicaSetCall)},
	}
}

func loggedSet(m rule.Match) schema.Ref {
	return m.Ref(cmp.Or(m.Text("kind"), loggedKind(m, schema.Ref{}), "ReplicaSet"), "replicaSet")
}

func excessPods(m rule.Match) []schema.Fact {
	need, deleting := m.Int("need"), m.Int("deleting")
	if need == nil || deleting == nil {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactExcessPods, Object: loggedSet(m), From: new(*need + *deleting), To: need}}
}

func desiredCountChanged(m rule.Match) []schema.Fact {
	set, from, to := loggedSet(m), m.Int("oldReplicas"), m.Int("newReplicas")
	if from == nil || to == nil {
		return nil
	}
	if deployment := kube.WorkloadOf(set); deployment != set {
		return []schema.Fact{{Kind: schema.FactReplicaSetScaled, Object: set, Related: deployment, Reason: direction(*from, *to), From: from, To: to}}
	}
	return []schema.Fact{{Kind: schema.FactReplicasSet, Object: set, Reason: string(schema.ReplicasChanged), From: from, To: to}}
}

func direction(from, to int32) string {
	if to < from {
		return schema.ScaledDown
	}
	return schema.ScaledUp
}

func setScaled(o rule.Occurrence, m rule.Match) []schema.Fact {
	set := beside(o.Object, "ReplicaSet", m.Text("set"))
	deployment := o.Object
	if deployment.Name == "" {
		deployment = kube.WorkloadOf(set)
	}
	return []schema.Fact{{Kind: schema.FactReplicaSetScaled, Object: set, Related: deployment, Reason: m.Text("direction"), From: m.Int("from"), To: m.Int("to")}}
}

func scaledByKEDA(_ rule.Occurrence, m rule.Match) []schema.Fact {
	kind := m.Text("kind")
	target := m.Ref(kind[strings.LastIndexByte(kind, '.')+1:], "target")
	return []schema.Fact{{Kind: schema.FactReplicasSet, Object: target, Actor: schema.ActorKEDA, Reason: string(schema.ReplicasChanged), From: m.Int("from"), To: m.Int("to")}}
}

func scaleCall(call rule.Call) []schema.Fact {
	to := replicasIn(written(call))
	if to == nil && (call.Response().Exists("spec") || call.Verb == "update" && call.Request != nil) {
		to = new(int32(0)) // A Scale leaves out a size of zero.
	}
	actor := actorOf(call)
	if actor == schema.ActorHPA {
		return []schema.Fact{{Kind: schema.FactHPARescale, Related: call.Object, Actor: actor, To: to}}
	}
	return []schema.Fact{{Kind: schema.FactReplicasSet, Object: call.Object, Actor: actor, Reason: string(kindOfWrite(call, to)), To: to}}
}

func workloadCall(call rule.Call) []schema.Fact {
	actor, to := actorOf(call), replicasIn(written(call))
	if isBuiltIn(actor) || to == nil && call.Request != nil {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactReplicasSet, Object: call.Object, Actor: actor, Reason: string(kindOfWrite(call, to)), To: to}}
}

// kindOfWrite tells a resize from a write that may only repeat the size. No
// record holds the old size, so the number of pods stands in for it.
func kindOfWrite(call rule.Call, to *int32) schema.ReplicaWrite {
	pods := number[int32](written(call), "status", "replicas")
	switch {
	case call.Verb == "create":
		return schema.ReplicasCreated
	case pods != nil && to != nil && *pods == *to:
		return schema.ReplicasRestated
	case call.Subresource != "", pods != nil && (call.Verb == "update" || replicasIn(call.Request) != nil):
		return schema.ReplicasChanged
	}
	return schema.ReplicasRestated
}

// replicaSetCall reads a Deployment's write of its set, which may be of an
// annotation alone: it counts as a resize when the size differs from the pods.
func replicaSetCall(call rule.Call) []schema.Fact {
	if actorOf(call) != schema.ActorDeployment {
		return workloadCall(call)
	}
	body := written(call)
	to, pods := replicasIn(body), int32(body.GetInt("status", "replicas"))
	if to == nil || *to == pods {
		return nil
	}
	fact := schema.Fact{Kind: schema.FactReplicaSetScaled, Object: call.Object, Related: ownerOf(call.Object, body), Reason: direction(pods, *to), To: to}
	if fact.Related.Name == "" {
		fact.Related = kube.WorkloadOf(call.Object)
	}
	if call.Verb == "create" {
		fact.From = new(int32(0))
	}
	return []schema.Fact{fact}
}

// replicasIn returns the size that an object or any kind of patch sets, or nil.
func replicasIn(body *fastjson.Value) *int32 {
	for _, operation := range body.GetArray() {
		if text(operation, "path") == "/spec/replicas" && text(operation, "op") != "test" {
			return number[int32](operation, "value")
		}
	}
	return number[int32](body, "spec", "replicas")
}
