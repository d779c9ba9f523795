// Package scheduler reads what kube-scheduler logs, reports and calls: pods
// that wait, are placed, or are preempted.
package scheduler

import (
	"cmp"
	"slices"

	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Messages: rule.WrittenBy(schema.SourceScheduler, slices.Concat(messages(), otherMessages())),
		Events:   events(),
		Requests: requests(),
	}
}

func messages() []rule.Message {
	return []rule.Message{
		{Pattern: "Starting Kubernetes Scheduler", Facts: version, Sample: `"Starting Kubernetes Scheduler" version="v1.34.3"`},
		{Pattern: "Unable to schedule pod; no fit; waiting", Facts: unplaced,
			Sample: `"Unable to schedule pod; no fit; waiting" pod="batch/report-29981876-jzx8l" err="0/7 nodes are available: 7 Insufficient cpu."`},
		{Pattern: "Unable to schedule {pod}: no fit: {err...}; waiting", Facts: unplaced,
			Sample: "Unable to schedule shop/web-0: no fit: 0/7 nodes are available: 7 Insufficient cpu.; waiting"},
		{Pattern: "Successfully bound pod to node", Facts: bound,
			Sample: `"Successfully bound pod to node" pod="shop/web-0" node="workers-8j7mp" evaluatedNodes=7 feasibleNodes=1`},
		{Pattern: "pod {pod} is bound successfully on node {node}, {counts...}", Facts: bound,
			Sample: `pod shop/web-0 is bound successfully on node "workers-8j7mp", 7 nodes evaluated, 1 nodes were found feasible.`},
		{Pattern: "Preemptor Pod preempted victim Pod", Facts: preempted,
			Sample: `"Preemptor Pod preempted victim Pod" preemptor="shop/web-0" victim="ops/pause-76f6dddcb5-gcz29" node="workers-nb7gs"`},
		{Pattern: "Preemptor preempted victim Pod", Facts: preempted,
			Sample: `"Preemptor preempted victim Pod" preemptor="shop/web-0" victim="ops/pause-76f6dddcb5-gcz29" node="workers-nb7gs"`},
		{Pattern: "the target node for the preemption is determined", Facts: nominated,
			Sample: `"the target node for the preemption is determined" node="workers-nb7gs" pod="shop/web-0"`},
		{Pattern: "Updating pod condition and nominated node name", Facts: nominated,
			Sample: `"Updating pod condition and nominated node name" pod="shop/web-0" conditionType="PodScheduled" nominatedNodeName="workers-nb7gs"`},
		{Pattern: "Added node to NodeTree", Facts: nodeChange(schema.FactNodeAdded),
			Sample: `"Added node to NodeTree" node="workers-j8zw7" zone=""`},
		{Pattern: "Added node in listed group to NodeTree", Facts: nodeChange(schema.FactNodeAdded),
			Sample: `"Added node in listed group to NodeTree" node="workers-j8zw7" zone=""`},
		{Pattern: "Added node {node} in group {zone} to NodeTree", Facts: nodeChange(schema.FactNodeAdded),
			Sample: `Added node "workers-j8zw7" in group "" to NodeTree`},
		{Pattern: "Removed node from NodeTree", Facts: nodeChange(schema.FactNodeGone),
			Sample: `"Removed node from NodeTree" node="workers-j8zw7" zone=""`},
		{Pattern: "Removed node in listed group from NodeTree", Facts: nodeChange(schema.FactNodeGone),
			Sample: `"Removed node in listed group from NodeTree" node="workers-j8zw7" zone=""`},
		{Pattern: "Removed node {node} in group {zone} from NodeTree", Facts: nodeChange(schema.FactNodeGone),
			Sample: `Removed node "workers-j8zw7" in group "" from NodeTree`},
	}
}

