package workload

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/schema"
)

func kubeletMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Eviction manager: pod is evicted successfully", Source: schema.SourceKubelet, Facts: evictedInLog,
			Sample: `"Eviction manager: pod is evicted successfully" pod="shop/web-8cf9fb866-9fggm"`},
		{Pattern: "eviction manager: pod {name}_{namespace}({uid}) is evicted successfully", Source: schema.SourceKubelet, Facts: evictedInLog,
			Sample: "eviction manager: pod web-8cf9fb866-9fggm_shop(08197175-f731-11e9-9459-12ff96456b32) is evicted successfully"},
		{Pattern: "Eviction manager: pods ranked for eviction", Source: schema.SourceKubelet,
			Sample: `"Eviction manager: pods ranked for eviction" pods=["shop/web-8cf9fb866-9fggm"]`},
	}
}

func kubeletEvents() []rule.Event {
	return []rule.Event{
		{Reason: "Evicted", Pattern: "{text...}", Sample: "The node was low on resource: memory. ", Facts: endedInEvent},
		{Reason: "Preempting", Pattern: "{text...}", Sample: "Preempted in order to admit critical pod", Facts: endedInEvent},
		{Reason: "DeadlineExceeded", Pattern: "Pod was active on the node {text...}", Sample: "Pod was active on the node longer than the specified deadline", Facts: endedInEvent},
		{Reason: "OutOfcpu", Pattern: "{text...}", Sample: "Node didn't have enough resource: cpu, requested: 100, used: 1950, capacity: 2000", Facts: endedInEvent},
		{Reason: "OutOfmemory", Pattern: "{text...}", Sample: "Node didn't have enough resource: memory, requested: 100, used: 1950, capacity: 2000", Facts: endedInEvent},
		{Reason: "OutOfpods", Pattern: "{text...}", Sample: "Node didn't have enough resource: pods, requested: 1, used: 110, capacity: 110", Facts: endedInEvent},
		{Reason: "Killing", Pattern: "Stopping container {container}", Sample: "Stopping container app", Facts: stopping},
		{Reason: "Killing", Pattern: "Container {container} {why...}, will be restarted", Sample: "Container app failed liveness probe, will be restarted", Facts: restartedInEvent},
	}
}

// kubeletCause reads the reason and message that the kubelet puts in both its
// Event and the pod's status. It gives "" for any other, such as Karpenter's
// own Evicted.
func kubeletCause(reason, message string) schema.DeletionCause {
	switch {
	case strings.HasPrefix(message, "Pod was rejected"), strings.HasPrefix(reason, "OutOf"),
		reason == "Evicted" && strings.Contains(message, "he node had condition"):
		return schema.DeletedByRejection
	case reason == "Evicted" && (message == "" || strings.Contains(message, "The node was low on resource")):
		return schema.DeletedByNodePressure
	case reason == "Evicted" && strings.Contains(message, "limit"):
		return schema.DeletedByStorageLimit
	case reason == "Preempting":
		return schema.DeletedForCriticalPod
	case reason == "DeadlineExceeded":
		return schema.DeletedByDeadline
	case reason == "Shutdown", reason == "NodeShutdown", reason == "Terminated" && strings.Contains(message, "shutdown"):
		return schema.DeletedByNodeShutdown
	}
	return ""
}

func endedByKubelet(pod schema.Ref, node, reason, message string) []schema.Fact {
	cause := kubeletCause(reason, message)
	if cause == "" {
		return nil
	}
	_, shortage, _ := strings.Cut(message, "low on resource: ")
	resource, _, _ := strings.Cut(shortage, ".")
	return []schema.Fact{{Kind: schema.FactPodDeleted, Object: pod, Node: node, Actor: schema.ActorKubelet, Reason: string(cause), Key: resource}}
}

func evictedInLog(m rule.Match) []schema.Fact {
	pod := m.Ref("Pod", "pod")
	if pod.Name == "" {
		pod = schema.Ref{Kind: "Pod", Namespace: m.Text("namespace"), Name: m.Text("name"), UID: m.Text("uid")}
	}
	return endedByKubelet(pod, "", "Evicted", "")
}

func endedInEvent(o rule.Occurrence, _ rule.Match) []schema.Fact {
	return endedByKubelet(o.Object, o.Host, o.Reason, o.Message)
}

func stopping(o rule.Occurrence, _ rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactPodStopping, Object: o.Object, Node: o.Host}}
}

func restartedInEvent(o rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactContainerRestart, Object: o.Object, Node: o.Host, Key: m.Text("container"), Reason: m.Text("why")}}
}

// statusCall reads what a status write changed, which is in its request.
func statusCall(call rule.Call) []schema.Fact {
	facts := append(statusDeath(call.Object, call.Request), restarts(call.Object, call.Request)...)
	if node, ok := strings.CutPrefix(call.User, "system:node:"); ok {
		for i := range facts {
			facts[i].Node = node
		}
	}
	return facts
}

// statusDeath reads a pod that the kubelet has ended. The object stays.
func statusDeath(pod schema.Ref, body *fastjson.Value) []schema.Fact {
	reason, message := text(body, "status", "reason"), text(body, "status", "message")
	facts := endedByKubelet(pod, text(body, "spec", "nodeName"), reason, message)
	for i := range facts {
		facts[i].Sighting = stamped(conditionOf(body, "DisruptionTarget"), "lastTransitionTime")
		facts[i].Related = ownerOf(pod, body)
		facts[i].Text = fmt.Sprintf("Pod %s has status %s: %s", pod.Key(), reason, message)
	}
	return facts
}

// restarts reads the containers that ran out of memory, of which no Event tells.
func restarts(pod schema.Ref, body *fastjson.Value) []schema.Fact {
	var facts []schema.Fact
	for _, container := range body.GetArray("status", "containerStatuses") {
		ended := cmp.Or(container.Get("state", "terminated"), container.Get("lastState", "terminated"))
		if text(ended, "reason") != "OOMKilled" {
			continue
		}
		name := text(container, "name")
		facts = append(facts, schema.Fact{
			Sighting: stamped(ended, "finishedAt"), Kind: schema.FactContainerRestart, Object: pod, Key: name, Reason: "ran out of memory",
			Text: fmt.Sprintf("container %s of Pod %s was OOMKilled", name, pod.Key()),
		})
	}
	return facts
}
