package karpenter

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
)

func disruptionMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Consolidating via {command...}", Facts: consolidating,
			Sample: "Consolidating via Delete, terminating 1 nodes ip-10-9-34-1.ec2.internal/t3.xlarge"},
		{Pattern: "deprovisioning via {method} {command...}", Facts: commanded,
			Sample: "deprovisioning via consolidation delete, terminating 1 machines ip-10-9-34-1.ec2.internal/t3.xlarge/on-demand"},
		{Pattern: "disrupting via {method} {command...}", Facts: commanded,
			Sample: "disrupting via drift replace, terminating 1 nodes (33 pods) ip-10-9-157-1.ec2.internal/t3.xlarge/on-demand and replacing with 0 spot and 4 on-demand, from types t3.xlarge"},
		{Pattern: "disrupting nodeclaim(s) via {command...}", Facts: commanded,
			Sample: `"disrupting nodeclaim(s) via delete, terminating 1 nodes (0 pods) ip-10-9-34-1.ec2.internal/t3.xlarge/spot" reason="empty"`},
		{Pattern: "disrupting node(s)", Facts: disrupting,
			Sample: `"disrupting node(s)" reason="underutilized" decision="replace" disrupted-nodes=[{"Node":{"name":"ip-10-9-39-1.ec2.internal"},"NodeClaim":{"name":"default-g8lmr"}}]`},
		{Pattern: "triggering termination for expired node{after...}", Facts: removing(schema.RemovalExpiration, schema.StageDecided),
			Sample: `"triggering termination for expired node after TTL" node="ip-10-9-34-1.ec2.internal" ttl="720h0m0s"`},
		{Pattern: "Triggering termination for expired node{after...}", Facts: removing(schema.RemovalExpiration, schema.StageDecided),
			Sample: `"Triggering termination for expired node after 720h0m0s (+1s)" node="ip-10-9-34-1.ec2.internal"`},
		{Pattern: "Triggering termination after {ttl} for empty node", Facts: removing(schema.RemovalEmpty, schema.StageDecided),
			Sample: `"Triggering termination after 30s for empty node" node="ip-10-9-34-1.ec2.internal"`},
		{Pattern: "deleting expired nodeclaim", Facts: removing(schema.RemovalExpiration, schema.StageDecided),
			Sample: `"deleting expired nodeclaim" NodeClaim="default-g8lmr"`},
		{Pattern: "initiating delete from interruption message", Facts: interruption,
			Sample: `"initiating delete from interruption message" messageKind="spot_interrupted" NodeClaim="default-g8lmr" Node="ip-10-9-39-1.ec2.internal"`},
		{Pattern: "Cordoned node", Facts: removing("", schema.StageAccepted), Sample: `"Cordoned node" node="ip-10-9-34-1.ec2.internal"`},
		{Pattern: "cordoned node", Facts: removing("", schema.StageAccepted), Sample: `"cordoned node" node="ip-10-9-34-1.ec2.internal"`},
		{Pattern: "tainted node", Facts: removing("", schema.StageAccepted),
			Sample: `"tainted node" Node="ip-10-9-34-1.ec2.internal" taint.Key="karpenter.sh/disrupted"`},
		{Pattern: "Deleted node", Facts: deleted, Sample: `"Deleted node" node="ip-10-9-34-1.ec2.internal"`},
		{Pattern: "deleted node", Facts: deleted, Sample: `"deleted node" Node="ip-10-9-8-3.ec2.internal" NodeClaim="default-lfgw8"`},
		{Pattern: "deleted nodeclaim", Facts: instance,
			Sample: `"deleted nodeclaim" NodeClaim="default-lfgw8" Node="ip-10-9-8-3.ec2.internal" provider-id="aws:///us-east-1a/i-00000000000000003"`},
		{Pattern: "deleted machine", Facts: instance,
			Sample: `"deleted machine" machine="default-lfgw8" node="ip-10-9-8-3.ec2.internal" provisioner="default"`},
	}
}

func disruptionEvents() []rule.Event {
	return []rule.Event{
		{Reason: "DisruptionTerminating", Pattern: "Disrupting Node: {method...}", Facts: terminating,
			Sample: "Disrupting Node: Underutilized/Replace"},
		{Reason: "DeprovisioningTerminating", Pattern: "Deprovisioning Node: {method...}", Facts: terminating,
			Sample: "Deprovisioning Node: Consolidation/Delete"},
		{Reason: "DeprovisioningTerminating", Pattern: "Deprovisioning node via {method...}", Facts: terminating,
			Sample: "Deprovisioning node via delete, terminating 1 nodes ip-10-9-34-1.ec2.internal/t3.xlarge/on-demand"},
		{Reason: "SpotInterrupted", Pattern: "Spot interruption warning was triggered{rest...}", Facts: interrupted,
			Sample: "Spot interruption warning was triggered"},
		{Reason: "Evicted", Pattern: "Evicted pod{why...}", Facts: evicted,
			Sample: "Evicted pod: Underutilized"},
		{Reason: "DisruptionBlocked", Pattern: "{why...}", Facts: blocked,
			Sample: `Cannot disrupt Node: pod "shop/db-0" has "karpenter.sh/do-not-disrupt" annotation`},
	}
}

// modeOf reads a method or reason, however a release spells it.
func modeOf(method string) schema.RemovalMode {
	switch word, _, _ := strings.Cut(strings.ToLower(method), "/"); word {
	case "empty", "emptiness":
		return schema.RemovalEmpty
	case "consolidation", "underutilized":
		return schema.RemovalConsolidation
	case "drift", "drifted":
		return schema.RemovalDrift
	case "expiration", "expired":
		return schema.RemovalExpiration
	}
	return ""
}

