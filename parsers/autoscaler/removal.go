package autoscaler

import (
	"cmp"
	"strings"

	"backwake/parsers/rule"
	"backwake/parsers/stamp"
	"backwake/schema"
)

func removalMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "{node} is unneeded since {since...} duration {duration}", Facts: unneeded,
			Sample: "workers-j8zw7 is unneeded since 2027-01-02 17:56:42.996353694 +0000 UTC m=+74.331900488 duration 0s"},
		{Pattern: "Node is unneeded", Facts: unneeded,
			Sample: `"Node is unneeded" nodeName="workers-j8zw7" since="2027-01-02 17:56:42.996353694 +0000 UTC" duration="0s"`},
		{Pattern: "Successfully added {taints} on node {node}", Facts: whenHardTaint(removing("", schema.StagePlanned)),
			Sample: "Successfully added ToBeDeletedByClusterAutoscaler on node workers-j8zw7"},
		{Pattern: "Successfully released {taints} on node {node}", Facts: whenHardTaint(removed("", schema.OutcomeFailed)),
			Sample: "Successfully released ToBeDeletedByClusterAutoscaler on node workers-j8zw7"},
		{Pattern: "Scale-down: removing empty node {node}", Facts: removing(schema.RemovalEmpty, schema.StageDecided),
			Sample: `Scale-down: removing empty node "workers-j8zw7"`},
		{Pattern: "Scale-down: removing empty node", Facts: removing(schema.RemovalEmpty, schema.StageDecided),
			Sample: `"Scale-down: removing empty node" node="workers-j8zw7"`},
		{Pattern: "Scale-down: removing node {node}, utilization: {usage...}, pods to reschedule:{pods...}", Facts: removing(schema.RemovalDrain, schema.StageDecided),
			Sample: "Scale-down: removing node workers-j8zw7, utilization: {0.33875 0.17 0 cpu 0.33875}, pods to reschedule: shop/web-0,shop/web-1"},
		{Pattern: "Scale-down: removing node {node}, {cut...}", Facts: removing(schema.RemovalDrain, schema.StageDecided),
			Sample: "Scale-down: removing node workers-j8zw7, utilization: {0.33875"},
		{Pattern: "Scale-down: removing node", Facts: removing(schema.RemovalDrain, schema.StageDecided),
			Sample: `"Scale-down: removing node" node="workers-j8zw7" utilization={"CpuUtil":0.3} podsToReschedule=["web-0","web-1"]`},
		{Pattern: "Removing unregistered node {node}", Facts: removing(schema.RemovalUnregistered, schema.StageDecided),
			Sample: "Removing unregistered node aws:///us-east-1a/i-00000000000000001"},
		{Pattern: "Marking unregistered node {node} for removal", Facts: removing(schema.RemovalUnregistered, schema.StageDecided),
			Sample: "Marking unregistered node aws:///us-east-1a/i-00000000000000001 for removal"},
		{Pattern: "All pods removed from {node}", Facts: removing("", schema.StageAccepted), Sample: "All pods removed from workers-j8zw7"},
		{Pattern: "Scale-down: couldn't delete node {node} with drain, {error...}", Facts: removed(schema.RemovalDrain, schema.OutcomeFailed),
			Sample: `Scale-down: couldn't delete node "workers-j8zw7" with drain, failed to drain the node, status error: pods remaining after timeout`},
		{Pattern: "Scale-down: couldn't delete empty node {node}, {error...}", Facts: removed(schema.RemovalEmpty, schema.OutcomeFailed),
			Sample: `Scale-down: couldn't delete empty node "workers-j8zw7", failed to delete, status error: min size reached`},
		{Pattern: "Scale-down: couldn't delete empty node, {error...}",
			Sample: "Scale-down: couldn't delete empty node, failed to delete, status error: min size reached"},
		{Pattern: "Failed to evict pod {pod}, error: {error...}", Facts: notEvicted,
			Sample: "Failed to evict pod web-0, error: Cannot evict pod as it would violate the pod's disruption budget."},
	}
}

