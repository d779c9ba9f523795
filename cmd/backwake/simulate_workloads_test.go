package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"backwake/correlate/hpa"
	"backwake/correlate/scaledown"
	"backwake/internal/storetest"
)

const policiesExample = "../../examples/hpa-policies.yaml"

// simulated runs a simulation and decodes the details of its one incident.
func simulated[T any](t *testing.T, args ...string) T {
	t.Helper()
	got := backwake(t, "", append([]string{"simulate", "--format", "json"}, args...)...)
	var report struct{ Incidents []struct{ Details T } }
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil || len(report.Incidents) != 1 {
		t.Fatalf("%v: %v in %+v", args, err, got)
	}
	return report.Incidents[0].Details
}

func TestSimulateHPA(t *testing.T) {
	check := func(from, want, steps string, hold hpa.Hold) {
		t.Helper()
		details := simulated[hpa.Details](t, "hpa", policiesExample, "--from", from, "--want", want)
		var got []string
		for _, step := range details.Steps {
			got = append(got, fmt.Sprintf("%d%v", step.ToSize, step.LimitedBy))
		}
		if strings.Join(got, " ") != steps || *details.HoldingReason != hold {
			t.Errorf("from %s to %s: got %s, held by %s", from, want, got, *details.HoldingReason)
		}
	}
	check("80", "10", "72[Percent] 64[Percent] 57[Percent] 51[Percent] 45[Percent] 40[Percent] 36[Percent Pods] 32[Percent Pods] 28[Percent Pods] "+
		"24[Pods] 20[Pods] 16[Pods] 12[Pods] 10[]", hpa.HoldOnTarget)
	check("1", "500", "5[Pods] 10[Percent] 20[Percent] 40[Percent] 80[Percent] 100[max]", hpa.HoldMax)
	check("120", "100", "100[max]", hpa.HoldOnTarget)
	check("0", "5", "", hpa.HoldZeroReplicas)
}

func TestSimulateScaleDownPredictsTheRecording(t *testing.T) {
	recording := storetest.Recording(t, "replicaset-scale-down")
	check := func(listing, workload, to, at string, want ...string) {
		t.Helper()
		details := simulated[scaledown.Details](t, "scale-down", filepath.Join(recording, "cases", listing), "--workload", workload, "--to", to, "--at", at)
		var got []string
		for _, victim := range details.Victims {
			got = append(got, victim.Name[len(victim.Name)-5:]+" "+string(victim.Rule))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", listing, got, want)
		}
	}
	check("06-doubled-up-both/pods-before.json", "demo/doubled-up-both", "2", "2027-01-02T18:12:33Z", "26ltt colocation", "xjszb colocation")
	check("11-same-bucket/pods-before.json", "same-bucket", "4", "2027-01-02T18:12:59Z", "4gf5t uid", "bcs42 uid", "l4jf8 uid")
	check("13-mixed/pods-before.json", "demo/mixed", "4", "2027-01-02T18:13:10Z", "wq2qw phase", "2chk2 not-ready", "k8sz7 deletion-cost", "xkhgb ready-age")
	check("13-mixed/pods-before-wide.txt", "demo/mixed", "4", "2027-01-02T18:13:10Z", "wq2qw phase", "2chk2 not-ready")
	check("14-seed-rc/pods-before.json", "demo/seed-rc", "2", "2027-01-02T18:13:14Z", "hswtz ready-age", "khs66 ready-age", "mstsn ready-age")
}

func TestATableDoesNotHideAManifest(t *testing.T) {
	pods := filepath.Join(storetest.Recording(t, "replicaset-scale-down"), "cases/04-deletion-cost/pods-before")
	details := simulated[scaledown.Details](t, "scale-down", pods+".json", pods+"-wide.txt", "--workload", "demo/deletion-cost", "--to", "2")
	if len(details.Victims) != 1 || details.Victims[0].Rule != scaledown.RuleDeletionCost {
		t.Errorf("got %+v", details.Victims)
	}
}

func TestSimulationsAndWhyNameTheMistake(t *testing.T) {
	pods := filepath.Join(storetest.Recording(t, "replicaset-scale-down"), "cases/02-pending/pods-before.json")
	noPeriod := "kind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec: {maxReplicas: 9, behavior: {scaleDown: {policies: [{type: Pods, value: 1}]}}}\n"
	check := func(status int, want, stdin string, args ...string) {
		t.Helper()
		if got := backwake(t, stdin, args...); got.status != status || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%v: got %+v, want %q", args, got, want)
		}
	}
	check(exitUsage, "--from 80 --want 10", "", "simulate", "hpa", policiesExample, "--from", "3")
	check(exitUsage, "between 0 and 100000", "", "simulate", "hpa", policiesExample, "--from", "3", "--want", "9000000000")
	check(exitFailed, "no such HorizontalPodAutoscaler", "", "simulate", "hpa", pods, "--from", "3", "--want", "1")
	check(exitFailed, "periodSeconds of 1 to 1800", noPeriod, "simulate", "hpa", "-", "--from", "3", "--want", "1")
	check(exitFailed, "it has pods of demo/pending", "", "simulate", "scale-down", pods, "--workload", "demo/web", "--to", "1")
	check(exitFailed, "give --to below 3", "", "simulate", "scale-down", pods, "--workload", "demo/pending", "--to", "3")
	check(exitUsage, "is not KIND/NAME", "", "why", "web")
	check(exitUsage, `no story for the kind "secret"`, "", "why", "secret/web")
}
