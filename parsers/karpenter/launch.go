package karpenter

import (
	"cmp"
	"strings"

	"backwake/parsers/rule"
	"backwake/schema"
)

func launchMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "found provisionable pod(s)", Facts: provisionable,
			Sample: `"found provisionable pod(s)" Pods="shop/web-0, shop/web-1 and 3 other(s)" duration="17.874606ms"`},
		{Pattern: "Found {count} provisionable pod(s)", Sample: "Found 1 provisionable pod(s)"},
		{Pattern: "Created node with {count} pods requesting {rest...}", Facts: launching(schema.StageDecided),
			Sample: `"Created node with 1 pods requesting {\"cpu\":\"995m\"} from types t3.xlarge" provisioner="default"`},
		{Pattern: "Launching node with {count} pods requesting {rest...}", Facts: launching(schema.StageDecided),
			Sample: `"Launching node with 1 pods requesting {\"cpu\":\"995m\"} from types t3.xlarge" provisioner="default"`},
		{Pattern: "launching {node_kind} with {count} pods requesting {rest...}", Facts: launching(schema.StageDecided),
			Sample: `"launching machine with 1 pods requesting {\"cpu\":\"995m\"} from types t3.xlarge" provisioner="default"`},
		{Pattern: "Launched instance: {instance}, hostname: {hostname}, {rest...}", Facts: registered,
			Sample: `"Launched instance: i-00000000000000002, hostname: ip-10-9-7-2.ec2.internal, type: t3.xlarge, zone: us-east-1a, capacityType: spot" provisioner="default"`},
		{Pattern: "launched new instance", Facts: registered,
			Sample: `"launched new instance" provisioner="default" id="i-00000000000000002" hostname="ip-10-9-7-2.ec2.internal"`},
		{Pattern: "launched instance", Facts: registered,
			Sample: `"launched instance" provisioner="default" id="i-00000000000000002" hostname="ip-10-9-7-2.ec2.internal"`},
		{Pattern: "created nodeclaim", Facts: launching(schema.StageDecided),
			Sample: `"created nodeclaim" controller="provisioner" NodePool="default" NodeClaim="default-tqxkw"`},
		{Pattern: "created machine", Facts: launching(schema.StageDecided),
			Sample: `"created machine" logger="controller.provisioner" provisioner="default" machine="default-tqxkw"`},
		{Pattern: "launched nodeclaim", Facts: launching(schema.StageAccepted),
			Sample: `"launched nodeclaim" NodeClaim="default-tqxkw" provider-id="aws:///us-east-1a/i-00000000000000002"`},
		{Pattern: "launched machine", Facts: launching(schema.StageAccepted),
			Sample: `"launched machine" machine="default-tqxkw" provisioner="default" provider-id="aws:///us-east-1a/i-00000000000000002"`},
		{Pattern: "registered nodeclaim", Facts: registered,
			Sample: `"registered nodeclaim" NodeClaim="default-tqxkw" Node="ip-10-9-7-2.ec2.internal"`},
		{Pattern: "registered machine", Facts: registered,
			Sample: `"registered machine" machine="default-tqxkw" provisioner="default" node="ip-10-9-7-2.ec2.internal"`},
		{Pattern: "initialized nodeclaim", Facts: initialized,
			Sample: `"initialized nodeclaim" NodeClaim="default-tqxkw" Node="ip-10-9-7-2.ec2.internal"`},
		{Pattern: "initialized machine", Facts: initialized,
			Sample: `"initialized machine" machine="default-tqxkw" provisioner="default" node="ip-10-9-7-2.ec2.internal"`},
		{Pattern: "failed launching nodeclaim", Facts: notLaunched,
			Sample: `"failed launching nodeclaim" NodeClaim="default-tqxkw" error="insufficient capacity, all requested instance types were unavailable during launch"`},
		{Pattern: "launching {node_kind}, {error...}", Facts: notLaunched,
			Sample: "launching machine, creating cloud provider instance, with fleet error(s), UnauthorizedOperation"},
		{Pattern: "Provisioning failed, launching node, {error...}", Facts: notLaunched,
			Sample: "Provisioning failed, launching node, creating cloud provider instance, with fleet error(s), InsufficientInstanceCapacity"},
		{Pattern: "creating instance, {error...}", Facts: notLaunched,
			Sample: `"creating instance, insufficient capacity, with fleet error(s), InsufficientInstanceCapacity" nodeclaim="default-tqxkw"`},
		{Pattern: "terminating due to registration ttl", Facts: notRegistered,
			Sample: `"terminating due to registration ttl" NodeClaim="default-tqxkw" ttl="15m0s"`},
		{Pattern: "terminating due to timeout", Facts: notRegistered,
			Sample: `"terminating due to timeout" NodeClaim="default-tqxkw" timeout="15m0s" reason="registration_timeout"`},
	}
}

