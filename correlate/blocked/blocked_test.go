package blocked_test

import (
	"fmt"
	"strings"
	"testing"

	"backwake/correlate/blocked"
	"backwake/internal/storetest"
	"backwake/schema"
)

// kept is a synthetic log that gives a reason at each of the minutes after 10:00.
func kept(node, why string, minutes ...int) string {
	var log strings.Builder
	for _, minute := range minutes {
		fmt.Fprintf(&log, "I0314 10:%02d:00.100000 1 cluster.go:1] Node %s %s\n", minute, node, why)
	}
	return log.String()
}

func TestIncidents(t *testing.T) {
	const (
		storage = "cannot be removed: pod with local storage present: cache-6469d967-"
		budget  = "cannot be removed: not enough pod disruption budget to move shop/db-0"
	)
	cases := map[string]struct{ log, want, fix string }{
		"30 minutes": {kept("n", budget, 0, 10, 20, 30), "problem shop/db disruption-budget 30m", "kubectl -n shop get poddisruptionbudgets"},
		"25 minutes": {kept("n", budget, 0, 10, 20, 25), "info shop/db disruption-budget 25m", ""},
		"twice":      {kept("n", budget, 0, 50), "info shop/db disruption-budget 0m", ""},
		"undated":    {"1 cluster.go:88] Node n " + budget + "\n", "info shop/db disruption-budget 0m", ""},
		"needed":     {kept("n", "is not suitable for removal: failed to find place for shop/db-0", 0, 15, 30, 45), "", ""},
		"one workload": {
			kept("a", storage+"sdqq6", 0, 15, 30, 45) + kept("b", storage+"tqfzb", 50, 55),
			"problem cache local-storage 50m", "kubectl -n NAMESPACE patch deployment cache",
		},
		"bare pod": {
			kept("n", "cannot be removed: ops/debug is not replicated", 0, 15, 30),
			"problem ops/debug not-replicated 30m", "kubectl -n ops annotate pod debug --overwrite cluster-autoscaler.kubernetes.io/safe-to-evict=true",
		},
		"flag": {
			`I0314 09:00:00.100000 1 flags.go:1] FLAG: --skip-nodes-with-system-pods="true"` + "\n" + kept("n", "cannot be removed: non-daemonset, non-mirrored, non-pdb-assigned kube-system pod present: dns", 0),
			"info kube-system/dns system-pod 0m", "--skip-nodes-with-system-pods=false   # now true",
		},
		"karpenter": {
			`{"kind":"Event","apiVersion":"v1","metadata":{"name":"e"},"involvedObject":{"kind":"Node","name":"n"},"reason":"DisruptionBlocked","count":9,` +
				`"message":"Pod \"shop/db-0\" has \"karpenter.sh/do-not-disrupt\" annotation","firstTimestamp":"2025-03-14T10:00:00Z","lastTimestamp":"2025-03-14T11:00:00Z"}`,
			"info shop/db do-not-disrupt 60m", "karpenter.sh/do-not-disrupt-",
		},
	}
	logs := map[string]string{}
	for name, c := range cases {
		logs[name] = c.log
	}
	found := storetest.IncidentsOf(t, schema.ScaleDownBlocked, logs)
	for name, c := range cases {
		var got, fixes string
		for _, incident := range found[name] {
			got += fmt.Sprintf("%s %s %s %vm", incident.Severity, incident.Subject, incident.Cause.Type, incident.Details.(blocked.Details).BlockedNodeMinutes)
			fixes += fmt.Sprint(incident.Fixes)
		}
		if got != c.want || !strings.Contains(fixes, c.fix) {
			t.Errorf("%s: got %q with the fixes %s\nwant %q with %q", name, got, fixes, c.want, c.fix)
		}
	}
}

func TestTheChainRunsFromTheResetTimerToTheRemoval(t *testing.T) {
	found := storetest.IncidentsOf(t, schema.ScaleDownBlocked, map[string]string{
		"c": "I0314 09:59:00.100000 1 nodes.go:1] n is unneeded since 2025-03-14 09:55:00.1 +0000 UTC duration 4m\n" +
			kept("n", "cannot be removed: ops/debug is not replicated", 0, 5) +
			"I0314 10:20:00.100000 1 actuator.go:1] Scale-down: removing empty node n\n",
	})
	var got []string
	for _, link := range found["c"][0].Chain {
		got = append(got, link.What+" "+link.Evidence[0].Origin)
	}
	const want = "n was found unneeded input.log:1; ops/debug kept n: not replicated input.log:2; It still did 5m later input.log:3; n was removed input.log:4"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReasonsThatNameNoPodAreCounted(t *testing.T) {
	budget := func(node string) schema.RemovalBlocker {
		return schema.RemovalBlocker{Node: node, Reason: schema.BlockerBudget}
	}
	findings := blocked.Correlate(blocked.History{Blockers: []schema.RemovalBlocker{budget("a"), budget("b"), budget("a")}})
	if len(findings.Incidents) > 0 || !strings.HasSuffix(findings.Checked[0], "disruption budget (2 nodes).") {
		t.Errorf("got %+v", findings)
	}
}
