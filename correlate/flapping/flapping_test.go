package flapping_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"backwake/correlate/flapping"
	"backwake/schema"
)

const (
	web   = "shop/web-6469d967"
	spare = "ops/overprovisioner-76f6dddcb5"

	unknown     = "workers 4 unknown unknown"
	descheduled = "workers 4 descheduler descheduler "
)

type story struct {
	name, want string
	play       func(s *stage)
}

func tell(t *testing.T, stories []story) {
	t.Helper()
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			if got := loop(story.play).verdicts(); got != story.want {
				t.Errorf("got %q, want %q", got, story.want)
			}
		})
	}
}

func TestCycles(t *testing.T) {
	tell(t, []story{
		{"a scale-up counts once", unknown, func(s *stage) {
			s.remove(-90, "workers", schema.RemovalEmpty)
			s.remove(-60, "workers", schema.RemovalEmpty)
			s.scaleUp(0, "workers", 5)
			s.scaleUp(30, "workers", 6)
		}},
		{"another group's removal", "", func(s *stage) {
			s.remove(-60, "gpu", schema.RemovalEmpty)
			s.scaleUp(0, "workers", 5)
		}},
		{"a pool's label within the group's id", "eks-workers-1a 4 unknown unknown", func(s *stage) {
			s.remove(-60, "workers", schema.RemovalEmpty)
			s.scaleUp(0, "eks-workers-1a", 5)
		}},
		{"a removal of no known group goes to the one that shrank", "workers 3 unknown unknown", func(s *stage) {
			if s.cycle > 0 {
				s.remove(-60, "", schema.RemovalEmpty)
			}
			s.scaleUp(0, "growing", int32(s.cycle))
			s.scaleUp(30, "workers", 5)
		}},
		{"a decision counts before a node that was only seen to go", "workers 4 consolidation karpenter suspected", func(s *stage) {
			s.remove(-30, "", schema.RemovalConsolidation)
			s.remove(-20, "", "")
			s.scaleUp(0, "workers", 5).FromSize = nil
		}},
		{"a failed removal", "", func(s *stage) {
			s.remove(-60, "workers", schema.RemovalDrain).Outcome = schema.OutcomeFailed
			s.scaleUp(0, "workers", 5)
		}},
		{"a planned replacement", "", func(s *stage) {
			s.remove(0, "workers", schema.RemovalDrift).Replaced = true
			s.scaleUp(1, "workers", 5).Reason = schema.ScaleUpForReplacement
		}},
	})
}

func TestOneCycleIsNoProblem(t *testing.T) {
	incident := loopFor(1, func(s *stage) { s.flap(nil) }).incidents()[0]
	if incident.Severity != schema.SeverityInfo || len(incident.Fixes) > 0 {
		t.Errorf("got %s with %d fixes", incident.Severity, len(incident.Fixes))
	}
}

