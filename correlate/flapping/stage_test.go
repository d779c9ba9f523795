package flapping_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping"
	"backwake/schema"
)

// stage collects actions. Its clock is set to each cycle's start in turn, and
// its methods take seconds from then.
type stage struct {
	flapping.History
	flapping.Evidence
	joins []schema.Fact
	now   time.Time
	cycle int
}

// loop plays a cycle four times, at intervals that keep to no schedule.
func loop(play func(s *stage)) *stage { return loopFor(4, play) }

func loopFor(cycles int, play func(s *stage)) *stage {
	s := &stage{History: flapping.History{CycleWindow: time.Hour}}
	for s.cycle = range cycles {
		s.now = time.Date(2025, time.March, 1, 10, 3, 17, 0, time.UTC).Add(time.Duration(s.cycle) * 1913 * time.Second)
		play(s)
	}
	return s
}

func (s *stage) at(seconds float64) schema.Action {
	return schema.Action{Time: s.now.Add(time.Duration(seconds * float64(time.Second)))}
}

// pods names pods of an owner, which are new in every cycle and batch.
func (s *stage) pods(owner string, batch, n int) []string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var names []string
	for i := range n {
		letter := func(n int) byte { return alphabet[n%len(alphabet)] }
		names = append(names, fmt.Sprintf("%s-%c%c%c%c%c", owner, letter(s.cycle/729), letter(s.cycle/27), letter(s.cycle), letter(batch), letter(i)))
	}
	return names
}

func (s *stage) remove(seconds float64, group string, mode schema.RemovalMode, pods ...string) *schema.NodeRemoval {
	node := fmt.Sprintf("node-%d", len(s.Removals))
	s.Removals = append(s.Removals, schema.NodeRemoval{Action: s.at(seconds), Node: node, NodeGroup: group, Mode: mode, Pods: pods})
	return &s.Removals[len(s.Removals)-1]
}

func (s *stage) scaleUp(seconds float64, group string, from int32, pods ...string) *schema.ScaleUp {
	up := schema.ScaleUp{Action: s.at(seconds), NodeGroup: group, FromSize: &from, ToSize: new(from + 1), Pods: pods, PodsStated: len(pods) > 0}
	s.ScaleUps = append(s.ScaleUps, up)
	return &s.ScaleUps[len(s.ScaleUps)-1]
}

// flap is a removal some minutes earlier, and a scale-up for pods that turn up pending now.
func (s *stage) flap(pods []string) {
	s.remove(-900, "workers", schema.RemovalEmpty)
	s.stall(0.5, pods)
	s.scaleUp(8, "workers", 5, pods...)
}

func (s *stage) fact(seconds float64, fact schema.Fact) {
	fact.Time = s.at(seconds).Time
	s.Evidence.Facts = append(s.Evidence.Facts, fact)
}

func (s *stage) stall(seconds float64, pods []string) {
	for _, pod := range pods {
		s.fact(seconds, schema.Fact{Kind: schema.FactPodPending, Object: schema.ParseRef("Pod", pod), Actor: schema.ActorScheduler})
	}
}

func (s *stage) create(seconds float64, pods []string) {
	for _, pod := range pods {
		s.fact(seconds, schema.Fact{Kind: schema.FactPodCreated, Object: schema.ParseRef("Pod", pod)})
	}
}

func (s *stage) deschedule(seconds float64, pods []string) {
	for _, pod := range pods {
		ref := schema.ParseRef("Pod", pod)
		s.Evictions = append(s.Evictions, schema.Eviction{Action: s.at(seconds), Namespace: ref.Namespace, Pod: ref.Name, Actor: schema.ActorDescheduler})
	}
}

func (s *stage) preempt(seconds float64, victims, preemptors []string) {
	for i, victim := range victims {
		ref := schema.ParseRef("Pod", victim)
		s.Preemptions = append(s.Preemptions, schema.Preemption{Action: s.at(seconds), Namespace: ref.Namespace, Pod: ref.Name, Preemptor: preemptors[i]})
	}
}

func (s *stage) autoscale(seconds float64, workload string, from, to int32) {
	s.fact(seconds, schema.Fact{
		Kind: schema.FactHPARescale, Object: schema.ParseRef("HorizontalPodAutoscaler", workload),
		Related: schema.ParseRef("Deployment", workload), From: &from, To: &to,
	})
}

func (s *stage) scaleSet(seconds float64, set string, from, to int32) {
	direction := schema.ScaledUp
	if to < from {
		direction = schema.ScaledDown
	}
	s.fact(seconds, schema.Fact{Kind: schema.FactReplicaSetScaled, Object: schema.ParseRef("ReplicaSet", set), Reason: direction, From: &from, To: &to})
}

func (s *stage) incidents() []schema.Incident { return s.findings().Incidents }

func (s *stage) findings() correlate.Findings {
	s.History.Facts = slices.Values(s.joins)
	slices.SortStableFunc(s.Evidence.Facts, func(a, b schema.Fact) int { return a.Time.Compare(b.Time) })
	return flapping.Find(s.History).Explain(s.Evidence)
}

// verdicts gives a line for each incident.
func (s *stage) verdicts() string {
	var lines []string
	for _, incident := range s.incidents() {
		cause, cycles := incident.Cause, len(incident.Details.(flapping.Details).Cycles)
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(incident.Subject, cycles, cause.Type, cause.Name, cause.Confidence)), " "))
	}
	return strings.Join(lines, "; ")
}
