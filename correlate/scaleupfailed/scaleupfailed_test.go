package scaleupfailed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"backwake/correlate/scaleupfailed"
	"backwake/internal/storetest"
	"backwake/schema"
)

// The inputs are synthetic.
func line(at, message string) string { return "I0314 " + at + ".100000 1 main.go:1] " + message + "\n" }

func plan(at, group string) string {
	return line(at, "Pod shop/web-0 is unschedulable") + line(at, "Final scale-up plan: [{"+group+" 1->2 (max: 9)}]")
}

func disabled(at, group, code string) string {
	return line(at, "Disabling scale-up for node group "+group+" until 2025-03-14 12:00:00 +0000 UTC; errorClass=Other; errorCode="+code)
}

func podEvent(pod, at, reason, message string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"v1","metadata":{"name":"%s.%s"},"involvedObject":{"kind":"Pod","namespace":"shop","name":%[1]q},`+
		`"reason":%[2]q,"message":%q,"firstTimestamp":"2025-03-14T%[4]sZ","lastTimestamp":"2025-03-14T%[4]sZ"}`+"\n", pod, reason, message, at)
}

func TestCauses(t *testing.T) {
	const stockout = "Node scale up in zones us-central1-a associated with this pod failed: GCE out of resources. Pod is at risk of not being scheduled."
	timeout := plan("10:00:00", "a") + line("10:15:00", "Scale-up timed out for node group a after 15m") + disabled("10:15:00", "a", "timeout")
	refused := func(text string) string {
		return plan("10:00:00", "a") + disabled("10:00:01", "a", "cloudProviderError") + line("10:00:01", "Failed to scale up: "+text)
	}
	cases := map[string]struct{ log, want string }{
		"healthy":      {plan("10:00:00", "a") + line("10:02:00", "Scale up in group a finished successfully in 2m"), ""},
		"timeout":      {timeout, "a timeout proven failures=1 pods=1"},
		"unregistered": {timeout + line("10:15:20", "Removing unregistered node aws:///z/i-1"), "a never-registered likely failures=1 pods=1"},
		"recovered":    {timeout + plan("11:00:00", "a") + line("11:02:00", "Scale up in group a finished successfully in 2m"), "a timeout proven failures=1 pods=1 recovered"},
		"quota":        {refused("Quota 'CPUS' exceeded"), "a quota proven failures=1 pods=1"},
		"permission":   {refused("AccessDenied"), "a permission proven failures=1 pods=1"},
		"throttled":    {refused("RequestLimitExceeded: quota of calls"), "a error proven failures=1 pods=1"},
		"slow API":     {refused("dial tcp: i/o timeout"), "a error proven failures=1 pods=1"},
		"slow call":    {refused("timed out waiting for the condition"), "a error proven failures=1 pods=1"},
		"own quotas":   {refused("failed to check resource quotas: no such node"), "a error proven failures=1 pods=1"},
		"azure": {
			plan("10:00:00", "a") + line("10:00:40", `Failed to update the capacity for vmss a with error Code="ZonalAllocationFailed"`),
			"a capacity proven failures=1 pods=1",
		},
		"gke events": {
			podEvent("web-0", "10:00:00", "TriggeredScaleUp", "Pod triggered scale-up: [{a 1->2 (max: 9)}]") +
				podEvent("web-1", "10:00:00", "TriggeredScaleUp", "Pod triggered scale-up: [{a 1->2 (max: 9)}]") +
				podEvent("db-0", "10:00:20", "TriggeredScaleUp", "Pod triggered scale-up: [{b 1->2 (max: 9)}]") +
				podEvent("web-0", "10:00:40", "FailedScaleUp", stockout) + podEvent("web-1", "10:00:40", "FailedScaleUp", stockout),
			"a capacity proven failures=1 pods=2",
		},
		"given up": {plan("10:00:00", "a") + disabled("10:00:40", "a", "placeholder-cannot-be-fulfilled"), "a capacity suspected failures=1 pods=1"},
		"two groups": {
			timeout + plan("10:15:10", "b") + disabled("10:15:11", "b", "IP_SPACE_EXHAUSTED"),
			"a timeout proven failures=1 pods=1; b ip-space proven failures=1 pods=1",
		},
		"most frequent": {
			disabled("09:00:00", "a", "QUOTA_EXCEEDED") + disabled("09:10:00", "a", "QUOTA_EXCEEDED") + timeout,
			"a quota proven failures=3 pods=1",
		},
		"only backoff": {line("10:00:00", "Node group a is not ready for scaleup - backoff"), "a backoff unknown failures=0 pods=0"},
		"cut line": {
			line("10:00:00", "Scale-up timed out for node") + line("10:01:00", "Node group a is not ready for scaleup - backoff"),
			"a timeout suspected failures=1 pods=0",
		},
		"karpenter": {
			`{"level":"INFO","time":"2025-03-14T10:00:00.100Z","message":"created nodeclaim","NodePool":{"name":"gpu"},"NodeClaim":{"name":"gpu-x7k2p"}}
{"level":"ERROR","time":"2025-03-14T10:00:03.100Z","message":"failed launching nodeclaim","NodeClaim":{"name":"gpu-x7k2p"},"error":"insufficient capacity"}`,
			"gpu capacity proven failures=1 pods=0",
		},
		"gke": {
			`{"decision":{"decideTime":"1741946400","eventId":"e","scaleUp":{"increasedMigs":[{"mig":{"name":"m","nodepool":"p"}}]}}}
{"resultInfo":{"measureTime":"1741946430","results":[{"eventId":"e","errorMsg":{"messageId":"scale.up.error.out.of.resources"}}]}}`,
			"p capacity proven failures=1 pods=0",
		},
	}
	logs := map[string]string{}
	for name, c := range cases {
		logs[name] = c.log
	}
	found := storetest.IncidentsOf(t, schema.ScaleUpFailed, logs)
	for name, c := range cases {
		var got []string
		for _, incident := range found[name] {
			details := incident.Details.(scaleupfailed.Details)
			text := fmt.Sprintf("%s %s %s failures=%d pods=%d", incident.Subject, incident.Cause.Type, incident.Cause.Confidence, len(details.Failures), len(details.Pods))
			if details.RecoveredAt != nil {
				text += " recovered"
			}
			got = append(got, text)
			if len(incident.Chain) == 0 || slices.ContainsFunc(incident.Chain, func(link schema.Link) bool { return len(link.Evidence) == 0 }) {
				t.Errorf("%s: a step has no evidence: %+v", name, incident.Chain)
			}
		}
		if slices.Sort(got); strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFixesUseTheLoggedFlagsAndQuoteNames(t *testing.T) {
	found := storetest.IncidentsOf(t, schema.ScaleUpFailed, map[string]string{
		"c": line("09:00:00", `FLAG: --max-node-provision-time="5m0s"`) + line("09:00:00", `FLAG: --cloud-provider="aws"`) + disabled("10:00:00", "$GROUP", "timeout"),
	})
	fixes := found["c"][0].Fixes
	if got, want := fixes[0].Change+"\n"+fixes[1].Change,
		"aws autoscaling describe-scaling-activities --auto-scaling-group-name '$GROUP'\n--max-node-provision-time=10m   # now 5m0s"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAGroupThatStillWaitsIsMentioned(t *testing.T) {
	report := storetest.Report(t, storetest.Load(t, "../../queries/testdata/autoscaling/status-configmap-text.txt"))
	if checked := strings.Join(report.Checked, " "); len(report.Incidents) > 0 || !strings.Contains(checked, "workers-asg was still waiting at Aug 4 14:43:40, with 6 of 7 nodes") {
		t.Errorf("got %d incidents and the checks %q", len(report.Incidents), checked)
	}
}
