package autoscaler

import (
	"strings"

	"backwake/parsers/rule"
	"backwake/schema"
)

func scaleUpMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Pod {pod} is unschedulable", Facts: pending, Sample: "Pod shop/web-6469d967-sdqq6 is unschedulable"},
		{Pattern: "Pod {pod} will be scheduled after low {priority} pods are preempted on {node}. Ignoring in scale up.", Facts: nominated,
			Sample: "Pod report-29981876-54rbn will be scheduled after low priority pods are preempted on workers-pb858. Ignoring in scale up."},
		{Pattern: "Final scale-up plan: {plan...}", Facts: planned(""), Sample: "Final scale-up plan: [{workers 6->7 (max: 30)}]"},
		{Pattern: "Executing final scale-up plan", Facts: planned(""),
			Sample: `"Executing final scale-up plan" scaleUpInfos="[{workers 6->7 (max: 30)}]"`},
		{Pattern: "ScaleUpToNodeGroupMinSize: final scale-up plan: {plan...}", Facts: planned(schema.ScaleUpForMinSize),
			Sample: "ScaleUpToNodeGroupMinSize: final scale-up plan: [{workers 1->3 (max: 30)}]"},
		{Pattern: "Scale-up: setting group {group} size to {to}", Facts: resized(schema.StageDecided),
			Sample: "Scale-up: setting group workers size to 7"},
		{Pattern: "Scale-up: setting group size", Facts: resized(schema.StageDecided),
			Sample: `"Scale-up: setting group size" nodeGroupId="workers" size=7`},
		{Pattern: "Scale up in group {group} finished successfully in {duration}", Facts: grown,
			Sample: "Scale up in group workers finished successfully in 39.33606559s"},
		{Pattern: "Scale-up timed out for node group {group} after {duration}", Facts: timedOut,
			Sample: "Scale-up timed out for node group workers after 15m3.2s"},
		{Pattern: "Scale-up timed out for node{cut...}", Facts: timedOut, Sample: "Scale-up timed out for node"},
		{Pattern: "Disabling scale-up for node group {group} until {until...}; {error...}", Facts: notGrown,
			Sample: "Disabling scale-up for node group workers until 2020-06-16 10:26:02.1 +0000 UTC m=+10813.4; errorClass=Other; errorCode=timeout"},
		{Pattern: "Disabling scale-up for node group {group} until {until...}", Facts: notGrown,
			Sample: "Disabling scale-up for node group workers until 2018-11-23 11:19:33.5 +0000 UTC"},
		{Pattern: "Failed adding {count} nodes ({unseen...}) to group {group} due to {error...}", Facts: notGrown,
			Sample: `Failed adding 1 nodes (1 unseen previously) to group workers due to OutOfResource.QUOTA_EXCEEDED; errorMessages=[]string{"Quota 'CPUS' exceeded."}`},
		{Pattern: "Failed to scale up: {error...}", Facts: notGrown,
			Sample: "Failed to scale up: failed to increase node group size: AccessDenied: not authorized to perform: autoscaling:SetDesiredCapacity"},
		{Pattern: "Failed to update the capacity for vmss {group} with error {error...}", Facts: notGrown,
			Sample: `Failed to update the capacity for vmss aks-workers-12345678-vmss with error Code="ZonalAllocationFailed"`},
		{Pattern: "Instance group {group} cannot provision any more nodes!", Facts: cannotProvision,
			Sample: "Instance group workers cannot provision any more nodes!"},
		{Pattern: "Node group {group} is not ready for scaleup - backoff with status: {error...}", Facts: backoff,
			Sample: "Node group workers is not ready for scaleup - backoff with status: {true {Other timeout Scale-up timed out}}"},
		{Pattern: "Node group {group} is not ready for scaleup - backoff", Facts: backoff,
			Sample: "Node group workers is not ready for scaleup - backoff"},
	}
}