func TestDeschedulerIsBlamedOnlyForItsOwnPods(t *testing.T) {
	evicting := func(seconds float64, owner string, n int) func(*stage) {
		return func(s *stage) {
			s.deschedule(seconds, s.pods(owner, 0, n))
			s.flap(s.pods(web, 1, 4))
		}
	}
	tell(t, []story{
		{"just before", descheduled + "proven", evicting(0, web, 4)},
		{"just after, by a fast clock", descheduled + "proven", evicting(2, web, 4)},
		{"too few", unknown, evicting(0, web, 1)},
		{"half of them", unknown, evicting(0, web, 2)},
		{"most of them", descheduled + "likely", evicting(0, web, 3)},
		{"long before", unknown, evicting(-30, web, 4)},
		{"after", unknown, evicting(5, web, 4)},
		{"another workload", unknown, evicting(0, "shop/web-cache-6469d967", 4)},
		{"another namespace", unknown, evicting(0, "staging/web-6469d967", 4)},
		{"already replaced", unknown, func(s *stage) {
			s.create(-4.9, s.pods(web, 2, 4))
			evicting(-5, web, 4)(s)
		}},
		{"far more pods were made", unknown, func(s *stage) {
			s.create(0.2, s.pods(web, 2, 12))
			evicting(0, web, 4)(s)
		}},
		{"pods that only the autoscaler saw", descheduled + "likely", func(s *stage) {
			s.remove(-900, "workers", schema.RemovalEmpty)
			s.deschedule(0, s.pods(web, 0, 2))
			s.scaleUp(12, "workers", 5, s.pods(web, 1, 2)...)
		}},
		{"a StatefulSet's pod, which keeps its name", descheduled + "proven", func(s *stage) {
			s.deschedule(-25, []string{"shop/db-2"})
			s.flap([]string{"shop/db-2"})
			s.fact(90, schema.Fact{Kind: schema.FactPodScheduled, Object: schema.ParseRef("Pod", "shop/db-2"), Node: "new"})
		}},
		{"another of a StatefulSet's pods", unknown, func(s *stage) {
			s.deschedule(-1, []string{"shop/db-1"})
			s.flap([]string{fmt.Sprint("shop/db-", 2+s.cycle)})
		}},
		{"a name too long to keep its hash", descheduled + "proven", func(s *stage) {
			long := "shop/" + strings.Repeat("long-", 11) + "646"
			s.deschedule(0, []string{long + "bbbb" + fmt.Sprint(s.cycle+4)})
			s.flap([]string{long + "cccc" + fmt.Sprint(s.cycle+4)})
		}},
		{"only its latest logs name it", "workers 4 descheduler tidy proven", func(s *stage) {
			evicting(0, web, 1)(s)
			s.deschedule(0, s.pods(web, 2, 3))
			if s.cycle > 1 {
				s.Evictions[len(s.Evictions)-1].ActorPod = "tidy-6469d967-sdqq6"
			}
		}},
		{"through placeholders", descheduled + "proven", func(s *stage) {
			s.deschedule(0, s.pods(web, 0, 2))
			s.preempt(0.2, s.pods(spare, 0, 2), s.pods(web, 1, 2))
			s.flap(s.pods(spare, 1, 2))
		}},
		{"placeholders that something else preempted", unknown, func(s *stage) {
			s.deschedule(0, s.pods(web, 0, 2))
			s.preempt(0.2, s.pods(spare, 0, 2), s.pods("shop/search-6469d967", 1, 2))
			s.flap(s.pods(spare, 1, 2))
		}},
	})
}

