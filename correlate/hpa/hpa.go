// Package hpa explains what HorizontalPodAutoscalers did. Kubernetes logs only
// the new size, so it replays the controller's arithmetic to find what bound
// each step.
package hpa

import (
	"fmt"
	"time"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/correlate/paged"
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

// Correlate tells one incident for each HPA, as it goes, and gives the rest of its findings.
func Correlate(in *Input, tell func(schema.Incident)) correlate.Findings {
	var found correlate.Findings
	hpas, steps := 0, 0
	for _, known := range in.autoscalers() {
		a := in.withRescales(*known)
		if !a.seenSince(in.since) {
			continue
		}
		if a.toldFrom.After(in.since) {
			found.Assumptions = append(found.Assumptions, a.name()+": "+correlate.Curtailed(a.toldFrom))
		}
		a.rivals = make([]*autoscaler, len(known.rivals))
		for i, rival := range known.rivals {
			a.rivals[i] = in.withRescales(*rival)
		}
		incident, details := a.explain(in.since)
		hpas, steps = hpas+1, steps+len(details.Steps)
		tell(incident)
	}
	if hpas > 0 {
		found.Checked = []string{fmt.Sprintf("%s with %s, for oscillation, other writers and shared targets.",
			correlate.Count(hpas, "HPA"), correlate.Count(steps, "step"))}
	}
	if in.unsized > 0 {
		found.Checked = append(found.Checked, fmt.Sprintf("Left out: %s by an HPA whose size is not known, since the audit log has no bodies. `backwake sql` lists them in rescales.",
			correlate.Count(in.unsized, "write")))
	}
	return found
}

// autoscaler is all that is known of one HPA.
type autoscaler struct {
	id identity
	// ref has no name when only its writes to the target were seen.
	ref, target schema.Ref
	versions    history
	proposals   *paged.List[proposal]
	failures    []schema.Fact
	events      []schema.Fact
	// rivals have the same target, whose latest snapshot is workload.
	rivals   []*autoscaler
	workload *state.Version[kube.Workload]
	manager  manager.History

	// own are the latest of its stepCount rescales, and foreign the target's others.
	own, foreign []schema.Rescale
	stepCount    int
	// toldFrom is zero unless there are too many of either to tell them all.
	toldFrom time.Time
}

// seenSince reports whether the HPA did anything, or was listed, from then on.
func (a *autoscaler) seenSince(since time.Time) bool {
	_, last := a.span()
	failing := len(a.failures) > 0 && (a.ref.Name != "" || !a.recoveredFrom(a.failures[len(a.failures)-1]))
	return (a.versions.Len()+len(a.own) > 0 || failing) && !last.Before(since)
}

// span is from the first to the last dated sign of the HPA.
func (a *autoscaler) span() (first, last time.Time) {
	seen := a.versions.seen
	for _, step := range a.own {
		seen.cover(step.Time)
	}
	for _, failure := range a.failures {
		seen.cover(failure.Time)
	}
	return seen.first, seen.last
}
