package analysis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

const (
	above    = "memory resource above target"
	below    = "All metrics below target"
	tooSmall = "Current number of replicas below Spec.MinReplicas"
)

// stepLine gives "80>72[Percent]+285s", with "?" for limits that are not known.
func stepLine(steps []hpa.Step) string {
	words := make([]string, len(steps))
	for i, step := range steps {
		words[i] = fmt.Sprintf("%s>%d%v", correlate.Size(step.FromSize), step.ToSize, step.LimitedBy)
		if step.LimitedBy == nil {
			words[i] = strings.TrimSuffix(words[i], "[]") + "?"
		}
		if step.DelayedSeconds != nil && *step.DelayedSeconds > 0 {
			words[i] += fmt.Sprintf("+%ds", *step.DelayedSeconds)
		}
	}
	return strings.Join(words, " ")
}

// hpaLines gives each HPA's cause, steps and reason to rest.
func hpaLines(t *testing.T, from *store.Store, window queries.Window) []string {
	t.Helper()
	return linesOfHPAs(incidentsOfKind(t, from, schema.HPAScaling, window))
}

func linesOfHPAs(incidents []schema.Incident) []string {
	var lines []string
	for _, incident := range incidents {
		details := incident.Details.(hpa.Details)
		line := strings.TrimSpace(causeLine(incident) + ": " + stepLine(details.Steps))
		if details.HoldingReason != nil {
			line += " held:" + string(*details.HoldingReason)
		}
		lines = append(lines, line)
	}
	return lines
}

type hpaTruth struct {
	Observed struct {
		HPASteps map[string][]struct {
			Time     time.Time
			From, To int32
		}
	}
}

func TestHPARecordingGivesEveryStep(t *testing.T) {
	recording := storetest.Recording(t, "hpa-behavior")
	truth := truthOf[hpaTruth](t, recording).Observed.HPASteps
	for _, input := range []string{"input", "input/audit.log", "input/kube-controller-manager.log", "other-forms/events-watch.json"} {
		incidents := incidentsOfKind(t, loadRecorded(t, recording, input), schema.HPAScaling, queries.Everything)
		if len(incidents) != len(truth) {
			t.Errorf("%s: %d incidents, want %d", input, len(incidents), len(truth))
		}
		for _, incident := range incidents {
			steps, want := incident.Details.(hpa.Details).Steps, truth[incident.Subject]
			if len(steps) != len(want) {
				t.Fatalf("%s: %s has the steps %s", input, incident.Subject, stepLine(steps))
			}
			for i, step := range steps {
				if *step.FromSize != want[i].From || step.ToSize != want[i].To || step.Time.Sub(want[i].Time).Abs() > time.Second {
					t.Errorf("%s: %s: step %d is %s at %v, want %+v", input, incident.Subject, i, stepLine(steps[i:i+1]), step.Time, want[i])
				}
			}
		}
	}
}

func TestHPARecordingIsExplained(t *testing.T) {
	recording := storetest.Recording(t, "hpa-behavior")
	for _, input := range []string{"input", "input/audit.log"} {
		wantLines(t, hpaLines(t, loadRecorded(t, recording, input), queries.Everything),
			"shop/orders info metrics orders_queue_depth proven: 80>72[Percent]+285s 72>64[Percent] 64>57[Percent] 57>51[Percent] 51>45[Percent] 45>40[Percent] "+
				"40>36[Percent Pods] 36>32[Percent Pods] 32>28[Percent Pods] 28>24[Pods] 24>20[Pods] 20>16[Pods] 16>12[Pods] 12>10[] held:on-target",
			"shop/billing info metrics billing_queue_depth proven: 40>36[Percent Pods]+285s 36>32[Percent Pods] 32>28[Percent Pods] 28>25[Percent] 25>22[Percent] "+
				"22>19[Percent] 19>17[Percent] 17>15[Percent] 15>13[Percent] 13>11[Percent] held:tolerance",
			"shop/emails problem metrics emails_queue_depth proven: "+strings.Repeat("3>6[default-rate] 6>12[default-rate] 12>14[] 14>3[]+285s ", 3)+"held:on-target",
			"shop/api problem metrics cpu proven: "+strings.Repeat("3>6[] 6>3[] ", 5)+"held:on-target")
	}
}

func TestHPAWindowSelectsStepsButNotTheirEvidence(t *testing.T) {
	recording := storetest.Recording(t, "hpa-behavior")
	first := truthOf[hpaTruth](t, recording).Observed.HPASteps["shop/orders"][0].Time
	window := queries.Window{Cluster: queries.AllClusters, Since: first.Add(-time.Second), Until: first.Add(90 * time.Second)}
	lines := hpaLines(t, loadRecorded(t, recording, "input"), window)
	if want := "shop/orders info metrics orders_queue_depth proven: 80>72[Percent]+285s 72>64[Percent] held:policy"; !slices.Contains(lines, want) {
		t.Errorf("no %q in %q", want, lines)
	}
}

