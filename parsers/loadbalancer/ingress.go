package loadbalancer

import (
	"strings"

	"backwake/parsers/rule"
	"backwake/schema"
	"backwake/schema/kube"
)

// ingressEvents are those of ingress-gce.
func ingressEvents() []rule.Event {
	const (
		added, removed = "IngressGCE_AddNodes", "IngressGCE_RemoveNodes"
		neg            = " {count} network endpoint(s) (NEG {neg} in zone {zone})"
		negSample      = ` 1 network endpoint(s) (NEG "k8s1-d5fe052f-default-weather-api-80-81f38065" in zone "us-central1-a")`
	)
	return []rule.Event{
		{Reason: added, Pattern: "Adding {nodes...} to InstanceGroup {group}", Sample: `Adding [node-1, node-2] to InstanceGroup "k8s-ig--1"`, Facts: groupEvent(schema.LBAdd)},
		{Reason: added, Pattern: "Error adding {nodes...} to InstanceGroup {group}: {error...}", Sample: `Error adding [node-1] to InstanceGroup "k8s-ig--1": denied`, Facts: groupEvent(schema.LBAdd)},
		{Reason: removed, Pattern: "Removing {nodes...} from InstanceGroup {group}", Sample: `Removing [node-1] from InstanceGroup "k8s-ig--1"`, Facts: groupEvent(schema.LBRemove)},
		{
			Reason: removed, Pattern: "Error removing nodes {nodes...} from InstanceGroup {group}: {error...}",
			Sample: `Error removing nodes [node-1] from InstanceGroup "k8s-ig--1": denied`, Facts: groupEvent(schema.LBRemove),
		},
		{Reason: "Attach", Pattern: "Attach" + neg, Sample: "Attach" + negSample, Facts: negEvent(schema.LBAdd)},
		{Reason: "Detach", Pattern: "Detach" + neg, Sample: "Detach" + negSample, Facts: negEvent(schema.LBRemove)},
		{Reason: "AttachFailed", Pattern: "Failed to Attach" + neg + ": {error...}", Sample: "Failed to Attach" + negSample + ": denied", Facts: negEvent(schema.LBAdd)},
		{Reason: "DetachFailed", Pattern: "Failed to Detach" + neg + ": {error...}", Sample: "Failed to Detach" + negSample + ": denied", Facts: negEvent(schema.LBRemove)},
		{Reason: "Sync", Pattern: "Error syncing to GCP: {error...}", Sample: "Error syncing to GCP: error running backend syncing routine: denied", Facts: ingressError},
		{Reason: "Sync", Pattern: "Error during sync: {error...}", Sample: "Error during sync: error running backend syncing routine: denied", Facts: ingressError},
		{Reason: "Translate", Pattern: "Translation failed: {error...}", Sample: `Translation failed: invalid ingress spec: could not find service "shop/web"`, Facts: ingressError},
	}
}

func groupEvent(action schema.LBAction) func(rule.Occurrence, rule.Match) []schema.Fact {
	return func(_ rule.Occurrence, m rule.Match) []schema.Fact {
		c := change{by: schema.CallerIngressController, balancer: m.Text("group"), action: action, members: parseList(m.Text("nodes")), err: m.Text("error")}
		if c.err != "" {
			c.outcome = schema.OutcomeFailed
		}
		return c.facts()
	}
}

// negEvent reads a result, which counts the endpoints and names none.
func negEvent(action schema.LBAction) func(rule.Occurrence, rule.Match) []schema.Fact {
	return func(o rule.Occurrence, m rule.Match) []schema.Fact {
		c := change{
			by: schema.CallerIngressController, balancer: m.Text("neg"), service: o.Object, action: action,
			members: nameList{total: m.Int("count")}, outcome: schema.OutcomeSucceeded, err: m.Text("error"),
		}
		if !strings.HasPrefix(c.balancer, kube.NodeNEGPrefix) {
			c.kind = schema.MemberPods
		}
		if c.err != "" {
			c.outcome = schema.OutcomeFailed
		}
		return append(owner(c.balancer, o.Object), c.facts()...)
	}
}

func ingressError(o rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactIngressError, Object: o.Object, Reason: oneLine(m.Text("error"))}}
}
