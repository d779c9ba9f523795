package hpa

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

type version = *state.Version[kube.HPA]

func versionsOf(life state.Life[kube.HPA]) []version {
	versions := make([]version, len(life.Versions))
	for i := range versions {
		versions[i] = &life.Versions[i]
	}
	return versions
}

// hasRange reports whether a version gives minReplicas and maxReplicas.
func hasRange(v version) bool { return v.Object.Spec.MaxReplicas > 0 }

// hasSpec reports whether a version also shows if there is a behavior, which a
// row of `kubectl get hpa` does not.
func hasSpec(v version) bool {
	return hasRange(v) && (v.Object.APIVersion != "" || v.Object.Spec.Behavior != nil)
}

// firstAfter is the index of the first version later than t.
func (a *autoscaler) firstAfter(t time.Time) int {
	return sort.Search(len(a.versions), func(i int) bool { return a.versions[i].Time.After(t) })
}

// rulesAt gives the rules of the last version by then that shows enough, or
// else of the first that does.
func (a *autoscaler) rulesAt(t time.Time, enough func(version) bool) (rules, bool) {
	later := a.firstAfter(t)
	for _, v := range slices.Backward(a.versions[:later]) {
		if enough(v) {
			return rulesOf(v.Object, a.manager.At(t)), true
		}
	}
	if i := slices.IndexFunc(a.versions[later:], enough); i >= 0 {
		return rulesOf(a.versions[later+i].Object, a.manager.At(t)), true
	}
	return rules{}, false
}

// latestRules gives the rules as they were last seen.
func (a *autoscaler) latestRules(enough func(version) bool) (rules, bool) {
	_, last := a.span()
	return a.rulesAt(last, enough)
}

// rangeEdits tells of each write that changed minReplicas or maxReplicas.
func (a *autoscaler) rangeEdits() []string {
	var edits []string
	before := ""
	for _, v := range a.versions {
		if !hasRange(v) || v.Sighting.Change == schema.ChangeSnapshot {
			continue
		}
		now := fmt.Sprintf("%d-%d", *cmp.Or(v.Object.Spec.MinReplicas, new(int32(1))), v.Object.Spec.MaxReplicas)
		if before != "" && now != before && v.Sighting.Subresource == "" {
			edits = append(edits, fmt.Sprintf("At %s, %s changed its range from %s to %s.", correlate.Clock(v.Time), v.Sighting.Actor, before, now))
		}
		before = now
	}
	return edits
}

// statusOf returns the index of the status that a step's own sync wrote.
func (a *autoscaler) statusOf(step schema.Rescale) (int, bool) {
	end := step.Time.Add(step.Slack + correlate.Disorder)
	for i := a.firstAfter(step.Time.Add(-correlate.Disorder)); i < len(a.versions) && !a.versions[i].Time.After(end); i++ {
		status := a.versions[i].Object.Status
		if ableReason(a.versions[i]) == reasonRescaled && status.DesiredReplicas == *step.ToSize {
			return i, true
		}
	}
	return 0, false
}

// The reasons of the condition AbleToScale.
const (
	reasonRescaled       = "SucceededRescale"
	reasonUpStabilized   = "ScaleUpStabilized"
	reasonDownStabilized = "ScaleDownStabilized"
)

func ableReason(v version) string { return v.Object.Status.Conditions.Get("AbleToScale").Reason }

func limitedReason(v version) string { return v.Object.Status.Conditions.Get("ScalingLimited").Reason }

func stabilized(v version, d direction) bool {
	return ableReason(v) == pick(d, reasonUpStabilized, reasonDownStabilized)
}
