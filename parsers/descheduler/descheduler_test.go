package descheduler

import (
	"testing"

	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestEachReleaseGivesOneEviction(t *testing.T) {
	const evicted = "eviction object=shop/db-1 actor=descheduler"
	ruletest.CheckMessages(t, Rules(), map[string]string{
		`Evicted pod: "db-1" (<nil>)`:                                              "eviction object=db-1 actor=descheduler outcome=succeeded",
		`Evicted pod: "db-1" in namespace "shop"`:                                  evicted + " outcome=succeeded",
		`Evicted pod: "db-1" in namespace "shop" (RemoveDuplicatePods)`:            evicted + " reason=RemoveDuplicates outcome=succeeded",
		`"Evicted pod" pod="shop/db-1" reason=" (PodLifeTime)"`:                    evicted + " reason=PodLifeTime outcome=succeeded",
		`"Evicted pod" pod="shop/db-1" reason="old" strategy="NodeTaint" node="n"`: "eviction object=shop/db-1 node=n actor=descheduler reason=RemovePodsViolatingNodeTaints outcome=succeeded",
		`Evicted pod in dry run mode: "db-1" in namespace "shop"`:                  evicted + " outcome=dry-run",
		`Evicted pod: "db-1"`:                                                      "",
		`"Evicted pods" pod="shop/db-1"`:                                           "",
		`"Total number of pods evicted" evictedPods=2`:                             "",
		`"Number of evicted pods" totalEvicted=0`:                                  "descheduler-run to=0",
	})
}

func TestEvents(t *testing.T) {
	pod := schema.Ref{Namespace: "shop", Name: "db-1"}
	ruletest.CheckEvents(t, Rules(), []ruletest.EventCase{
		{Object: pod, Reason: "Descheduled", Message: "pod evicted by sigs.k8s.io/descheduler",
			Want: "eviction object=shop/db-1 actor=descheduler outcome=succeeded"},
		{Object: pod, Reason: "Descheduled", Message: "pod evicted by sigs.k8s.io/deschedulerRemoveDuplicatePods",
			Want: "eviction object=shop/db-1 actor=descheduler reason=RemoveDuplicates outcome=succeeded"},
		{Object: pod, Reason: "PodLifeTime", Message: "pod evicted from n node by sigs.k8s.io/descheduler",
			Want: "eviction object=shop/db-1 node=n actor=descheduler reason=PodLifeTime outcome=succeeded"},
		{Object: pod, Reason: "EvictionFailed", Message: "pod eviction from n node by sigs.k8s.io/descheduler failed: refused",
			Want: "eviction object=shop/db-1 node=n actor=descheduler outcome=failed"},
	})
}
