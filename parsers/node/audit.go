package node

import (
	"strings"

	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
)

func requests() []rule.Request {
	return []rule.Request{
		{Resource: "pods/eviction", Verbs: []string{"create"}, Facts: eviction},
		{Resource: "nodes", Verbs: []string{"create"}, Facts: ifAccepted(created)},
		{Resource: "nodes", Verbs: []string{"update", "patch"}, Facts: ifAccepted(tainted)},
		{Resource: "nodes", Verbs: []string{"delete"}, Facts: ifAccepted(deleted)},
		{Resource: "nodes/status", Verbs: []string{"update", "patch"}, Facts: ifAccepted(statusWritten)},
	}
}

func ifAccepted(facts func(rule.Call) []schema.Fact) func(rule.Call) []schema.Fact {
	return func(call rule.Call) []schema.Fact {
		if call.Outcome != schema.OutcomeSucceeded {
			return nil
		}
		return facts(call)
	}
}

// actorOf knows a controller by its binary or its account, since either may be renamed.
func actorOf(call rule.Call) string {
	binary, _, _ := strings.Cut(call.UserAgent, "/")
	var account string
	if strings.HasPrefix(call.User, "system:") || !strings.Contains(call.User, "@") {
		account = call.User[strings.LastIndexByte(call.User, ':')+1:]
	}
	for _, actor := range []string{schema.ActorDescheduler, schema.ActorAutoscaler, schema.ActorKarpenter} {
		if strings.Contains(binary, actor) || strings.Contains(account, actor) {
			return actor
		}
	}
	return call.User
}

func eviction(call rule.Call) []schema.Fact {
	fact := schema.Fact{Kind: schema.FactEviction, Object: call.Object, Actor: actorOf(call), Outcome: call.Outcome}
	if call.UserPod != "" {
		fact.Related = schema.ParseRef("Pod", call.UserPod)
		if account, ok := strings.CutPrefix(call.User, "system:serviceaccount:"); ok {
			fact.Related.Namespace, _, _ = strings.Cut(account, ":")
		}
	}
	// From 0.34 the descheduler signs its evictions: "triggered by profile/strategy: reason".
	annotations := call.Request.Get("metadata", "annotations")
	if jsonval.Peek(annotations, "requested-by") == "sigs.k8s.io/descheduler" {
		trigger, _, _ := strings.Cut(jsonval.String(annotations, "reason"), ":")
		fact.Actor, fact.Reason = schema.ActorDescheduler, trigger[strings.LastIndexByte(trigger, '/')+1:]
	}
	return []schema.Fact{fact}
}

func created(call rule.Call) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactNodeAdded, Node: call.Object.Name, Group: poolOf(call.Request)}}
}

func tainted(call rule.Call) []schema.Fact {
	if actorOf(call) != schema.ActorAutoscaler {
		return nil
	}
	return markedForRemoval(call.Object.Name, call.Request)
}

func deleted(call rule.Call) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactNodeGone, Node: call.Object.Name, Group: poolOf(call.Response()), Actor: actorOf(call)}}
}

func statusWritten(call rule.Call) []schema.Fact {
	return readySince(call.Object.Name, call.Request)
}
