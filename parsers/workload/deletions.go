package workload

import (
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/schema"
)

const (
	actorTaints       = "node-controller"
	actorDeviceTaints = "device-taint-eviction-controller"
	actorPodGC        = "pod-garbage-collector"
)

// causeByController says what a delete by each built-in controller means. The
// pod_deletions view tells a ReplicaSet's scale-downs from its rollouts.
var causeByController = map[string]schema.DeletionCause{
	"replicaset-controller":     schema.DeletedByScaleDown,
	"replication-controller":    schema.DeletedByScaleDown,
	"statefulset-controller":    schema.DeletedByOwner,
	"daemon-set-controller":     schema.DeletedByOwner,
	"job-controller":            schema.DeletedByOwner,
	actorTaints:                 schema.DeletedByTaint,
	"taint-eviction-controller": schema.DeletedByTaint,
	actorDeviceTaints:           schema.DeletedByDeviceTaint,
	actorPodGC:                  schema.DeletedByPodGC,
	"generic-garbage-collector": schema.DeletedWithOwner,
	"namespace-controller":      schema.DeletedWithNamespace,
}

// controllerByDisruption maps the reasons of the condition DisruptionTarget.
var controllerByDisruption = map[string]string{
	"DeletionByTaintManager":       actorTaints,
	"DeletionByDeviceTaintManager": actorDeviceTaints,
	"DeletionByPodGC":              actorPodGC,
}

func deletionMessages() []rule.Message {
	scaleDown, update := statefulPod(schema.DeletedByScaleDown), statefulPod(schema.DeletedByRollout)
	return []rule.Message{
		{Pattern: "Deleting pod", Facts: deletedInLog,
			Sample: `"Deleting pod" logger="replicaset-controller" controller="web-8cf9fb866" pod="shop/web-8cf9fb866-9fggm"`},
		{Pattern: "Controller {controller} deleting pod {pod}", Source: manager, Facts: deletedInLog,
			Sample: "Controller web-8cf9fb866 deleting pod shop/web-8cf9fb866-9fggm"},
		{Pattern: "Pod of StatefulSet is terminating for scale down", Source: manager, Facts: scaleDown,
			Sample: `"Pod of StatefulSet is terminating for scale down" statefulSet="shop/db" pod="shop/db-2"`},
		{Pattern: "Pod of StatefulSet is terminating for update", Source: manager, Facts: update,
			Sample: `"Pod of StatefulSet is terminating for update" statefulSet="shop/db" pod="shop/db-2"`},
		{Pattern: "StatefulSet terminating Pod for update", Source: manager, Facts: update,
			Sample: `"StatefulSet terminating Pod for update" statefulSet="shop/db" pod="shop/db-2"`},
		{Pattern: "StatefulSet {statefulSet} terminating Pod {pod} for scale down", Source: manager, Facts: scaleDown,
			Sample: "StatefulSet shop/db terminating Pod db-2 for scale down"},
		{Pattern: "StatefulSet {statefulSet} terminating Pod {pod} for update", Source: manager, Facts: update,
			Sample: "StatefulSet shop/db terminating Pod db-2 for update"},
		{Pattern: "PodGC is force deleting Pod", Source: manager, Facts: loggedBy(actorPodGC),
			Sample: `"PodGC is force deleting Pod" pod="shop/web-8cf9fb866-9fggm"`},
		{Pattern: "PodGC is force deleting Pod: {pod}", Source: manager, Facts: loggedBy(actorPodGC),
			Sample: "PodGC is force deleting Pod: shop/web-8cf9fb866-9fggm"},
		{Pattern: "NoExecuteTaintManager is deleting pod", Source: manager, Facts: loggedBy(actorTaints),
			Sample: `"NoExecuteTaintManager is deleting pod" pod="shop/web-8cf9fb866-9fggm"`},
		{Pattern: "NoExecuteTaintManager is deleting Pod: {pod}", Source: manager, Facts: loggedBy(actorTaints),
			Sample: "NoExecuteTaintManager is deleting Pod: shop/web-8cf9fb866-9fggm"},
	}
}

func deletionEvents() []rule.Event {
	return []rule.Event{
		{Reason: "SuccessfulDelete", Pattern: "Deleted pod: {pod}", Sample: "Deleted pod: web-8cf9fb866-9fggm", Facts: deletedByOwner},
		{Reason: "SuccessfulDelete", Pattern: "{verb} Pod {pod} in StatefulSet {set} successful", Sample: "delete Pod db-2 in StatefulSet db successful", Facts: deletedByOwner},
		{Reason: "TaintManagerEviction", Pattern: "Marking for deletion Pod {pod}", Sample: "Marking for deletion Pod shop/web-8cf9fb866-9fggm", Facts: markedBy(actorTaints)},
		{Reason: "DeviceTaintManagerEviction", Pattern: "Marking for deletion", Sample: "Marking for deletion", Facts: markedBy(actorDeviceTaints)},
	}
}

