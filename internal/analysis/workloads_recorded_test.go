package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"backwake/correlate"
	"backwake/correlate/scaledown"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

const argoCD = "system:serviceaccount:argocd:argocd-application-controller"

func causeLines(incidents []schema.Incident, keep func(schema.Incident) bool) []string {
	var lines []string
	for _, incident := range incidents {
		if keep(incident) {
			lines = append(lines, causeLine(incident))
		}
	}
	return lines
}

func TestRecordedHPAsOfTwoReleases(t *testing.T) {
	common := func(stairs string) []string {
		return []string{
			"fight/scaler problem replica-fight " + argoCD + " proven: 2>4[] 2>4[] 2>4[] 2>4[] 2>4[] held:on-target",
			"minfight/scaler problem replica-fight " + argoCD + " proven: 1>3[min] 1>3[min] 1>3[min] 1>3[min] held:min",
			"roll/scaler info metrics cpu proven: 4>8[] 8>2[]+45s held:on-target",
			"ceil/scaler info metrics queue proven: 1>3[Pods]+15s 3>5[Pods] 5>7[Pods] 7>8[max] held:max",
			"off/scaler info metrics queue proven: held:policy",
			"noreq/scaler info metrics cpu proven: held:failed-metrics",
			"sts/scaler info metrics queue proven: 5>2[]+45s held:on-target",
			"range/scaler info metrics queue proven: 2>6[min] 6>4[max] 4>2[min] 2>5[min] held:min",
			"manual/scaler info metrics queue proven: 6>2[] held:on-target",
			"zero/scaler info metrics queue proven: held:zero-replicas",
			"multi/scaler info metrics cpu, memory, queue proven: 2>4[default-rate] 4>6[] held:on-target",
			"stairs/scaler info metrics queue proven: 8>6[stabilization]+" + stairs + " 6>4[stabilization]+46s 4>2[]+46s held:on-target",
			"outage/scaler info metrics queue proven: 2>4[] held:on-target",
		}
	}
	for release, want := range map[string][]string{
		"1.34": append(common("46s"), "budget/scaler info metrics queue proven: 4>6[] 6>5[] 5>8[Percent] 8>12[Percent] held:policy"),
		"1.21": append(common("45s"), "budget/scaler info metrics queue proven: 4>6[] 6>5[] 5>6[Percent] 6>10[Percent] held:policy"),
	} {
		t.Run(release, func(t *testing.T) {
			lines := hpaLines(t, loadRecorded(t, storetest.Recording(t, "workloads-"+release), "input"), queries.Everything)
			wantLines(t, slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "problem conflicting-hpas two/") }), want...)
		})
	}
}

func TestEachSourceAloneFindsTheSameProblems(t *testing.T) {
	for input, fights := range map[string][2]string{
		"input/audit.log":                   {argoCD + " proven", argoCD + " proven"},
		"input/kube-controller-manager.log": {"likely", "likely"},
		"input/events.json":                 {"likely", "likely"},
		"other-forms/hpa-describe.txt":      {"suspected", "likely"},
	} {
		for _, release := range []string{"1.34", "1.21"} {
			t.Run(release+"/"+input, func(t *testing.T) {
				incidents := incidentsOfKind(t, loadRecorded(t, storetest.Recording(t, "workloads-"+release), input), schema.HPAScaling, queries.Everything)
				wantLines(t, causeLines(incidents, func(incident schema.Incident) bool { return incident.Severity == schema.SeverityProblem }),
					"fight/scaler problem replica-fight "+fights[0], "minfight/scaler problem replica-fight "+fights[1],
					"two/scaler problem conflicting-hpas two/other proven", "two/other problem conflicting-hpas two/scaler proven")
			})
		}
	}
}

// The HPA steps down while a rollout is stuck, and both sets take a share.
func TestAScaleDownDuringARolloutIsNotTheRollouts(t *testing.T) {
	recording := storetest.Recording(t, "workloads-1.34")
	rollout := []string{"4>3 rollout", "3>2 rollout", "2>1 rollout", "1>0 rollout"}
	for input, want := range map[string][]string{
		"input/audit.log":   append(rollout, "8>6 rollout", "6>2 hpa", "4>1 hpa"),
		"input/events.json": append(rollout, "?>? unknown", "?>? unknown", "4>1 unknown"),
	} {
		from := loadRecorded(t, recording, input)
		var got []string
		for _, incident := range incidentsOfKind(t, from, schema.ReplicaScaleDown, queries.Everything) {
			if details := incident.Details.(scaledown.Details); incident.Subject == "roll/web" {
				got = append(got, fmt.Sprintf("%s>%s %s", correlate.Size(details.FromSize), correlate.Size(details.ToSize), incident.Cause.Type))
				if incident.Cause.Type == scaledown.CauseRollout && len(incident.Fixes) > 0 {
					t.Errorf("%s offers to steer a rollout", incident.Title)
				}
			}
		}
		wantLines(t, got, want...)
		if input == "input/audit.log" {
			wantLines(t, storetest.Rows(t, from, "SELECT cause, count() FROM pod_deletions WHERE namespace = 'roll' GROUP BY cause"), "rollout\t6", "scale-down\t7")
		}
	}
}

func TestEveryRecordedVictimFitsItsRelease(t *testing.T) {
	for release, wantUID := range map[string]bool{"1.34": true, "1.21": false} {
		byUID := false
		for _, incident := range incidentsOfKind(t, loadRecorded(t, storetest.Recording(t, "workloads-"+release), "input"), schema.ReplicaScaleDown, queries.Everything) {
			for _, victim := range incident.Details.(scaledown.Details).Victims {
				if byUID = byUID || victim.Rule == scaledown.RuleUID; victim.Rule == scaledown.RuleUnknown {
					t.Errorf("%s: %s: %s", release, victim.Name, victim.Why)
				}
			}
		}
		if byUID != wantUID {
			t.Errorf("%s: a UID decided: %v", release, byUID)
		}
	}
}

func TestStoriesOfRecordedWorkloads(t *testing.T) {
	from := loadRecorded(t, storetest.Recording(t, "workloads-1.34"), "input")
	for object, want := range map[string]string{
		"pod/sts/web-4":    "sts/web-4 info hpa sts/scaler proven",
		"sts/web":          "sts/web info hpa sts/scaler proven",
		"deploy/misc/web":  "misc/web info user alice@example.com proven",
		"deploy/fight/web": "fight/web info replica-fight " + argoCD + " proven",
		"hpa/two/other":    "two/other info conflicting-hpas two/scaler proven",
	} {
		if report, err := askWhy(t, from, object); err != nil || causeLine(report.Incidents[0]) != want {
			t.Errorf("%s: got %q, %v; want %q", object, causeLines(report.Incidents, func(schema.Incident) bool { return true }), err, want)
		}
	}
	if turns, _ := storyOf(t, from, "deploy/fight/web"); strings.Contains(strings.Join(turns, "\n"), "edited") {
		t.Errorf("a change of size is told twice:\n%s", strings.Join(turns, "\n"))
	}
}
