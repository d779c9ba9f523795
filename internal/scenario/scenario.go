// Package scenario makes up clusters whose nodes flap for a known reason, and
// writes what their controllers would have logged, in the real formats. The same
// Spec always gives the same bytes. Everything that it writes is synthetic.
package scenario

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"backwake/schema"
)

// Source is one file of a scenario, by its name.
type Source string

// The sources. Autoscaler is cluster-autoscaler's log, or Karpenter's.
const (
	Autoscaler        Source = "autoscaler.log"
	Descheduler       Source = "descheduler.log"
	Scheduler         Source = "kube-scheduler.log"
	ControllerManager Source = "kube-controller-manager.log"
	Events            Source = "events.json"
	Audit             Source = "audit.log"
	Cloud             Source = "cloud.json"
)

// Sources lists every source.
func Sources() []Source {
	return []Source{Autoscaler, Descheduler, Scheduler, ControllerManager, Events, Audit, Cloud}
}

// Spec describes a cluster and what goes wrong in it.
type Spec struct {
	Seed uint64
	// Start is on the hour. The first cause acts one Period later.
	Start time.Time
	// Period is the time between scale-ups. Under ten minutes, the timers are shortened to suit.
	Period time.Duration
	Cycles int
	// Nodes is the size of each group.
	Nodes int
	// Bystanders is how many unrelated workloads scale, roll out or run Jobs in each period.
	Bystanders int
	Groups     []Group
	// Karpenter takes the place of cluster-autoscaler.
	Karpenter bool
	// Old picks the spellings of Kubernetes 1.22 and the controllers of its time.
	Old bool
	// Verbose adds the lines that the autoscaler writes about every node in every loop.
	Verbose bool
	// LostEvents is the share of Events that are never sent.
	LostEvents float64
	// Skew is the most by which two sources' clocks differ.
	Skew time.Duration
}

// Group is a node group that flaps.
type Group struct {
	Cause Cause
	// Sometimes, if set, takes the place of the cause in every third cycle.
	Sometimes Cause
	// Together makes the descheduler evict as many of the same pods, at the same
	// moment, as the cause adds.
	Together bool
	// Placeholders puts overprovisioning pods between the cause and the scale-up.
	Placeholders bool
	Decoys       []Decoy
}

// Scenario is what a cluster logged, and the truth about it.
type Scenario struct {
	Files map[Source][]byte
	// Truths are in the order of the groups.
	Truths []Truth
}

// Truth is why one group flaps.
type Truth struct {
	Group  string
	Cycles int
	// Culprits holds every cause of any of its scale-ups, the main one first.
	Culprits []Culprit
}

// Culprit is a cause as a report names it.
type Culprit struct {
	Type schema.CauseType
	Name string
}

// Generate plays a spec out.
func Generate(spec Spec) Scenario {
	w := newWorld(spec)
	var truths []Truth
	for i, group := range spec.Groups {
		truths = append(truths, w.newPool(i, group).play())
	}
	w.playBystanders()
	return Scenario{Files: w.files(), Truths: truths}
}

// Write saves the sources that hold anything in a folder, which it makes.
func (s Scenario) Write(dir string, sources ...Source) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("write scenario: %w", err)
	}
	for _, source := range sources {
		if text := s.Files[source]; len(text) > 0 {
			if err := os.WriteFile(filepath.Join(dir, string(source)), text, 0o600); err != nil {
				return fmt.Errorf("write scenario: %w", err)
			}
		}
	}
	return nil
}

// Random draws a spec. Seeds in a row go through the causes in turn, on
// different days and under different names, so they can share a cluster.
func Random(seed uint64) Spec {
	random := rand.New(rand.NewPCG(seed, 0))
	causes := Causes()
	cause := causes[seed%uint64(len(causes))]
	spec := Spec{
		Seed:       seed,
		Start:      time.Date(2025, time.January, 1+int(seed%180)*2, random.IntN(24), 0, 0, 0, time.UTC),
		Period:     pick(random, 2*time.Minute, 20*time.Minute, 30*time.Minute, time.Hour),
		Cycles:     3 + random.IntN(4),
		Nodes:      pick(random, 3, 10, 30, 100, 1000),
		Karpenter:  cause.needsKarpenter() || cause.isWorkload() && random.IntN(4) == 0,
		Old:        random.IntN(3) == 0,
		LostEvents: pick(random, 0, 0, 0.1, 0.3),
		Skew:       pick(random, 0, 500*time.Millisecond, 2*time.Second),
		Groups:     []Group{randomGroup(random, cause)},
	}
	spec.Bystanders = 1 + spec.Nodes/25
	if random.IntN(4) == 0 {
		spec.Groups = append(spec.Groups, randomGroup(random, pick(random, workloadCauses...)))
	}
	return spec
}

func randomGroup(random *rand.Rand, cause Cause) Group {
	group := Group{Cause: cause, Placeholders: cause.isWorkload() && random.IntN(2) == 0}
	for _, decoy := range []Decoy{EvictsOthers, EvictsAtOtherTimes, OtherHPA, OtherRollout, OtherCronJob, StuckPod} {
		if random.IntN(3) == 0 {
			group.Decoys = append(group.Decoys, decoy)
		}
	}
	switch second := pick(random, workloadCauses...); {
	case !cause.isWorkload():
	case random.IntN(5) == 0 && second != cause:
		group.Sometimes = second
	case random.IntN(4) == 0 && cause == ByHPA:
		group.Together = true
	}
	return group
}

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}
