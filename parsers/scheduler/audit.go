package scheduler

import (
	"strings"

	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
)

func requests() []rule.Request {
	return []rule.Request{
		{Resource: "pods/binding", Verbs: []string{"create"}, Facts: binding},
		{Resource: "pods/status", Verbs: []string{"patch", "update"}, Facts: statusWrite},
		{Resource: "pods", Verbs: []string{"delete"}, Facts: deletion},
	}
}

func binding(call rule.Call) []schema.Fact {
	if call.Outcome != schema.OutcomeSucceeded {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactPodScheduled, Object: call.Object, Node: jsonval.String(call.Request, "target", "name")}}
}

// deletion reads a preemption: the scheduler deletes pods for no other reason.
func deletion(call rule.Call) []schema.Fact {
	if call.Outcome != schema.OutcomeSucceeded || !byScheduler(call) {
		return nil
	}
	return []schema.Fact{victim(call)}
}

func statusWrite(call rule.Call) []schema.Fact {
	// The kubelet writes back the conditions that the scheduler set.
	if call.Outcome != schema.OutcomeSucceeded || strings.HasPrefix(call.User, "system:node:") {
		return nil
	}
	var facts []schema.Fact
	for _, condition := range call.Request.GetArray("status", "conditions") {
		switch jsonval.Peek(condition, "reason") {
		case "Unschedulable":
			facts = append(facts, pending(call.Object, jsonval.String(condition, "message")))
		case "PreemptionByScheduler", "PreemptionByKubeScheduler":
			facts = append(facts, victim(call))
		}
	}
	if node := jsonval.String(call.Request, "status", "nominatedNodeName"); node != "" {
		facts = append(facts, schema.Fact{Kind: schema.FactPodNominated, Object: call.Object, Node: node})
	}
	return facts
}

func victim(call rule.Call) schema.Fact {
	return preemption(call.Object, schema.Ref{}, jsonval.String(call.Response(), "spec", "nodeName"))
}

func byScheduler(call rule.Call) bool {
	return call.User == "system:kube-scheduler" || strings.HasPrefix(call.UserAgent, "kube-scheduler/")
}