func deletionRequests() []rule.Request {
	return []rule.Request{
		{Resource: "pods", Verbs: []string{"delete", "deletecollection"}, Facts: accepted(deleteCall)},
		{Resource: "pods/status", Verbs: []string{"patch", "update"}, Facts: accepted(statusCall)},
	}
}

// deletedBy is a deletion by a built-in controller, or by one that is not known.
func deletedBy(controller string, pod, owner schema.Ref) schema.Fact {
	return schema.Fact{Kind: schema.FactPodDeleted, Object: pod, Related: owner, Actor: controller, Reason: string(causeByController[controller])}
}

// deletedInLog reads a message that owners and the taint managers share.
func deletedInLog(m rule.Match) []schema.Fact {
	pod, controller := m.Ref("Pod", "pod"), m.Text("controller")
	switch controller {
	case "":
		return nil
	case "taint-eviction-controller", actorDeviceTaints:
		return []schema.Fact{deletedBy(controller, pod, schema.Ref{})}
	}
	kind := loggedKind(m, pod)
	return []schema.Fact{deletedBy(controllerOfKind(kind), pod, beside(pod, kind, controller))}
}

func statefulPod(cause schema.DeletionCause) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		set := m.Ref("StatefulSet", "statefulSet")
		fact := deletedBy(controllerOfKind(set.Kind), beside(set, "Pod", m.Ref("Pod", "pod").Name), set)
		fact.Reason = string(cause)
		return []schema.Fact{fact}
	}
}

func loggedBy(controller string) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		return []schema.Fact{deletedBy(controller, m.Ref("Pod", "pod"), schema.Ref{})}
	}
}

func markedBy(controller string) func(rule.Occurrence, rule.Match) []schema.Fact {
	return func(o rule.Occurrence, m rule.Match) []schema.Fact {
		pod := o.Object
		if pod.Namespace == "" && m.Text("pod") != "" {
			pod = m.Ref("Pod", "pod")
		}
		return []schema.Fact{deletedBy(controller, pod, schema.Ref{})}
	}
}

func deletedByOwner(o rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{deletedBy(controllerOfKind(o.Object.Kind), beside(o.Object, "Pod", m.Text("pod")), o.Object)}
}

func deleteCall(call rule.Call) []schema.Fact {
	if strings.HasPrefix(call.User, "system:node:") || strings.HasSuffix(call.User, schema.ActorScheduler) {
		return nil
	}
	if call.Object.Name != "" {
		return calledFor(call, call.Object, call.Response())
	}
	var facts []schema.Fact
	for _, body := range call.Response().GetArray("items") {
		pod := beside(call.Object, "Pod", text(body, "metadata", "name"))
		pod.UID = text(body, "metadata", "uid")
		facts = append(facts, calledFor(call, pod, body)...)
	}
	return facts
}

func calledFor(call rule.Call, pod schema.Ref, body *fastjson.Value) []schema.Fact {
	if disruptionOf(body) == "PreemptionByScheduler" {
		return nil // A scheduler under an account of its own.
	}
	actor := actorOf(call)
	fact := deletedBy(actor, pod, ownerOf(pod, body))
	fact.Node = text(body, "spec", "nodeName")
	// Under the manager's own account, any controller may have called.
	if fact.Reason == "" && actor != "system:"+schema.ActorControllerManager {
		fact.Reason = string(schema.DeletedByUser)
	}
	return []schema.Fact{fact}
}

func disruptionOf(body *fastjson.Value) string {
	condition := conditionOf(body, "DisruptionTarget")
	if text(condition, "status") != "True" {
		return ""
	}
	return text(condition, "reason")
}

// snapshotDeaths reads how a listed pod, or its containers, ended.
func snapshotDeaths(pod schema.Ref, body *fastjson.Value) []schema.Fact {
	facts := append(statusDeath(pod, body), restarts(pod, body)...)
	requested := stamped(body, "metadata", "deletionTimestamp")
	if requested.Time.IsZero() {
		return facts
	}
	disruption := disruptionOf(body)
	fact := deletedBy(controllerByDisruption[disruption], pod, ownerOf(pod, body))
	switch disruption {
	case "EvictionByEvictionAPI":
		fact = schema.Fact{Kind: schema.FactEviction, Object: pod, Outcome: schema.OutcomeSucceeded}
	case "PreemptionByScheduler":
		fact = schema.Fact{Kind: schema.FactPreemption, Object: pod}
	}
	// The timestamp is the deadline, a grace period after the request.
	requested.Time = requested.Time.Add(-time.Duration(body.GetInt64("metadata", "deletionGracePeriodSeconds")) * time.Second)
	fact.Sighting, fact.Node = requested, text(body, "spec", "nodeName")
	fact.Text = strings.TrimSpace("Pod " + pod.Key() + " has deletionTimestamp " + text(body, "metadata", "deletionTimestamp") + " " + disruption)
	return append(facts, fact)
}