func removalEvents() []rule.Event {
	return []rule.Event{
		{Reason: "ScaleDownEmpty", Pattern: "Scale-down: removing empty node {node}", Facts: rule.ByMessage(removing(schema.RemovalEmpty, schema.StageAnnounced)),
			Sample: `Scale-down: removing empty node "workers-zdwc9"`},
		{Reason: "ScaleDownEmpty", Pattern: "Scale-down: empty node {node} removed", Facts: rule.ByMessage(removed(schema.RemovalEmpty, schema.OutcomeSucceeded)),
			Sample: "Scale-down: empty node workers-zdwc9 removed"},
		{Reason: "ScaleDown", Pattern: "Scale-down: removing node {node}, utilization: {usage...}, pods to reschedule:{pods...}", Facts: rule.ByMessage(removing(schema.RemovalDrain, schema.StageAnnounced)),
			Sample: "Scale-down: removing node workers-zdwc9, utilization: {0.3 0.1 0 cpu 0.3}, pods to reschedule: web-0"},
		{Reason: "ScaleDown", Pattern: "Scale-down: node {node} removed with drain", Facts: rule.ByMessage(removed(schema.RemovalDrain, schema.OutcomeSucceeded)),
			Sample: "Scale-down: node workers-zdwc9 removed with drain"},
		{Reason: "ScaleDown", Pattern: "marked the node as toBeDeleted/unschedulable", Facts: onNode(schema.StagePlanned, ""),
			Sample: "marked the node as toBeDeleted/unschedulable"},
		{Reason: "ScaleDown", Pattern: "{nodes} removed by cluster autoscaler", Facts: onNode(schema.StageEnded, schema.OutcomeSucceeded),
			Sample: "nodes removed by cluster autoscaler"},
		{Reason: "ScaleDown", Pattern: "deleting pod for node scale down", Facts: onPod(""),
			Sample: "deleting pod for node scale down"},
		{Reason: "ScaleDownFailed", Pattern: "failed to delete pod for ScaleDown", Facts: onPod(schema.OutcomeFailed),
			Sample: "failed to delete pod for ScaleDown"},
		{Reason: "ScaleDownFailed", Pattern: "failed to {what...}", Facts: onNode(schema.StageEnded, schema.OutcomeFailed),
			Sample: "failed to drain and delete node: pods remaining after timeout"},
		{Reason: "DeleteUnregistered", Pattern: "{removed} unregistered node {node}", Facts: rule.ByMessage(removed(schema.RemovalUnregistered, schema.OutcomeSucceeded)),
			Sample: "Removed unregistered node aws:///us-east-1a/i-00000000000000001"},
	}
}

// unneeded leaves the duration out of its text, so that every loop's line reads as one fact.
func unneeded(m rule.Match) []schema.Fact {
	node := m.Text("node", "nodeName")
	text, _, _ := strings.Cut(m.Text("since"), " m=")
	since := stamp.Parse(text)
	if since.IsZero() {
		return nil
	}
	return []schema.Fact{{
		Kind: schema.FactNodeUnneeded, Node: node, Text: node + " is unneeded since " + text,
		Sighting: schema.Sighting{Time: since.Time, Slack: since.Slack},
	}}
}

// whenHardTaint passes over the soft taint, which is often released again.
func whenHardTaint(facts func(rule.Match) []schema.Fact) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		if !strings.Contains(m.Text("taints"), "oBeDeleted") {
			return nil
		}
		return facts(m)
	}
}

func removing(mode schema.RemovalMode, stage schema.Stage) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		fact := removal(m.Text("node"), mode, stage, "")
		fact.Names = podList(m.Text("pods", "podsToReschedule"))
		return []schema.Fact{fact}
	}
}

func removed(mode schema.RemovalMode, outcome schema.Outcome) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		return []schema.Fact{removal(m.Text("node"), mode, schema.StageEnded, outcome)}
	}
}

func onNode(stage schema.Stage, outcome schema.Outcome) func(rule.Occurrence, rule.Match) []schema.Fact {
	return func(event rule.Occurrence, _ rule.Match) []schema.Fact {
		if event.Object.Kind != "Node" {
			return nil
		}
		return []schema.Fact{removal(event.Object.Name, "", stage, outcome)}
	}
}

func removal(node string, mode schema.RemovalMode, stage schema.Stage, outcome schema.Outcome) schema.Fact {
	return schema.Fact{
		Kind: schema.FactNodeRemoval, Actor: schema.ActorAutoscaler,
		Node: node, Reason: string(mode), Outcome: outcome, Detail: stage.Detail(),
	}
}

// podList reads names joined by commas, a JSON list, or the "%!(EXTRA string=…)"
// that a faulty format left in early releases.
func podList(text string) []string {
	_, extra, _ := strings.Cut(text, "%!(EXTRA string=")
	return strings.FieldsFunc(cmp.Or(extra, text), func(r rune) bool { return strings.ContainsRune(` ,[]")`, r) })
}

// onPod reads the Events of a drain. The first is sent before the eviction is tried.
func onPod(outcome schema.Outcome) func(rule.Occurrence, rule.Match) []schema.Fact {
	return func(event rule.Occurrence, _ rule.Match) []schema.Fact {
		return []schema.Fact{{Kind: schema.FactEviction, Actor: schema.ActorAutoscaler, Object: event.Object, Outcome: outcome}}
	}
}

func notEvicted(m rule.Match) []schema.Fact {
	return onPod(schema.OutcomeFailed)(rule.Occurrence{Object: m.Ref("Pod", "pod")}, m)
}