func launchEvents() []rule.Event {
	return []rule.Event{
		{Reason: "Nominated", Pattern: "Pod should schedule on: {claim_kind}/{claim}", Facts: nominated,
			Sample: "Pod should schedule on: nodeclaim/default-tqxkw"},
		{Reason: "DisruptionLaunching", Pattern: "Launching NodeClaim: {why...}", Facts: launchingReplacement,
			Sample: "Launching NodeClaim: Underutilized"},
		{Reason: "DeprovisioningLaunching", Pattern: "Launching Machine: {why...}", Facts: launchingReplacement,
			Sample: "Launching Machine: Consolidation"},
		{Reason: "InsufficientCapacityError", Pattern: "{claim_kind} {nodeclaim} event: {error...}", Facts: rule.ByMessage(notLaunched),
			Sample: "NodeClaim default-tqxkw event: creating instance, insufficient capacity"},
	}
}

// provisionable reads the list of pods. Until 0.30 the field is only their number.
func provisionable(m rule.Match) []schema.Fact {
	var facts []schema.Fact
	for word := range strings.FieldsSeq(m.Text("Pods", "pods")) {
		if pod := schema.ParseRef("Pod", strings.TrimSuffix(word, ",")); pod.Namespace != "" {
			facts = append(facts, schema.Fact{Kind: schema.FactPodPending, Actor: schema.ActorKarpenter, Object: pod})
		}
	}
	return facts
}

func launching(stage schema.Stage) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		fact := scaleUp(poolOf(m), claimOf(m), stage)
		writer := m.Text("logger") + m.Text("controller")
		if strings.Contains(writer, "disruption") || strings.Contains(writer, "deprovisioning") || strings.Contains(writer, "consolidation") {
			fact.Reason = string(schema.ScaleUpForReplacement)
		}
		return []schema.Fact{fact}
	}
}

// nominated credits a pod with a claim that has no node yet.
func nominated(event rule.Occurrence, m rule.Match) []schema.Fact {
	if m.Text("claim_kind") == "node" || event.Object.Name == "" {
		return nil
	}
	fact := scaleUp(poolOfClaim(m.Text("claim")), m.Text("claim"), schema.StageCredited)
	fact.Names = []string{event.Object.Key()}
	return []schema.Fact{fact}
}

func launchingReplacement(event rule.Occurrence, _ rule.Match) []schema.Fact {
	fact := scaleUp(poolOfClaim(event.Object.Name), event.Object.Name, schema.StageAnnounced)
	fact.Reason = string(schema.ScaleUpForReplacement)
	return []schema.Fact{fact}
}

func scaleUp(pool, claim string, stage schema.Stage) schema.Fact {
	return schema.Fact{Kind: schema.FactScaleUp, Actor: schema.ActorKarpenter, Group: pool, Key: claim, Detail: stage.Detail()}
}

func registered(m rule.Match) []schema.Fact {
	return append(instance(m), schema.Fact{Kind: schema.FactNodeAdded, Node: nodeOf(m), Group: poolOf(m)})
}

func initialized(m rule.Match) []schema.Fact {
	return append(instance(m),
		schema.Fact{Kind: schema.FactNodeReady, Node: nodeOf(m), Group: poolOf(m)}, result(m, schema.OutcomeSucceeded, ""))
}

// instance ties the node to the other names by which it may be removed.
func instance(m rule.Match) []schema.Fact {
	id := m.Text("provider-id", "instance", "id")
	var facts []schema.Fact
	for _, key := range []string{id[strings.LastIndexByte(id, '/')+1:], claimOf(m)} {
		if key != "" && nodeOf(m) != "" {
			facts = append(facts, schema.Fact{Kind: schema.FactInstance, Key: key, Node: nodeOf(m), Group: poolOf(m)})
		}
	}
	return facts
}

func notLaunched(m rule.Match) []schema.Fact {
	return []schema.Fact{result(m, schema.OutcomeFailed, m.Text("error"))}
}

func launchError(m rule.Match) []schema.Fact {
	if claimOf(m) == "" || !strings.HasPrefix(m.Text("error"), "launching ") {
		return nil
	}
	return notLaunched(m)
}

func notRegistered(m rule.Match) []schema.Fact {
	why := cmp.Or(strings.TrimSuffix(m.Text("reason"), "_timeout"), "registration")
	return []schema.Fact{result(m, schema.OutcomeFailed, "timed out waiting for the node's "+why)}
}

func result(m rule.Match, outcome schema.Outcome, why string) schema.Fact {
	return schema.Fact{Kind: schema.FactScaleUpResult, Actor: schema.ActorKarpenter, Group: poolOf(m), Key: claimOf(m), Outcome: outcome, Reason: why}
}
