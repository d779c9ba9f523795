// Package descheduler reads the descheduler's log and Events.
package descheduler

import (
	"cmp"
	"slices"
	"strings"

	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Messages: rule.WrittenBy(schema.SourceDescheduler, slices.Concat(evictionMessages(), runMessages(), otherMessages())),
		Events:   events(),
	}
}

func evictionMessages() []rule.Message {
	done, simulated := evicted(schema.OutcomeSucceeded), evicted(schema.OutcomeDryRun)
	return []rule.Message{
		{Pattern: "Evicted pod", Facts: done,
			Sample: `"Evicted pod" pod="shop/web-6469d967-sdqq6" reason="" strategy="RemoveDuplicates" node="workers-8j7mp" profile="default"`},
		{Pattern: "Evicted pod: {pod} in namespace {namespace} ({strategy...})", Facts: done,
			Sample: `Evicted pod: "db-1" in namespace "shop" (LowNodeUtilization)`},
		{Pattern: "Evicted pod: {pod} in namespace {namespace}", Facts: done, Sample: `Evicted pod: "db-1" in namespace "shop"`},
		{Pattern: "Evicted pod: {pod} (<nil>)", Facts: done, Sample: `Evicted pod: "web-1" (<nil>)`},
		{Pattern: "Evicted pod in dry run mode", Facts: simulated, Sample: `"Evicted pod in dry run mode" pod="shop/web-1" reason=" (PodLifeTime)"`},
		{Pattern: "Evicted pod in dry run mode: {pod} in namespace {namespace} ({strategy...})", Facts: simulated,
			Sample: `Evicted pod in dry run mode: "db-1" in namespace "shop" (LowNodeUtilization)`},
		{Pattern: "Evicted pod in dry run mode: {pod} in namespace {namespace}", Facts: simulated,
			Sample: `Evicted pod in dry run mode: "db-1" in namespace "shop"`},
		{Pattern: "Error evicting pod", Facts: evicted(schema.OutcomeFailed),
			Sample: `"Error evicting pod" err="error when evicting pod (ignoring) \"db-1\": Cannot evict pod as it would violate the pod's disruption budget." pod="shop/db-1" reason=""`},
		{Pattern: "{count} pods evicted from node {node} with usage {usage...}", Facts: nodeSubtotal,
			Sample: `1 pods evicted from node "workers-8j7mp" with usage map[cpu:54.8 memory:44.8 pods:17.1]`},
		{Pattern: "Evicted pods from node", Facts: nodeSubtotal,
			Sample: `"Evicted pods from node" node="workers-8j7mp" evictedPods=1 usage={"cpu":"2"}`},
	}
}

func runMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Building a pod evictor", Facts: runOpens, Sample: "Building a pod evictor"},
		{Pattern: "Setting up the pod evictor", Facts: runOpens, Sample: "Setting up the pod evictor"},
		{Pattern: "Resetting pod evictor counters", Facts: runOpens, Sample: "Resetting pod evictor counters"},
		{Pattern: "Number of evicted pods", Facts: runLine, Sample: `"Number of evicted pods" totalEvicted=4`},
		{Pattern: "Number of evictions/requests", Facts: runLine, Sample: `"Number of evictions/requests" totalEvicted=4 evictionRequests=0`},
		// Before 0.20 these are the only signs of a run that evicts nothing.
		{Pattern: "Total number of pods evicted: {count}", Facts: runLine, Sample: "Total number of pods evicted: 0"},
		{Pattern: "No node is underutilized, nothing to do here, you might tune your thresholds further", Facts: runLine,
			Sample: "No node is underutilized, nothing to do here, you might tune your thresholds further"},
	}
}