func TestCauses(t *testing.T) {
	tell(t, []story{
		{"an HPA beside one eviction", "workers 4 hpa shop/web proven", func(s *stage) {
			s.deschedule(0, s.pods(web, 0, 1))
			s.autoscale(0, "shop/web", 4, 10)
			s.flap(s.pods(web, 1, 6))
		}},
		{"an HPA and as many evictions", "workers 4 hpa shop/web suspected", func(s *stage) {
			s.deschedule(0, s.pods(web, 0, 3))
			s.autoscale(0, "shop/web", 4, 7)
			s.flap(s.pods(web, 1, 3))
		}},
		{"an HPA that scales down", unknown, func(s *stage) {
			s.autoscale(0, "shop/web", 7, 4)
			s.flap(s.pods(web, 1, 3))
		}},
		{"a rollout", "workers 4 rollout shop/web proven", func(s *stage) {
			set := func(cycle int) string { return fmt.Sprint(web, cycle+4) }
			s.scaleSet(0, set(s.cycle+1), 0, 2)
			s.scaleSet(100, set(s.cycle), 8, 6)
			s.flap(s.pods(set(s.cycle+1), 1, 2))
		}},
		{"a rollout whose Events were folded", "workers 4 rollout shop/web likely", func(s *stage) {
			old := schema.ParseRef("Pod", s.pods(fmt.Sprint(web, s.cycle+4), 1, 1)[0])
			s.fact(40, schema.Fact{Kind: schema.FactPodDeleted, Object: old, Reason: string(schema.DeletedByOwner)})
			s.flap(s.pods(fmt.Sprint(web, s.cycle+5), 1, 2))
		}},
		{"an HPA whose Events were folded", "workers 4 hpa shop/web likely", func(s *stage) {
			if s.cycle == 3 {
				s.autoscale(0, "shop/web", 4, 7)
			}
			s.flap(s.pods(web, 1, 3))
		}},
		{"the same, with pods that find room at once", "workers 4 hpa shop/web likely", func(s *stage) {
			if s.cycle == 3 {
				s.autoscale(0, "shop/web", 4, 5)
			}
			s.flap(s.pods(web, 1, 1))
			s.fact(10, schema.Fact{Kind: schema.FactPodScheduled, Object: schema.ParseRef("Pod", s.pods(web, 1, 1)[0]), Node: "old"})
		}},
		{"a set that grows by itself is no rollout", unknown, func(s *stage) {
			s.scaleSet(0, web, 0, 2)
			s.flap(s.pods(web, 1, 2))
		}},
		{"a Job known only by its pods' names", "workers 4 cronjob batch/report likely", func(s *stage) {
			s.flap(s.pods(fmt.Sprint("batch/report-", s.now.Unix()/60), 0, 2))
		}},
		{"drained pods that do not fit", "workers 4 scale-down cluster-autoscaler proven", func(s *stage) {
			s.remove(-5, "workers", schema.RemovalDrain, s.pods("web-6469d967", 0, 2)...)
			s.stall(0, s.pods(web, 1, 2))
			s.scaleUp(8, "workers", 5, s.pods(web, 1, 2)...)
		}},
		{"drained pods that fitted", unknown, func(s *stage) {
			s.remove(-60, "workers", schema.RemovalDrain, s.pods(web, 0, 2)...)
			s.create(-55, s.pods(web, 2, 2))
			s.stall(0, s.pods(web, 1, 2))
			s.scaleUp(8, "workers", 5, s.pods(web, 1, 2)...)
		}},
		{"consolidation with no pod named", "workers 4 consolidation karpenter suspected", func(s *stage) {
			s.remove(-30, "workers", schema.RemovalConsolidation)
			s.scaleUp(0, "workers", 5)
		}},
		{"pods that two groups share", "workers 4 hpa shop/web suspected", func(s *stage) {
			pods := append(s.pods(web, 1, 6), s.pods("shop/search-6469d967", 1, 1)...)
			s.autoscale(0, "shop/web", 4, 10)
			s.flap(pods)
			s.scaleUp(8, "gpu", int32(s.cycle), pods...)
		}},
		{"an HPA long before", unknown, func(s *stage) {
			s.autoscale(-60, "shop/web", 4, 7)
			s.flap(s.pods(web, 1, 3))
		}},
		{"another workload's HPA", unknown, func(s *stage) {
			s.autoscale(0, "shop/web-cache", 4, 7)
			s.flap(s.pods(web, 1, 3))
		}},
		{"one explained cycle among ordinary churn", unknown, func(s *stage) {
			owner := fmt.Sprintf("shop/app%d-6469d967", s.cycle)
			if s.cycle == 0 {
				s.deschedule(0, s.pods(owner, 0, 2))
			}
			s.flap(s.pods(owner, 1, 2))
		}},
	})
}