func scaleUpEvents() []rule.Event {
	announced, accepted := rule.ByMessage(resized(schema.StageAnnounced)), rule.ByMessage(resized(schema.StageAccepted))
	return []rule.Event{
		// GKE's build writes "Pod".
		{Reason: "TriggeredScaleUp", Pattern: "{pod} triggered scale-up: {plan...}", Facts: triggered,
			Sample: "pod triggered scale-up: [{workers 10->11 (max: 30)}]"},
		{Reason: "TriggeredScaleUp", Pattern: "pod triggered scale-up, group: {group}, sizes (current/new): {from}/{to}", Facts: triggered,
			Sample: "pod triggered scale-up, group: workers, sizes (current/new): 3/4"},
		{Reason: "NotTriggerScaleUp", Pattern: "{pod} didn't trigger scale-up{reasons...}", Facts: leftWaiting,
			Sample: "pod didn't trigger scale-up: 1 in backoff after failed scale-up"},
		{Reason: "ScaledUpGroup", Pattern: "Scale-up: setting group {group} size to {to} instead of {from} (max: {max})", Facts: announced,
			Sample: "Scale-up: setting group workers size to 11 instead of 10 (max: 30)"},
		{Reason: "ScaledUpGroup", Pattern: "Scale-up: setting group {group} size to {to}", Facts: announced,
			Sample: "Scale-up: setting group workers size to 11"},
		{Reason: "ScaledUpGroup", Pattern: "Scale-up: group {group} size set to {to} instead of {from} (max: {max})", Facts: accepted,
			Sample: "Scale-up: group workers size set to 11 instead of 10 (max: 30)"},
		{Reason: "ScaledUpGroup", Pattern: "Scale-up: group {group} size set to {to}", Facts: accepted,
			Sample: "Scale-up: group workers size set to 11"},
		{Reason: "FailedToScaleUpGroup", Pattern: "Scale-up failed for group {group}: {error...}", Facts: rule.ByMessage(notGrown),
			Sample: "Scale-up failed for group workers: ValidationError: New SetDesiredCapacity value 11 is above max value 10"},
		{Reason: "ScaleUpTimedOut", Pattern: "Nodes added to group {group} failed to register within {duration}", Facts: rule.ByMessage(timedOut),
			Sample: "Nodes added to group workers failed to register within 15m3.2s"},
		{Reason: "ScaleUpFailed", Pattern: "Failed adding {count} nodes to group {group} due to {error...}", Facts: rule.ByMessage(notGrown),
			Sample: "Failed adding 1 nodes to group workers due to OutOfResource.RESOURCE_POOL_EXHAUSTED; source errors: the zone does not have enough resources"},
	}
}

func pending(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactPodPending, Object: m.Ref("Pod", "pod"), Actor: schema.ActorAutoscaler}}
}

func nominated(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactPodNominated, Object: m.Ref("Pod", "pod"), Node: m.Text("node")}}
}

func planned(reason schema.ScaleUpReason) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		facts := scaleUps(m, schema.StagePlanned)
		for i := range facts {
			facts[i].Reason = string(reason)
		}
		return facts
	}
}

func resized(stage schema.Stage) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact { return scaleUps(m, stage) }
}

func triggered(event rule.Occurrence, m rule.Match) []schema.Fact {
	facts := scaleUps(m, schema.StageCredited)
	if pod := event.Object.Key(); pod != "" {
		for i := range facts {
			facts[i].Names = []string{pod}
		}
	}
	return facts
}

// scaleUps gives a fact for the message's group, or for each group of its plan.
func scaleUps(m rule.Match, stage schema.Stage) []schema.Fact {
	steps := []step{{Group: m.Text("group", "nodeGroupId"), From: m.Int("from"), To: m.Int("to", "size"), Max: m.Int("max")}}
	if steps[0].Group == "" {
		steps = parsePlan(m.Text("plan", "scaleUpInfos"))
	}
	var facts []schema.Fact
	for _, step := range steps {
		facts = append(facts, schema.Fact{
			Kind: schema.FactScaleUp, Actor: schema.ActorAutoscaler, Detail: stage.Detail(),
			Group: step.Group, From: step.From, To: step.To, Max: step.Max,
		})
	}
	return facts
}

func grown(m rule.Match) []schema.Fact {
	return result(m, schema.OutcomeSucceeded, "")
}

func notGrown(m rule.Match) []schema.Fact {
	return result(m, schema.OutcomeFailed, m.Text("error"))
}

func timedOut(m rule.Match) []schema.Fact {
	return result(m, schema.OutcomeFailed, "timed out waiting for the nodes to register")
}

func cannotProvision(m rule.Match) []schema.Fact {
	return result(m, schema.OutcomeFailed, "the group cannot provision any more nodes")
}

func result(m rule.Match, outcome schema.Outcome, why string) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactScaleUpResult, Actor: schema.ActorAutoscaler, Group: m.Text("group"), Outcome: outcome, Reason: why}}
}

func backoff(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactScaleUpBackoff, Actor: schema.ActorAutoscaler, Group: m.Text("group"), Reason: m.Text("error")}}
}

func leftWaiting(event rule.Occurrence, m rule.Match) []schema.Fact {
	if !strings.Contains(m.Text("reasons"), "in backoff") {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactScaleUpBackoff, Actor: schema.ActorAutoscaler, Object: event.Object}}
}