// otherMessages give no facts. The first few are second lines of an eviction,
// which dry runs print too.
func otherMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Evicted pod: {pod...}", Sample: `Evicted pod: "db-1"`},
		{Pattern: "Evicted pods", Sample: `"Evicted pods" pod="shop/db-1"`},
		{Pattern: "Evicted pod because it exceeded its lifetime",
			Sample: `"Evicted pod because it exceeded its lifetime" pod="shop/db-1" maxPodLifeTime=600`},
		{Pattern: "Total number of pods evicted", Sample: `"Total number of pods evicted" extension point="Balance" evictedPods=0`},
		{Pattern: "Total number of evictions/requests",
			Sample: `"Total number of evictions/requests" extension point="Deschedule" evictedPods=0 evictionRequests=0`},
		{Pattern: "Processing node: {node}", Sample: `Processing node: "workers-8j7mp"`},
		{Pattern: "Pod fails the following checks",
			Sample: `"Pod fails the following checks" pod="kube-system/node-agent-4nth4" checks="pod is a DaemonSet pod"`},
		{Pattern: "Duplicate found", Sample: `"Duplicate found" pod="shop/web-6469d967-kz7sv"`},
		{Pattern: "Adjusting feasible nodes", Sample: `"Adjusting feasible nodes" owner="shop/ReplicaSet/web-6469d967/web:1.0" from=11 to=10`},
		{Pattern: "Average occurrence per node", Sample: `"Average occurrence per node" node="workers-8j7mp" avg=3`},
		{Pattern: "Node {node} is {level} utilized with usage: {usage...}",
			Sample: `Node "workers-8j7mp" is over utilized with usage: api.ResourceThresholds{"cpu":91.4, "memory":41.4, "pods":86.2}`},
		{Pattern: "Node is underutilized", Sample: `"Node is underutilized" node="workers-8j7mp"`},
		{Pattern: "Node is overutilized", Sample: `"Node is overutilized" node="workers-8j7mp"`},
		{Pattern: "Node is appropriately utilized", Sample: `"Node is appropriately utilized" node="system-rcqrx"`},
		{Pattern: "Node has been classified", Sample: `"Node has been classified" category="overutilized" node="workers-6wg44"`},
		{Pattern: "Number of underutilized nodes", Sample: `"Number of underutilized nodes" totalNumber=0`},
		{Pattern: "Number of overutilized nodes", Sample: `"Number of overutilized nodes" totalNumber=6`},
		{Pattern: "Criteria for a node {level...}", Sample: `"Criteria for a node under utilization" cpu="10.00%"`},
		{Pattern: "evicting pods {how...}", Sample: `evicting pods from node "workers-8j7mp" with usage: api.ResourceThresholds{"cpu":66.2}`},
	}
}

func events() []rule.Event {
	return []rule.Event{
		// From 0.25 the reason is the strategy.
		{Pattern: "pod {evicted} from {node} node by sigs.k8s.io/descheduler", Facts: evictionEvent,
			Sample: "pod eviction from workers-r5n4n node by sigs.k8s.io/descheduler"},
		{Pattern: "pod evicted by sigs.k8s.io/descheduler{strategy...}", Facts: evictionEvent,
			Sample: "pod evicted by sigs.k8s.io/deschedulerRemoveDuplicatePods"},
		{Reason: "EvictionFailed", Pattern: "pod eviction from {node} node by sigs.k8s.io/descheduler failed: {error...}", Facts: refusalEvent,
			Sample: "pod eviction from workers-r5n4n node by sigs.k8s.io/descheduler failed: too many requests"},
	}
}

func evicted(outcome schema.Outcome) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		pod := m.Ref("Pod", "pod")
		pod.Namespace = cmp.Or(pod.Namespace, m.Text("namespace"))
		return eviction(pod, m.Text("node"), m.Text("strategy", "reason"), outcome)
	}
}

func evictionEvent(event rule.Occurrence, m rule.Match) []schema.Fact {
	return eviction(event.Object, m.Text("node"), cmp.Or(m.Text("strategy"), event.Reason), schema.OutcomeSucceeded)
}

func refusalEvent(event rule.Occurrence, m rule.Match) []schema.Fact {
	return eviction(event.Object, m.Text("node"), "", schema.OutcomeFailed)
}

func eviction(pod schema.Ref, node, strategy string, outcome schema.Outcome) []schema.Fact {
	return []schema.Fact{{
		Kind: schema.FactEviction, Actor: schema.ActorDescheduler,
		Object: pod, Node: node, Reason: pluginName(strategy), Outcome: outcome,
	}}
}

// pluginNames turns the short names of 0.24 and earlier into the ones that a policy uses.
var pluginNames = map[string]string{
	"RemoveDuplicatePods":  "RemoveDuplicates",
	"PodTopologySpread":    "RemovePodsViolatingTopologySpreadConstraint",
	"NodeAffinity":         "RemovePodsViolatingNodeAffinity",
	"NodeTaint":            "RemovePodsViolatingNodeTaints",
	"InterPodAntiAffinity": "RemovePodsViolatingInterPodAntiAffinity",
	"TooManyRestarts":      "RemovePodsHavingTooManyRestarts",
	"FailedPod":            "RemoveFailedPods",
	"Descheduled":          "",
	"NotSet":               "",
}

func pluginName(strategy string) string {
	strategy = strings.Trim(strategy, " ()")
	if name, ok := pluginNames[strategy]; ok {
		return name
	}
	return strategy
}

func nodeSubtotal(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactNodeEvicted, Node: m.Text("node")}}
}

func runOpens(rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactDeschedulerRun, Reason: schema.RunOpens}}
}

func runLine(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactDeschedulerRun, To: m.Int("totalEvicted")}}
}
