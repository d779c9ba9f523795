// Package hpa explains what HorizontalPodAutoscalers did. Kubernetes logs only
// the new size, so it replays the controller's arithmetic to find what bound
// each step.
package hpa

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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

// Input is one cluster's evidence. Rescales and Facts are in time order.
type Input struct {
	// Since selects what is reported; anything earlier only explains it.
	Since    time.Time
	Rescales []schema.Rescale
	// HPAs holds their sightings, and Workloads the snapshots of their targets.
	HPAs, Workloads []schema.Object
	// Facts holds proposals, failures and the Events of HPAs.
	Facts   []schema.Fact
	Manager manager.History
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
	return found
}

// autoscaler is all that is known of one HPA.
type autoscaler struct {
	// ref has no name when only its writes to the target were seen.
	ref, target schema.Ref
	versions    []state.Version[kube.HPA]
	// own are its rescales, and foreign the target's others.
	own, foreign []schema.Rescale
	proposals    []schema.Fact
	failures     []schema.Fact
	events       []schema.Fact
	// rivals have the same target, whose latest snapshot is workload.
	rivals   []*autoscaler
	workload *state.Version[kube.Workload]
	manager  manager.History
}

// autoscalers sorts the evidence by HPA.
func autoscalers(in Input) []*autoscaler {
	byName := map[[2]string]*autoscaler{}
	find := func(ref, target schema.Ref) *autoscaler {
		key := [2]string{ref.Key(), ""}
		if ref.Name == "" {
			key[1] = target.Key()
		}
		if byName[key] == nil {
			byName[key] = &autoscaler{ref: schema.Ref{Kind: Kind, Namespace: ref.Namespace, Name: ref.Name}, manager: in.Manager}
		}
		if target.Name != "" {
			byName[key].target = target
		}
		return byName[key]
	}
	for _, rescale := range in.Rescales {
		if rescale.ByHPA() && rescale.ToSize != nil {
			a := find(schema.Ref{Namespace: rescale.Namespace, Name: rescale.HPA}, workloadOf(rescale))
			a.own = append(a.own, rescale)
		}
	}
	for _, life := range state.Build[kube.HPA](in.HPAs) {
		for _, version := range life.Versions {
			target := version.Object.Spec.Target
			a := find(life.Ref, schema.Ref{Kind: target.Kind, Namespace: life.Ref.Namespace, Name: target.Name})
			a.versions = append(a.versions, version)
		}
	}
	for _, fact := range in.Facts {
		switch {
		case fact.Kind == schema.FactHPAFailure:
			a := find(fact.Object, schema.Ref{})
			a.failures = append(a.failures, fact)
		case fact.Kind == schema.FactEvent && fact.Reason == "SuccessfulRescale":
			a := find(fact.Object, schema.Ref{})
			a.events = append(a.events, fact)
		case fact.Kind == schema.FactHPAProposal && fact.Object.Name != "":
			find(fact.Object, fact.Related)
		}
	}
	all := slices.SortedFunc(maps.Values(byName), func(a, b *autoscaler) int {
		return cmp.Or(cmp.Compare(a.ref.Key(), b.ref.Key()), cmp.Compare(a.target.Key(), b.target.Key()))
	})
	addTargets(all, in)
	return all
}

// addTargets gives each HPA the evidence that names only its target.
func addTargets(all []*autoscaler, in Input) {
	byTarget := map[string][]*autoscaler{}
	for _, a := range all {
		slices.SortStableFunc(a.versions, func(x, y state.Version[kube.HPA]) int { return x.Time.Compare(y.Time) })
		slices.SortStableFunc(a.own, compareSteps)
		if target := a.presumedTarget(); target.Name != "" {
			byTarget[target.Key()] = append(byTarget[target.Key()], a)
		}
	}
	each := func(target schema.Ref, add func(*autoscaler)) {
		for _, a := range byTarget[target.Key()] {
			if a.target.Kind == "" || target.Kind == "" || a.target.Kind == target.Kind {
				add(a)
			}
		}
	}
	for _, rival := range all {
		each(rival.target, func(a *autoscaler) {
			if a != rival && a.target.Name != "" && a.ref.Name != "" && rival.ref.Name != "" {
				a.rivals = append(a.rivals, rival)
			}
		})
	}
	for _, rescale := range in.Rescales {
		if !rescale.ByHPA() && rescale.ToSize != nil {
			each(workloadOf(rescale), func(a *autoscaler) { a.foreign = append(a.foreign, rescale) })
		}
	}
	for _, fact := range in.Facts {
		if fact.Kind == schema.FactHPAProposal && fact.To != nil {
			each(fact.Related, func(a *autoscaler) {
				if fact.Object.Name == "" || fact.Object.Name == a.ref.Name {
					a.proposals = append(a.proposals, fact)
				}
			})
		}
	}
	for _, life := range state.Build[kube.Workload](in.Workloads) {
		each(life.Ref, func(a *autoscaler) { a.workload = new(life.Last()) })
	}
}

// presumedTarget falls back on the custom of naming an HPA after its target.
func (a *autoscaler) presumedTarget() schema.Ref {
	return cmp.Or(a.target, schema.Ref{Namespace: a.ref.Namespace, Name: a.ref.Name})
}

// compareSteps orders by time. Rows of one age keep to the direction that
// their reason gives.
func compareSteps(a, b schema.Rescale) int {
	signed := func(r schema.Rescale) int32 { return *r.ToSize * int32(cmp.Or(statedDirection(r), up)) }
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(signed(a), signed(b)))
}

func workloadOf(rescale schema.Rescale) schema.Ref {
	return schema.Ref{Kind: rescale.WorkloadKind, Namespace: rescale.Namespace, Name: rescale.Workload}
}

// seenSince reports whether the HPA did anything, or was listed, from then on.
func (a *autoscaler) seenSince(since time.Time) bool {
	_, last := a.span()
	return len(a.versions)+len(a.own)+len(a.failures) > 0 && !last.Before(since)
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