// These have nothing but an autoscaler's log.
func TestCausesInTheAutoscalersOwnRecords(t *testing.T) {
	logged := func(s *stage, pods ...string) {
		for _, pod := range pods {
			s.fact(0, schema.Fact{Kind: schema.FactPodPending, Object: schema.ParseRef("Pod", pod), Actor: schema.ActorAutoscaler})
		}
		s.scaleUp(0, "workers", 5, pods...)
	}
	unused := func(pod string) func(*stage) {
		return func(s *stage) {
			s.remove(-20, "workers", schema.RemovalEmpty)
			logged(s, pod)
		}
	}
	consolidated := func(seconds float64, owner func(*stage) string) func(*stage) {
		return func(s *stage) {
			s.remove(seconds, "workers", schema.RemovalConsolidation)
			logged(s, s.pods(owner(s), 0, 1)...)
			s.joins = append(s.joins, schema.Fact{
				Kind: schema.FactNodeAdded, Node: fmt.Sprint("node-", s.cycle+1), Sighting: schema.Sighting{Time: s.at(40).Time},
			})
		}
	}
	same, another := func(*stage) string { return web }, func(s *stage) string { return fmt.Sprintf("shop/app%d-6469d967", s.cycle) }
	tell(t, []story{
		{"a drained StatefulSet's pod", "workers 4 scale-down cluster-autoscaler likely", func(s *stage) {
			s.remove(-40, "workers", schema.RemovalDrain, "db-0")
			logged(s, "shop/db-0")
			s.ScaleUps[s.cycle].PodsStated = false
		}},
		{"one pod asks for every node", "workers 4 stuck-pending shop/web proven", unused(web + "-sdqq6")},
		{"a CronJob's pod asks for every node", "workers 4 stuck-pending batch/report proven", unused("batch/report-29013723-sdqq6")},
		{"a numbered name may be a new pod's", unknown, unused("shop/db-0")},
		{"one of two stuck workloads", unknown, func(s *stage) {
			s.remove(-20, "workers", schema.RemovalEmpty)
			logged(s, "shop/search-6469d967-sdqq6", web+"-sdqq6")
		}},
		{"a group below its minimum", "workers 4 min-size workers proven", func(s *stage) {
			s.remove(-20, "workers", "")
			s.scaleUp(0, "workers", 5).Reason = schema.ScaleUpForMinSize
		}},
		{"a bare pod's name may be a new pod's", unknown, unused("shop/notebook")},
		{"a node's own workload is pending as it is consolidated", "workers 4 consolidation karpenter likely", consolidated(-5, same)},
		{"one pod outlasts every consolidation", "workers 4 stuck-pending shop/web proven", func(s *stage) {
			s.remove(-5, "workers", schema.RemovalConsolidation)
			logged(s, web+"-sdqq6")
		}},
		{"a Job that had long been running", "workers 4 consolidation karpenter likely", consolidated(-5, func(s *stage) string {
			return fmt.Sprint("batch/report-", s.now.Unix()/60-20)
		})},
		{"a while after", "workers 4 consolidation karpenter suspected", consolidated(-90, same)},
		{"another workload is", "workers 4 consolidation karpenter suspected", consolidated(-5, another)},
	})
}

func TestAGuessAtOneCycleIsNotTheCause(t *testing.T) {
	tell(t, []story{{"placeholders that grew once", unknown, func(s *stage) {
		if s.cycle == 1 {
			s.scaleSet(0, spare, 0, 44)
		}
		s.flap(s.pods(spare, 0, 2))
	}}})
}

func TestRivalsAreNamed(t *testing.T) {
	incident := loop(func(s *stage) {
		s.deschedule(0, s.pods(web, 0, 3))
		s.autoscale(0, "shop/web", 4, 7)
		s.flap(s.pods(web, 1, 3))
	}).incidents()[0]
	if notes := strings.Join(incident.Notes, " "); !strings.Contains(notes, "the descheduler made pods at the same moment") {
		t.Errorf("the notes do not name the rival: %s", notes)
	}
	if slices.ContainsFunc(incident.RuledOut, func(rival schema.RuledOut) bool { return rival.Type == "descheduler" }) {
		t.Error("the rival is ruled out")
	}
}

func TestNodesThatRejoinUnseenAreNoAllClear(t *testing.T) {
	s := loop(func(s *stage) {
		s.remove(-60, "workers", "")
		s.joins = append(s.joins, schema.Fact{Kind: schema.FactNodeAdded, Node: fmt.Sprint("new-", s.cycle), Sighting: schema.Sighting{Time: s.now}})
	})
	findings := s.findings()
	if !strings.Contains(findings.Checked[0], "cannot be ruled out: 4 nodes joined") || len(findings.Missing) != 1 {
		t.Errorf("checked %q, and asked for %v", findings.Checked, findings.Missing)
	}
}