func TestHPAEventsAloneSayWhatIsMissing(t *testing.T) {
	events := loadRecorded(t, storetest.Recording(t, "hpa-behavior"), "input/events.json")
	var problems []string
	for _, incident := range incidentsOfKind(t, events, schema.HPAScaling, queries.Everything) {
		details := incident.Details.(hpa.Details)
		if details.Holding != nil || slices.ContainsFunc(details.Steps, func(step hpa.Step) bool { return step.LimitedBy != nil }) {
			t.Errorf("%s claims too much: %s", incident.Subject, stepLine(details.Steps))
		}
		if len(incident.Missing) == 0 || incident.Missing[0].Command != "kubectl -n shop get hpa -o json > hpa.json" {
			t.Errorf("%s asks for %+v", incident.Subject, incident.Missing)
		}
		if incident.Severity == schema.SeverityProblem {
			problems = append(problems, fmt.Sprint(incident.Subject, " ", incident.Cause.Type, " ", details.UnlistedSteps))
		}
	}
	wantLines(t, problems, "shop/api metrics 6", "shop/emails metrics 4")
}

func TestHPAFights(t *testing.T) {
	const argo, gitOps = "system:serviceaccount:argocd:argocd-application-controller", `{"spec":{"replicas":2},"status":{"replicas":4}}`
	from := play(t, map[string]func(*script){
		"audited": func(s *script) {
			s.call(0, "alice", "create horizontalpodautoscalers/web", "", s.hpa("web", `"maxReplicas":9`))
			for at := 100.0; at < 500; at += 180 {
				s.call(at, argo, "patch deployments/web", `{"spec":{"replicas":2}}`, gitOps)
				s.call(at+9, byHPA, "update deployments/web/scale", `{"spec":{"replicas":4}}`, "")
			}
		},
		"logged": func(s *script) {
			for at := 0.0; at < 500; at += 180 {
				s.rescaled(at, 2, 4, above)
			}
		},
		"old-events": func(s *script) {
			s.event("HorizontalPodAutoscaler/web-hpa", "SuccessfulRescale", "New size: 3; reason: "+tooSmall, 10, 190, 370)
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled up replica set web-8cf9fb866 to 3", 10, 190, 370)
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 to 1", 0, 180, 360)
			s.add(`{"kind":"Deployment","metadata":{"name":"web","namespace":"old-events","managedFields":[{"manager":"helm","fieldsV1":{"f:spec":{"f:replicas":{}}}}]}}`)
		},
		"no-bodies": func(s *script) {
			for at := 100.0; at < 400; at += 180 {
				s.call(at+0.5, "flux", "patch deployments/web", "", "")
				s.event("Deployment/web", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 from 4 to 2", at)
				s.call(at+9.5, byHPA, "update deployments/web/scale", "", "")
				s.event("HorizontalPodAutoscaler/web", "SuccessfulRescale", "New size: 4; reason: "+above, at+9)
			}
		},
		"scaled-once": func(s *script) {
			s.call(0, "alice", "create horizontalpodautoscalers/web", "", s.hpa("web", `"maxReplicas":9`))
			s.call(100, "alice", "patch deployments/web/scale", `{"spec":{"replicas":2}}`, gitOps)
			s.call(109, byHPA, "update deployments/web/scale", `{"spec":{"replicas":4}}`, "")
			s.call(200, "alice", "patch deployments/web", `{"spec":{"template":{}}}`, `{"spec":{"replicas":4},"status":{"replicas":4}}`)
		},
		"keda": func(s *script) {
			s.add("%s", s.hpa("keda-hpa-web", `"minReplicas":1,"maxReplicas":9`))
			for at := 0.0; at < 9000; at += 3000 {
				s.event("ScaledObject/web", "KEDAScaleTargetActivated", "Scaled apps/v1.Deployment keda/web from 0 to 1", at)
				s.event("HorizontalPodAutoscaler/keda-hpa-web", "SuccessfulRescale", "New size: 3; reason: "+above, at+15)
				s.event("ScaledObject/web", "KEDAScaleTargetDeactivated", "Deactivated apps/v1.Deployment keda/web from 3 to 0", at+600)
			}
		},
		"rollout": func(s *script) {
			s.add("%s", s.hpa("web", `"minReplicas":3,"maxReplicas":9`))
			for size := range 3 {
				at := float64(30 * size)
				s.event("Deployment/web", "ScalingReplicaSet", fmt.Sprintf("Scaled up replica set web-7c4b4cb947 from %d to %d", size, size+1), at)
				s.event("Deployment/web", "ScalingReplicaSet", fmt.Sprintf("Scaled down replica set web-8cf9fb866 from %d to %d", 3-size, 2-size), at+20)
			}
		},
		"created": func(s *script) {
			s.add("%s", s.hpa("web", `"minReplicas":3,"maxReplicas":9`))
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled up replica set web-8cf9fb866 to 1", 0)
			s.event("HorizontalPodAutoscaler/web", "SuccessfulRescale", "New size: 3; reason: "+tooSmall, 15)
		},
	})
	wantLines(t, hpaLines(t, from, queries.Everything),
		"audited/web problem replica-fight "+argo+" proven: 2>4[default-rate] 2>4[default-rate] 2>4[default-rate]",
		"logged/web problem replica-fight likely: 2>4? 2>4? 2>4?",
		"old-events/web-hpa problem replica-fight helm likely: ?>3? ?>3?",
		"no-bodies/web problem replica-fight flux proven: 2>4? 2>4?",
		"scaled-once/web info metrics proven: 2>4[default-rate]",
		"keda/keda-hpa-web info metrics memory resource proven: ?>3? ?>3? ?>3?",
		"rollout/web info unknown unknown:",
		"created/web info unknown unknown: ?>3[min]")
}

func TestAnHPAsWriteOfUnknownSizeIsCounted(t *testing.T) {
	from := play(t, map[string]func(*script){"shop": func(s *script) { s.call(0, byHPA, "update deployments/web/scale", "", "") }})
	if checked := storetest.Report(t, from).Checked; !strings.Contains(strings.Join(checked, " "), "1 write by an HPA whose size is not known") {
		t.Errorf("got %q", checked)
	}
}

func TestHPAConflicts(t *testing.T) {
	from := play(t, map[string]func(*script){
		"ambiguous": func(s *script) {
			s.event("HorizontalPodAutoscaler/web", "AmbiguousSelector", "pods by selector app=web are controlled by multiple HPAs: [ambiguous/web ambiguous/keda-hpa-web]", 0, 15)
		},
		"both": func(s *script) {
			s.call(0, "alice", "create horizontalpodautoscalers/a", "", s.hpa("a", `"maxReplicas":9`))
			s.call(60, "bob", "create horizontalpodautoscalers/b", "", s.hpa("b", `"maxReplicas":9`))
		},
		"replaced": func(s *script) {
			s.call(0, "alice", "create horizontalpodautoscalers/a", "", s.hpa("a", `"maxReplicas":9`))
			s.call(30, "alice", "delete horizontalpodautoscalers/a", "", "")
			s.call(60, "alice", "create horizontalpodautoscalers/b", "", s.hpa("b", `"maxReplicas":9`))
		},
	})
	wantLines(t, hpaLines(t, from, queries.Everything),
		"ambiguous/web problem conflicting-hpas ambiguous/keda-hpa-web proven: held:ambiguous-selector",
		"both/a problem conflicting-hpas both/b proven:", "both/b problem conflicting-hpas both/a proven:",
		"replaced/a info unknown unknown:", "replaced/b info unknown unknown:")
}

func TestHPALimits(t *testing.T) {
	from := play(t, map[string]func(*script){
		"ceiling": func(s *script) {
			s.add("%s", s.hpa("web", `"minReplicas":2,"maxReplicas":9,"behavior":{"scaleDown":{"stabilizationWindowSeconds":0}}`))
			s.proposed(0, 30)
			s.rescaled(0.01, 1, 2, tooSmall)
			s.proposed(15, 30)
			s.rescaled(15.01, 2, 6, above)
			s.proposed(30.02, 30)
			s.rescaled(30.03, 6, 9, above)
			s.proposed(45, 1)
			s.rescaled(45.01, 9, 2, below)
		},
		"window": func(s *script) {
			s.add("%s", s.hpa("web", `"maxReplicas":20,"behavior":{"scaleDown":{"stabilizationWindowSeconds":60}}`))
			for i, size := range []int{10, 7, 4, 4, 4} {
				s.proposed(float64(15*i), size)
			}
			s.rescaled(60.01, 10, 7, below)
		},
		"budget": func(s *script) {
			s.add("%s", s.hpa("web", `"maxReplicas":99,"behavior":{"scaleUp":{"policies":[{"type":"Pods","value":5,"periodSeconds":120}]}}`))
			s.rescaled(0, 10, 13, above)
			s.rescaled(30, 13, 15, above)
		},
		"failing": func(s *script) {
			s.event("HorizontalPodAutoscaler/web", "FailedGetResourceMetric", "failed to get cpu utilization: missing request for cpu", 0, 600)
		},
		"gke": func(s *script) {
			s.add(`{"insertId":"i","logName":"projects/p/logs/container.googleapis.com%%2Fhpa-controller","resource":{"type":"k8s_control_plane_component"},"timestamp":%q,
				"jsonPayload":{"finalRecommendation":{"hpa":"gke/web","targetRef":{"kind":"Deployment","name":"web"},"configuredSize":8,"replicas":4}}}`, stamp(5))
		},
		"before-1-27": func(s *script) {
			s.add("%s", s.hpa("legacy", `"maxReplicas":99`))
			s.log(0.2, "Successful rescale of legacy, old size: 1, new size: 4, reason: %s", above)
			s.event("HorizontalPodAutoscaler/legacy", "SuccessfulRescale", "New size: 4; reason: "+above, 0)
		},
	})
	wantLines(t, hpaLines(t, from, queries.Everything),
		"ceiling/web info metrics memory resource proven: 1>2[min] 2>6[Pods] 6>9[max] 9>2[min]",
		"window/web info metrics proven: 10>7[stabilization]+45s",
		"budget/web info metrics memory resource proven: 10>13[] 13>15[Pods]",
		"failing/web info metrics proven: held:failed-metrics",
		"gke/web info metrics proven: 8>4?",
		"before-1-27/legacy info metrics memory resource proven: 1>4[default-rate]")
}

// Releases before 1.26 left a scale-down out of the size at the period's start.
func TestHPAFollowsTheRelease(t *testing.T) {
	for version, want := range map[string]string{"v1.25.9": "8>6[Pods] 6>8[Percent]", "v1.26.0": "8>6[] 6>8[]"} {
		s := script{namespace: "test"}
		s.log(0, `"Starting" version=%q`, version)
		for i, step := range [][2]int{{4, 8}, {8, 6}, {6, 8}} {
			s.log(float64(10+60*i), `"Successfully rescaled" HPA="test/my-hpa" currentReplicas=%d desiredReplicas=%d reason=%q`, step[0], step[1], above)
		}
		from := storetest.Load(t, "testdata/workloads/period-start-miscounted.yaml", storetest.File(t, "manager.log", strings.Join(s.lines, "\n")))
		wantLines(t, hpaLines(t, from, queries.Everything), "test/my-hpa info metrics cpu proven: 4>8[] "+want)
	}
}

func TestHPAPublicReports(t *testing.T) {
	check := func(file, says string, want ...string) {
		t.Helper()
		incidents := incidentsOfKind(t, storetest.Load(t, filepath.Join("testdata/workloads", file)), schema.HPAScaling, queries.Everything)
		wantLines(t, linesOfHPAs(incidents), want...)
		incident := incidents[0]
		if text := fmt.Sprint(incident.Summary, incident.Cause.Explanation, incident.Notes, incident.Details.Tables()); !strings.Contains(text, says) {
			t.Errorf("%s: no %q in %s", file, says, text)
		}
	}
	check("blank-reason-scale-up.txt", "A blank reason means",
		"(unnamed) info unknown unknown: ?>288? ?>230? ?>250? ?>313? ?>250? ?>313? ?>391? ?>481? ?>518? ?>288? ?>284? ?>230? ?>230?")
	check("memory-scale-up-under-target.txt", "between 3 and 50 replicas. It rests at 8 although memory is 42% against a target of 50%",
		"test/nginx info unknown unknown: held:unexplained")
	check("operator-resets-replicas.txt", "1 is below minReplicas 2, so the HPA was not the writer", "jaeger-collector problem replica-fight suspected: held:on-target")
	check("period-start-miscounted.yaml", "[[up 20 0s Percent 300 per 300s] [down 1 0s Pods 2 per 300s]]", "test/my-hpa info unknown unknown:")
	check("select-min-never-scales-down.txt", "until its scale-down policy (Min of Percent 10 per 60s and Pods 4 per 60s) allows", "(unnamed) info metrics proven: held:policy")
	check("statefulset-replica-fight.txt", "3 → 1 → 3 → 1 → 3 → 1 → 3.", "fluentd-es problem unknown unknown:")
	check("two-hpas-one-target.yaml", "AmbiguousSelector",
		"ns/app-scale-up problem conflicting-hpas ns/app-scale-down proven:", "ns/app-scale-down problem conflicting-hpas ns/app-scale-up proven:")
	check("within-tolerance.txt", "81% against a target of 80%", "ping-adapter info metrics proven: held:tolerance")
}
