package autoscaler

import (
	"fmt"
	"strings"
	"testing"

	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestMessages(t *testing.T) {
	const (
		planned = ` detail={"stage":"planned"}`
		decided = ` detail={"stage":"decided"}`
		by      = " actor=cluster-autoscaler"
	)
	ruletest.CheckMessages(t, Rules(), map[string]string{
		"Final scale-up plan: [{a 1->2 (max: 5)} {MachineDeployment/ns/b 0->1 (max: 5)}]": "scale-up group=a" + by + " from=1 to=2 max=5" + planned +
			"\nscale-up group=MachineDeployment/ns/b" + by + " from=0 to=1 max=5" + planned,
		"Final scale-up plan: [{12 1->2 (max: 5)} {b 0->":                                                           "scale-up group=12" + by + " from=1 to=2 max=5" + planned,
		"ScaleUpToNodeGroupMinSize: final scale-up plan: [{a 1->3 (max: 5)}]":                                       "scale-up group=a" + by + " reason=min-size from=1 to=3 max=5" + planned,
		`"Executing final scale-up plan" scaleUpInfos=["{a 1->2 (max: 5)}"]`:                                        "scale-up group=a" + by + " from=1 to=2 max=5" + planned,
		`"Scale-up: setting group size" nodeGroupId="a" size=2`:                                                     "scale-up group=a" + by + " to=2" + decided,
		"Setting asg a size to 2":                                                                                   "",
		"Disabling scale-up for node group a until 2020-06-16; errorCode=quota":                                     "scale-up-result group=a" + by + " reason=errorCode=quota outcome=failed",
		"Pod web-0 will be scheduled after low prioity pods are preempted on n.ec2.internal. Ignoring in scale up.": "pod-nominated object=web-0 node=n.ec2.internal",

		`Scale-down: removing empty node "n"`: "node-removal node=n" + by + " reason=empty" + decided,
		"Scale-down: removing empty node n":   "node-removal node=n" + by + " reason=empty" + decided,
		"Scale-down: removing node n, utilization: 0.19, pods to reschedule: %!(EXTRA string=git/app)": "node-removal node=n" + by + " reason=drain names=git/app" + decided,
		`"Scale-down: removing node" node="n" podsToReschedule=["a","b"]`:                              "node-removal node=n" + by + " reason=drain names=a,b" + decided,
		"Successfully added DeletionCandidateOfClusterAutoscaler on node n":                            "",
		"Successfully added toBeDeletedTaint on node n":                                                "node-removal node=n" + by + planned,

		"Node n cannot be removed: pod annotated as not safe to evict present: db-0":               "removal-blocked object=db-0 node=n" + by + " reason=not safe to evict",
		"node n cannot be removed: no enough pod disruption budget to move shop/db-0":              "removal-blocked object=shop/db-0 node=n" + by + " reason=disruption budget",
		"Node n cannot be removed: job for batch/report is not available: err: not found":          "removal-blocked object=batch/report node=n" + by + " reason=controller not found",
		"Node n cannot be removed: waiting for something new":                                      "removal-blocked node=n" + by + " reason=waiting for something new",
		"Fast evaluation: node n is not suitable for removal: failed to find place for shop/web-0": "removal-blocked object=shop/web-0 node=n" + by + " reason=no place for pods",

		"Creating new static autoscaler with opts: {{0.4 0.5 30s 20m0s 15m0s false} 0}": "flag reason=0.4 key=scale-down-utilization-threshold\n" +
			"flag reason=30s key=scale-down-unneeded-time\nflag reason=20m0s key=scale-down-unready-time\nflag reason=15m0s key=max-node-provision-time",
	})
}

func TestEvents(t *testing.T) {
	pod, node := schema.Ref{Kind: "Pod", Namespace: "shop", Name: "web-0"}, schema.Ref{Kind: "Node", Name: "n"}
	ruletest.CheckEvents(t, Rules(), []ruletest.EventCase{
		{Reason: "ScaledUpGroup", Message: "Scale-up: group a size set to 2 instead of 1 (max: 5)",
			Want: `scale-up group=a actor=cluster-autoscaler from=1 to=2 max=5 detail={"stage":"accepted"}`},
		{Object: pod, Reason: "NotTriggerScaleUp", Message: "pod didn't trigger scale-up: 1 max node group size reached"},
		{Object: pod, Reason: "NotTriggerScaleUp", Message: "pod didn't trigger scale-up (it wouldn't fit if a new node is added): 1 in backoff after failed scale-up",
			Want: "scale-up-backoff object=shop/web-0 actor=cluster-autoscaler"},
		{Object: pod, Reason: "ScaleDownFailed", Message: "failed to delete pod for ScaleDown",
			Want: "eviction object=shop/web-0 actor=cluster-autoscaler outcome=failed"},
		{Object: node, Reason: "ScaleDownFailed", Message: "failed to drain the node, aborting ScaleDown",
			Want: `node-removal node=n actor=cluster-autoscaler outcome=failed detail={"stage":"ended"}`},
	})
}

func TestEveryLoopTellsOfTheSameUnneededNode(t *testing.T) {
	index := rule.NewIndex(Rules())
	for _, duration := range []string{"0s", "5m49.463273083s"} {
		var match rule.Match
		fact := index.Message("n is unneeded since 2019-05-31 00:02:23.320651733 +0000 UTC m=+7.1 duration "+duration, &match).Facts(match)[0]
		if got, want := fmt.Sprint(fact.Time.UTC(), " | ", fact.Text),
			"2019-05-31 00:02:23.320651733 +0000 UTC | n is unneeded since 2019-05-31 00:02:23.320651733 +0000 UTC"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBothFormsOfTheStatusAgree(t *testing.T) {
	const want = `group-status group=a actor=cluster-autoscaler to=7 max=70 detail={"health":"Healthy","ready":5,"registered":6,"min_size":0,"scale_up":"Backoff"}
scale-up-backoff group=a actor=cluster-autoscaler`
	for _, text := range []string{`Cluster-autoscaler status at 2025-03-14 10:00:00.5 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=10 unready=0 registered=10)
  ScaleUp:     InProgress (ready=10 registered=10)
NodeGroups:
  Name:        a
  Health:      Healthy (ready=5 unready=1 (resourceUnready=0) registered=6 longUnregistered=0 cloudProviderTarget=7 (minSize=0, maxSize=70))
  ScaleUp:     Backoff (ready=5 cloudProviderTarget=7)
`, `time: 2025-03-14 10:00:00.5 +0000 UTC
autoscalerStatus: Running
nodeGroups:
- name: a
  health: {status: Healthy, nodeCounts: {registered: {total: 6, ready: 5}}, cloudProviderTarget: 7, minSize: 0, maxSize: 70}
  scaleUp: {status: Backoff}
`} {
		facts := parseStatus(text).facts()
		if got := ruletest.Render(facts); got != want || facts[0].Time.UnixMilli() != 1741946400500 {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}

// A plan that is read and written again reads the same.
func FuzzPlan(f *testing.F) {
	f.Add("[{workers 6->7 (max: 30)}]")
	f.Add("[{ibm://acc///c/g 1->2 (max: 8)} {https://x/instanceGroups/g 0->1 (max: 999999999)}]")
	f.Add("[{{a} 01->2 (max: 5)} {b 0->")
	write := func(steps []step) string {
		items := make([]string, len(steps))
		for i, s := range steps {
			items[i] = fmt.Sprintf("{%s %d->%d (max: %d)}", s.Group, *s.From, *s.To, *s.Max)
		}
		return "[" + strings.Join(items, " ") + "]"
	}
	f.Fuzz(func(t *testing.T, text string) {
		written := write(parsePlan(text))
		if again := write(parsePlan(written)); again != written {
			t.Errorf("%q reads as %q, and that as %q", text, written, again)
		}
		parseStatus(textHeading + text).facts()
	})
}
