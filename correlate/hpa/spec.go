package hpa

import (
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// hasRange reports whether a version gives minReplicas and maxReplicas.
func hasRange(v version) bool { return v.Object.Spec.MaxReplicas > 0 }

// hasSpec reports whether a version also shows if there is a behavior, which a
// row of `kubectl get hpa` does not.
func hasSpec(v version) bool {
	return hasRange(v) && (v.Object.APIVersion != "" || v.Object.Spec.Behavior != nil)
}

// rulesAt gives the rules that the HPA's ranges or specs show for a time.
func (a *autoscaler) rulesAt(t time.Time, shown specChanges) (rules, bool) {
	v := shown.at(t)
	if v == nil {
		return rules{}, false
	}
	return rulesOf(v.Object, a.manager.At(t)), true
}

// latestRules gives the rules as they were last seen.
func (a *autoscaler) latestRules(shown specChanges) (rules, bool) {
	_, last := a.span()
	return a.rulesAt(last, shown)
}

// statusOf returns the index of the status that a step's own sync wrote.
func (a *autoscaler) statusOf(step schema.Rescale) (int, bool) {
	end := a.versions.FirstAfter(step.Time.Add(step.Slack + correlate.Disorder))
	for i := a.versions.FirstAfter(step.Time.Add(-correlate.Disorder)); i < end; i++ {
		if v := a.versions.At(i); ableReason(v) == reasonRescaled && v.Object.Status.DesiredReplicas == *step.ToSize {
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
