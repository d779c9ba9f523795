package karpenter

import (
	"testing"

	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestMessages(t *testing.T) {
	const (
		deleted  = ` detail={"stage":"decided"}`
		replaced = ` detail={"stage":"decided","replaced":true}`
	)
	ruletest.CheckMessages(t, Rules(), map[string]string{
		"Consolidating via Replace, terminating 1 nodes a/t3.large and replacing with a node from types t3.small": "node-removal node=a actor=karpenter reason=consolidation" + replaced,
		"deprovisioning via emptiness delete, terminating 2 nodes a/t3.large/spot, b/t3.large/spot": "node-removal node=a actor=karpenter reason=empty" + deleted +
			"\nnode-removal node=b actor=karpenter reason=empty" + deleted,
		`"disrupting nodeclaim(s) via replace, terminating 1 nodes (3 pods) a/t3.large/spot and replacing with spot node from types t3.small" reason="drifted"`:                            "node-removal node=a actor=karpenter reason=drift" + replaced,
		`"disrupting node(s)" command="Empty/1: delete: nodepools=[web]: [a] (savings: $0.10)" decision="delete" disrupted-nodes=[{"Node":{"name":"a"},"NodeClaim":{"name":"web-x7k2p"}}]`: "node-removal node=a group=web actor=karpenter reason=empty key=web-x7k2p" + deleted,
		`"disrupting node(s)" reason="empty" disrupted-nodes=[{"Node":{"na`:                                                                                                                "",

		`"found provisionable pod(s)" pods=3`:                                                        "",
		`"found provisionable pod(s)" Pods="a/b, a/c and 3 other(s)"`:                                "pod-pending object=a/b actor=karpenter\npod-pending object=a/c actor=karpenter",
		`"created machine" logger="controller.deprovisioning" provisioner="web" machine="web-x7k2p"`: "scale-up group=web actor=karpenter reason=replacement key=web-x7k2p" + deleted,
		`"Reconciler error" NodeClaim="web-x7k2p" error="launching nodeclaim, quota"`:                "scale-up-result group=web actor=karpenter reason=launching nodeclaim, quota outcome=failed key=web-x7k2p",
		`"Reconciler error" controller="ingress" error="launching nothing"`:                          "",
	})
}

func TestLinesThatOnlyLookLikeOthers(t *testing.T) {
	ruletest.CheckMessages(t, Rules(), map[string]string{
		`deprovisioning via "consolidation", determining candidates, pod "shop/web-0" not found`:    "",
		`"initiating delete from interruption message" messageKind="instance_stopped" Node="a"`:     `node-removal node=a actor=karpenter detail={"stage":"decided"}`,
		`"initiating delete from interruption message" messageKind="SpotInterruptionKind" node="a"`: `node-removal node=a actor=karpenter reason=interruption detail={"stage":"decided"}`,
		"disrupting via consolidation delete, terminating 1 nodes (0 pods) a/t3.large/spot":         `node-removal node=a actor=karpenter reason=empty detail={"stage":"decided"}`,
		"launching machine, creating instance, with fleet error(s), VcpuLimitExceeded":              "scale-up-result actor=karpenter reason=creating instance, with fleet error(s), VcpuLimitExceeded outcome=failed",
	})
}

func TestEvents(t *testing.T) {
	pod, node := schema.Ref{Kind: "Pod", Namespace: "shop", Name: "web-0"}, schema.Ref{Kind: "Node", Name: "n"}
	ruletest.CheckEvents(t, Rules(), []ruletest.EventCase{
		{Object: pod, Reason: "Nominated", Message: "Pod should schedule on: node/n"},
		{Object: pod, Reason: "Nominated", Message: "Pod should schedule on: nodeclaim/web-x7k2p, node/n"},
		{Object: pod, Reason: "Evicted", Message: "The node was low on resource: memory."},
		{Object: pod, Reason: "Evicted", Message: "Evicted pod", Want: "eviction object=shop/web-0 actor=karpenter outcome=succeeded"},
		{Object: node, Reason: "DisruptionBlocked", Message: "Cannot disrupt Node: state node isn't initialized"},
		{Object: node, Reason: "DisruptionBlocked", Message: `Cannot disrupt Node: pod "shop/db-0" has "karpenter.sh/do-not-disrupt" annotation`,
			Want: "removal-blocked object=shop/db-0 node=n actor=karpenter reason=do not disrupt"},
		{Object: node, Reason: "DisruptionBlocked", Message: `Pdb "shop/db" prevents pod evictions`, Want: "removal-blocked node=n actor=karpenter reason=disruption budget"},
	})
}

func FuzzCommand(f *testing.F) {
	f.Add("replace, terminating 1 nodes (33 pods) a/t3.xlarge/on-demand and replacing with 0 spot and 4 on-demand, from types t3.xlarge")
	f.Add("delete, terminating 1 nodes /t3.xlarge")
	f.Fuzz(func(t *testing.T, command string) {
		for _, fact := range commandFacts(command, schema.RemovalDrift) {
			if fact.Node == "" {
				t.Errorf("%q removes a node without a name", command)
			}
		}
	})
}
