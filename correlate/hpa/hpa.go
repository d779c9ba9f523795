// Package hpa explains what HorizontalPodAutoscalers did. Kubernetes logs only
// the new size, so it replays the controller's arithmetic to find what bound
// each step.
package hpa

import (
	"fmt"
	"time"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// Kind is the kind of the objects that this package reads.
const Kind = "HorizontalPodAutoscaler"

// Lookback is how far before a step its evidence can lie: the longest window.
const Lookback = time.Hour

// The causes of an hpa-scaling incident.
const (
	CauseMetrics  schema.CauseType = "metrics"
	CauseFight    schema.CauseType = "replica-fight"
	CauseConflict schema.CauseType = "conflicting-hpas"
)

// Input is one cluster's evidence. Rescales are in time order.
type Input struct {
	// Since selects what is reported; anything earlier only explains it.
	Since    time.Time
	Rescales []schema.Rescale
	HPAs     []state.Life[kube.HPA]
	// Workloads holds the snapshots of their targets.
	Workloads []schema.Object
	Manager   manager.History

	// facts holds the failures and the Events of HPAs.
	facts     []schema.Fact
	proposals proposals
}

// Correlate gives one incident for each HPA.
func Correlate(in Input) correlate.Findings {
	var found correlate.Findings
	steps := 0
	for _, a := range autoscalers(in) {
		if !a.seenSince(in.Since) {
			continue
		}
		incident, details := a.explain(in.Since)
		found.Incidents = append(found.Incidents, incident)
		steps += len(details.Steps)
	}
	if len(found.Incidents) > 0 {
		found.Checked = []string{fmt.Sprintf("%s with %s, for oscillation, other writers and shared targets.",
			correlate.Count(len(found.Incidents), "HPA"), correlate.Count(steps, "step"))}
	}
	unsized := 0
	for _, rescale := range in.Rescales {
		if rescale.ByHPA() && rescale.ToSize == nil && !rescale.Time.Before(in.Since) {
			unsized++
		}
	}
	if unsized > 0 {
		found.Checked = append(found.Checked, fmt.Sprintf("Left out: %s by an HPA whose size is not known, since the audit log has no bodies. `backwake sql` lists them in rescales.",
			correlate.Count(unsized, "write")))
	}
	return found
}

// autoscaler is all that is known of one HPA.
type autoscaler struct {
	// ref has no name when only its writes to the target were seen.
	ref, target schema.Ref
	versions    []version
	// own are its rescales, and foreign the target's others.
	own, foreign []schema.Rescale
	proposals    []proposal
	failures     []schema.Fact
	events       []schema.Fact
	// rivals have the same target, whose latest snapshot is workload.
	rivals   []*autoscaler
	workload *state.Version[kube.Workload]
	manager  manager.History
}

// seenSince reports whether the HPA did anything, or was listed, from then on.
func (a *autoscaler) seenSince(since time.Time) bool {
	_, last := a.span()
	failing := len(a.failures) > 0 && (a.ref.Name != "" || !a.recoveredFrom(a.failures[len(a.failures)-1]))
	return (len(a.versions)+len(a.own) > 0 || failing) && !last.Before(since)
}

// span is from the first to the last dated sign of the HPA.
func (a *autoscaler) span() (first, last time.Time) {
	note := func(t time.Time) {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
		if t.After(last) {
			last = t
		}
	}
	for _, version := range a.versions {
		note(version.Object.Meta.CreationTimestamp)
		note(version.Time)
	}
	for _, step := range a.own {
		note(step.Time)
	}
	for _, failure := range a.failures {
		note(failure.Time)
	}
	return first, last
}
