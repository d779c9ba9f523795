package node

import (
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestFlags(t *testing.T) {
	ruletest.CheckMessages(t, Rules(), map[string]string{
		`FLAG: --nodes="[1:5:a=b]"`: "flag reason=[1:5:a=b] key=nodes",
		`FLAG: --cluster-name=""`:   "flag key=cluster-name",
	})
}

func TestActors(t *testing.T) {
	for _, c := range []struct{ user, agent, want string }{
		{"system:serviceaccount:kube-system:descheduler-sa", "", schema.ActorDescheduler},
		{"aksService", "cluster-autoscaler/v0.0.0 (linux/amd64) kubernetes/$Format", schema.ActorAutoscaler},
		{"system:serviceaccount:karpenter:drainer", "kubectl/v1.32.2", "system:serviceaccount:karpenter:drainer"},
		{"karpenter-team@example.com", "kubectl/v1.32.2", "karpenter-team@example.com"},
	} {
		if got := actorOf(rule.Call{User: c.user, UserAgent: c.agent}); got != c.want {
			t.Errorf("%s with %q is %s, want %s", c.user, c.agent, got, c.want)
		}
	}
}

func TestASnapshotTellsOfTheNodesPast(t *testing.T) {
	facts := snapshot(schema.Object{Ref: schema.Ref{Name: "n"}}, fastjson.MustParse(`{
		"metadata":{"creationTimestamp":"2025-03-14T10:00:00Z","labels":{"agentpool":"user"}},
		"spec":{"taints":[{"key":"DeletionCandidateOfClusterAutoscaler","value":"1741946500"},{"key":"ToBeDeletedByClusterAutoscaler","value":"1741947000"}]},
		"status":{"conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2025-03-14T10:01:00Z"}]}}`))
	const want = "node-added node=n group=user\nnode-ready node=n\n" + `node-removal node=n group=user actor=cluster-autoscaler detail={"stage":"planned"}`
	if got := ruletest.Render(facts); got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
	for i, minute := range []int{0, 1, 10} {
		if got := facts[i].Time.UTC(); got.Minute() != minute {
			t.Errorf("%s at %v, want minute %d", facts[i].Kind, got, minute)
		}
	}
}