func TestGKEIsOfferedNoFlags(t *testing.T) {
	const group = "https://www.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups/gke-c-pool-grp"
	incident := loop(func(s *stage) {
		s.remove(-5, group, schema.RemovalDrain, s.pods(web, 0, 1)...)
		s.scaleUp(8, group, 5, s.pods(web, 1, 1)...)
	}).incidents()[0]
	if fixes := fmt.Sprint(incident.Fixes); incident.Title != "Nodes flap in gke-c-pool-grp" || strings.Contains(fixes, "--scale-down") {
		t.Errorf("got %q with the fixes %s", incident.Title, fixes)
	}
}

func TestAnUnnamedDeschedulersOwnCronJobIsNotCleared(t *testing.T) {
	incident := loop(func(s *stage) {
		s.fact(-1, schema.Fact{
			Kind: schema.FactJobCreated, Object: schema.ParseRef("Job", fmt.Sprint("ops/tidy-", s.now.Unix()/60)), Related: schema.ParseRef("CronJob", "ops/tidy"),
		})
		descheduledThroughPlaceholders(s)
	}).incidents()[0]
	if slices.ContainsFunc(incident.RuledOut, func(rival schema.RuledOut) bool { return rival.Type == "cronjob" }) {
		t.Errorf("ruled out %v", incident.RuledOut)
	}
}

func TestALostCycleDoesNotStretchThePeriod(t *testing.T) {
	incident := loop(func(s *stage) {
		if s.cycle != 1 {
			s.flap(nil)
		}
	}).incidents()[0]
	if period := *incident.Details.(flapping.Details).PeriodSeconds; period != 1913 {
		t.Errorf("the period is %vs", period)
	}
}

func TestPlaceholderNames(t *testing.T) {
	s := loop(func(s *stage) { s.flap(s.pods("ops/ballast-76f6dddcb5", 0, 1)) })
	for names, want := range map[string]int{"": 0, "ballast": 1, "ops/ballast": 1, "shop/ballast": 0} {
		s.Placeholders = []string{names}
		if got := s.incidents()[0].Details.(flapping.Details).Placeholders; len(got) != want {
			t.Errorf("with %q the placeholders are %q", names, got)
		}
	}
}

func descheduledThroughPlaceholders(s *stage) {
	s.deschedule(0, s.pods(web, 0, 4))
	s.preempt(0.2, s.pods(spare, 0, 4), s.pods(web, 1, 4))
	s.flap(s.pods(spare, 1, 4))
}

func TestLongHistoryKeepsEveryCycleAndABoundedChain(t *testing.T) {
	incident := loopFor(3000, descheduledThroughPlaceholders).incidents()[0]
	if cycles := len(incident.Details.(flapping.Details).Cycles); cycles != 3000 || len(incident.Chain) > 200 {
		t.Errorf("got %d cycles and %d links", cycles, len(incident.Chain))
	}
	details, notes := incident.Details.(flapping.Details), strings.Join(incident.Notes, " ")
	got := fmt.Sprintln(incident.Cause.Confidence, details.Explained, details.Cycles[1999].Cause, details.Cycles[2000].Cause)
	if got != "proven 1000 unknown descheduler\n" || !strings.Contains(notes, "Only the 1,000 cycles since") || !strings.Contains(incident.Summary, "000 times") {
		t.Errorf("got %s%s\n%s", got, incident.Summary, notes)
	}
}

func BenchmarkExplain(b *testing.B) {
	for _, cycles := range []int{1000, 10000} {
		s := loopFor(cycles, descheduledThroughPlaceholders)
		b.Run(fmt.Sprint(cycles, " cycles"), func(b *testing.B) {
			for b.Loop() {
				s.incidents()
			}
		})
	}
}