// otherMessages give no facts; they only show whose log this is.
func otherMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Attempting to schedule pod", Sample: `"Attempting to schedule pod" pod="shop/web-0"`},
		{Pattern: "Attempting to bind pod to node", Sample: `"Attempting to bind pod to node" pod="shop/web-0" node="workers-8j7mp"`},
		{Pattern: "Pod moved to an internal scheduling queue",
			Sample: `"Pod moved to an internal scheduling queue" pod="shop/web-0" queue="Unschedulable"`},
		{Pattern: "No preemption candidate is found; {why...}",
			Sample: `"No preemption candidate is found; preemption is not helpful for scheduling" pod="shop/web-0"`},
		{Pattern: "Start the preemption asynchronously",
			Sample: `"Start the preemption asynchronously" preemptor="shop/web-0" node="workers-nb7gs" numVictims=2`},
		{Pattern: "Async Preemption finished completely",
			Sample: `"Async Preemption finished completely" preemptor="shop/web-0" node="workers-nb7gs" result="success"`},
		{Pattern: "{change} event for {state} pod", Sample: `"Add event for unscheduled pod" pod="shop/web-0"`},
		{Pattern: "{change} event for node", Sample: `"Delete event for node" node="workers-j8zw7"`},
	}
}

func events() []rule.Event {
	return []rule.Event{
		{Reason: "FailedScheduling", Pattern: "{why...}", Facts: unplacedEvent,
			Sample: "0/11 nodes are available: 1 node(s) had untolerated taint(s), 10 Insufficient cpu."},
		{Reason: "Scheduled", Pattern: "Successfully assigned {pod} to {node}", Facts: boundEvent,
			Sample: "Successfully assigned shop/web-0 to workers-8j7mp"},
		{Reason: "Preempted", Pattern: "Preempted by pod {uid} on node {node}", Facts: preemptedEvent,
			Sample: "Preempted by pod ebdbea51-8ee5-4f6c-ba94-1cc363460df4 on node workers-8j7mp"},
		{Reason: "Preempted", Pattern: "Preempted by a pod on node {node}", Facts: preemptedEvent,
			Sample: "Preempted by a pod on node workers-8j7mp"},
		{Reason: "Preempted", Pattern: "Preempted by {preemptor} on node {node}", Facts: preemptedEvent,
			Sample: "Preempted by shop/web-0 on node workers-8j7mp"},
		{Reason: "Preempted", Pattern: "by {preemptor} on node {node}", Facts: preemptedEvent,
			Sample: "by shop/web-0 on node workers-8j7mp"},
	}
}

func version(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactVersion, Actor: schema.ActorScheduler, Reason: m.Text("version")}}
}

func unplaced(m rule.Match) []schema.Fact {
	return []schema.Fact{pending(m.Ref("Pod", "pod"), m.Text("err"))}
}

func bound(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactPodScheduled, Object: m.Ref("Pod", "pod"), Node: m.Text("node")}}
}

func preempted(m rule.Match) []schema.Fact {
	return []schema.Fact{preemption(m.Ref("Pod", "victim"), m.Ref("Pod", "preemptor"), m.Text("node"))}
}

func nominated(m rule.Match) []schema.Fact {
	node := m.Text("node", "nominatedNodeName")
	if node == "" {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactPodNominated, Object: m.Ref("Pod", "pod"), Node: node}}
}

func nodeChange(kind schema.FactKind) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact { return []schema.Fact{{Kind: kind, Node: m.Text("node")}} }
}

func unplacedEvent(event rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{pending(event.Object, m.Text("why"))}
}

func boundEvent(event rule.Occurrence, m rule.Match) []schema.Fact {
	pod, named := event.Object, m.Ref("Pod", "pod")
	pod.Kind, pod.Namespace, pod.Name = named.Kind, cmp.Or(pod.Namespace, named.Namespace), named.Name
	return []schema.Fact{{Kind: schema.FactPodScheduled, Object: pod, Node: m.Text("node")}}
}

func preemptedEvent(event rule.Occurrence, m rule.Match) []schema.Fact {
	preemptor := event.Related
	if preemptor.Name == "" {
		preemptor = m.Ref("Pod", "preemptor")
		preemptor.UID = m.Text("uid")
	}
	return []schema.Fact{preemption(event.Object, preemptor, m.Text("node"))}
}

func pending(pod schema.Ref, why string) schema.Fact {
	return schema.Fact{Kind: schema.FactPodPending, Actor: schema.ActorScheduler, Object: pod, Reason: why}
}

func preemption(victim, preemptor schema.Ref, node string) schema.Fact {
	return schema.Fact{Kind: schema.FactPreemption, Actor: schema.ActorScheduler, Object: victim, Related: preemptor, Node: node}
}
