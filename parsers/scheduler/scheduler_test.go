package scheduler

import (
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

var pod = schema.Ref{Namespace: "ops", Name: "pause"}

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestEvents(t *testing.T) {
	ruletest.CheckEvents(t, Rules(), []ruletest.EventCase{
		{Object: pod, Reason: "Preempted", Message: "by shop/web on node n", Want: "preemption object=ops/pause related=shop/web node=n actor=kube-scheduler"},
		{Object: pod, Reason: "Preempted", Message: "Preempted by shop/web on node n", Want: "preemption object=ops/pause related=shop/web node=n actor=kube-scheduler"},
		{Object: pod, Reason: "Preempted", Message: "Preempted by a pod on node n", Want: "preemption object=ops/pause node=n actor=kube-scheduler"},
		{Object: pod, Reason: "Scheduled", Message: "Successfully assigned pause to n", Want: "pod-scheduled object=ops/pause node=n"},
		{Reason: "Scheduled", Message: "Successfully assigned ops/pause to n", Want: "pod-scheduled object=ops/pause node=n"},
	})
}

func TestCalls(t *testing.T) {
	index := rule.NewIndex(Rules())
	check := func(user, verb, subresource, request, want string) {
		t.Helper()
		call := rule.Call{User: user, Verb: verb, Subresource: subresource, Object: pod, Outcome: schema.OutcomeSucceeded, Request: fastjson.MustParse(request)}
		if got := ruletest.Render(index.CallFacts("pods", call)); got != want {
			t.Errorf("%s %s by %s\n got: %s\nwant: %s", verb, request, user, got, want)
		}
	}
	const preempted = `{"status":{"conditions":[{"type":"DisruptionTarget","reason":"PreemptionByScheduler"}]}}`
	check("system:kube-scheduler", "delete", "", `{}`, "preemption object=ops/pause actor=kube-scheduler")
	check("alice", "delete", "", `{}`, "")
	check("system:serviceaccount:batch:volcano", "patch", "status", preempted, "preemption object=ops/pause actor=kube-scheduler")
	check("system:node:n", "patch", "status", preempted, "")
	check("system:kube-scheduler", "create", "binding", `{"target":{"name":"n"}}`, "pod-scheduled object=ops/pause node=n")
	check("system:kube-scheduler", "patch", "status", `{"status":{"conditions":[{"reason":"Unschedulable","message":"full"}],"nominatedNodeName":"n"}}`,
		"pod-pending object=ops/pause actor=kube-scheduler reason=full\npod-nominated object=ops/pause node=n")
}