func consolidating(m rule.Match) []schema.Fact {
	return commandFacts(m.Text("command"), schema.RemovalConsolidation)
}

func commanded(m rule.Match) []schema.Fact {
	return commandFacts(m.Text("command"), modeOf(m.Text("method", "reason")))
}

// commandFacts reads "replace, terminating 1 nodes name/type/capacity and replacing with …".
// The errors of a method start with the same words as its commands.
func commandFacts(command string, mode schema.RemovalMode) []schema.Fact {
	decision, candidates, _ := strings.Cut(command, ", terminating ")
	replaced := strings.EqualFold(decision, "replace")
	if !replaced && !strings.EqualFold(decision, "delete") {
		return nil
	}
	candidates, _, _ = strings.Cut(candidates, " and replacing with ")
	// Before 1.0 consolidation takes the empty nodes too.
	if mode == schema.RemovalConsolidation && strings.Contains(candidates, " (0 pods) ") {
		mode = schema.RemovalEmpty
	}
	telling := schema.Telling{Stage: schema.StageDecided, Replaced: replaced}
	var facts []schema.Fact
	for word := range strings.FieldsSeq(candidates) {
		if node, _, ok := strings.Cut(word, "/"); ok && node != "" {
			facts = append(facts, removal(node, "", mode, telling))
		}
	}
	return facts
}

// disrupting reads 1.3 and later. From 1.9 the reason is only the start of the command.
func disrupting(m rule.Match) []schema.Fact {
	nodes, _ := fastjson.Parse(m.Text("disrupted-nodes")) // A list that was cut off names no node.
	telling := schema.Telling{Stage: schema.StageDecided, Replaced: m.Text("decision") == "replace"}
	var facts []schema.Fact
	for _, node := range nodes.GetArray() {
		facts = append(facts, removal(jsonval.String(node, "Node", "name"), jsonval.String(node, "NodeClaim", "name"),
			modeOf(m.Text("reason", "command")), telling))
	}
	return facts
}

func removing(mode schema.RemovalMode, stage schema.Stage) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		fact := removal(nodeOf(m), claimOf(m), mode, schema.Telling{Stage: stage})
		fact.Group = poolOf(m)
		return []schema.Fact{fact}
	}
}

// interruption reads AWS's notices, which also tell of maintenance and of machines that anyone stopped.
func interruption(m rule.Match) []schema.Fact {
	mode := schema.RemovalInterruption
	if !strings.Contains(strings.ToLower(m.Text("messageKind")), "spot") {
		mode = ""
	}
	return removing(mode, schema.StageDecided)(m)
}

func deleted(m rule.Match) []schema.Fact {
	facts := removing("", schema.StageEnded)(m)
	facts[0].Outcome = schema.OutcomeSucceeded
	return append(append(facts, instance(m)...), schema.Fact{Kind: schema.FactNodeGone, Actor: schema.ActorKarpenter, Node: nodeOf(m)})
}

func terminating(event rule.Occurrence, m rule.Match) []schema.Fact {
	method := m.Text("method")
	telling := schema.Telling{Stage: schema.StageAccepted, Replaced: strings.Contains(strings.ToLower(method), "replace")}
	return []schema.Fact{removal(event.Object.Name, "", modeOf(method), telling)}
}

// interrupted passes over the copy of the Event that the claim gets.
func interrupted(event rule.Occurrence, _ rule.Match) []schema.Fact {
	if event.Object.Kind != "Node" {
		return nil
	}
	return []schema.Fact{removal(event.Object.Name, "", schema.RemovalInterruption, schema.Telling{Stage: schema.StageAnnounced})}
}

func removal(node, claim string, mode schema.RemovalMode, telling schema.Telling) schema.Fact {
	return schema.Fact{
		Kind: schema.FactNodeRemoval, Actor: schema.ActorKarpenter,
		Node: node, Key: claim, Group: poolOfClaim(claim), Reason: string(mode), Detail: schema.EncodeDetail(telling),
	}
}

func evicted(event rule.Occurrence, _ rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactEviction, Actor: schema.ActorKarpenter, Object: event.Object, Outcome: schema.OutcomeSucceeded}}
}

// blockingPod finds `pod "ns/name"`, or the `(Pod=ns/name)` of later releases.
var blockingPod = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[Pp]od "([^"]+)"|\bPod=([^\s,)]+)`) })

// blocked keeps the reasons that last. The others say that a node is new or busy.
func blocked(event rule.Occurrence, m rule.Match) []schema.Fact {
	why := m.Text("why")
	fact := schema.Fact{Kind: schema.FactRemovalBlocked, Actor: schema.ActorKarpenter, Node: event.Object.Name}
	if pod := blockingPod().FindStringSubmatch(why); pod != nil {
		fact.Object = schema.ParseRef("Pod", cmp.Or(pod[1], pod[2]))
	}
	annotated := strings.Contains(why, "karpenter.sh/do-not-")
	switch {
	case event.Object.Kind != "Node":
		return nil
	case annotated && fact.Object.Name != "":
		fact.Reason = string(schema.BlockerDoNotDisrupt)
	case annotated:
		fact.Reason = string(schema.BlockerDisabled)
	case strings.Contains(strings.ToLower(why), "pdb"):
		fact.Reason = string(schema.BlockerBudget)
	default:
		return nil
	}
	return []schema.Fact{fact}
}
