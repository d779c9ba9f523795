package hpa

import (
	"fmt"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// Hold says why an HPA rests where it does.
type Hold string

// The reasons to rest.
const (
	HoldOnTarget      Hold = "on-target"
	HoldTolerance     Hold = "tolerance"
	HoldStabilization Hold = "stabilization"
	HoldPolicy        Hold = "policy"
	HoldMin           Hold = "min"
	HoldMax           Hold = "max"
	HoldFailedMetrics Hold = "failed-metrics"
	HoldFailedScale   Hold = "failed-scale"
	HoldAmbiguous     Hold = "ambiguous-selector"
	HoldZeroReplicas  Hold = "zero-replicas"
	// HoldUnexplained is a status whose metrics imply another size.
	HoldUnexplained Hold = "unexplained"
)

// holdCauses complete "Cause (proven): " for an HPA that took no step.
var holdCauses = map[Hold]string{
	HoldOnTarget:      "the metrics ask for the size that it has.",
	HoldTolerance:     "the metrics are too near their target to act on.",
	HoldStabilization: "a stabilization window holds back what the metrics ask for.",
	HoldPolicy:        "its behavior holds back what the metrics ask for.",
	HoldMin:           "the metrics ask for less than minReplicas.",
	HoldMax:           "the metrics ask for more than maxReplicas.",
	HoldFailedMetrics: "it has no reading to act on.",
	HoldFailedScale:   "it cannot reach its target, whatever the metrics say.",
	HoldZeroReplicas:  "its target was scaled to zero, so it ignores the metrics.",
}

const reasonAmbiguous = "AmbiguousSelector"

// holding is why the HPA is at its last known size.
type holding struct {
	hold Hold
	// words completes "It rests at 11 ".
	words    string
	size     *int32
	time     time.Time
	basis    schema.Basis
	evidence schema.Evidence
}

func (h holding) String() string {
	if h.size == nil {
		return "It does not scale " + h.words + "."
	}
	return fmt.Sprintf("It rests at %d %s.", *h.size, h.words)
}

// holding reads the latest evidence that follows the last step.
func (a *autoscaler) holding(steps []step) (holding, bool) {
	var last step
	if len(steps) > 0 {
		last = steps[len(steps)-1]
	}
	if a.versions.deleted() {
		return holding{}, false
	}
	held, ok := a.heldByStatus(last)
	if len(a.failures) > 0 && (!ok || held.basis != schema.Stated && held.hold == HoldFailedMetrics) {
		if failure := a.failures[len(a.failures)-1]; !failure.Time.Before(last.rescale.Time) && !a.recoveredFrom(failure) {
			hold, words := failed(failure.Reason, failure.Text)
			if !failure.Time.IsZero() {
				words = fmt.Sprintf("as of %s, %s", correlate.Clock(failure.Time), words)
			}
			return holding{hold, words, last.rescale.ToSize, failure.Time, schema.Stated, failure.Evidence()}, true
		}
	}
	return held, ok
}

// recoveredFrom reports whether a later sync had its metrics, or the failure is
// a lost race, after which the next sync writes again.
func (a *autoscaler) recoveredFrom(failure schema.Fact) bool {
	proposedSince := a.proposals.FirstAfter(failure.Time.Add(failure.Slack)) < a.proposals.Len()
	return proposedSince && strings.Contains(failure.Reason, "Metric") || strings.Contains(failure.Text, "the object has been modified")
}

// heldByStatus reads the latest status that agrees with the last step. A
// snapshot's time is only a lower bound, so the size is what dates it.
func (a *autoscaler) heldByStatus(last step) (holding, bool) {
	for v := range a.versions.surestFirst {
		status := v.Object.Status
		written := v.Sighting.Change != schema.ChangeSnapshot && v.Time.After(last.rescale.Time)
		agrees := last.rescale.ToSize == nil || status.CurrentReplicas == last.ToSize || ableReason(v) == reasonRescaled && status.DesiredReplicas == last.ToSize
		if len(status.Conditions) == 0 && (!hasRange(v) || status.CurrentReplicas == 0) || !written && !agrees {
			continue
		}
		if v.Sighting.Change != schema.ChangeSnapshot && !written {
			break
		}
		held := holding{size: new(status.CurrentReplicas), time: v.Time, basis: schema.Stated, evidence: v.Evidence()}
		switch {
		case v.Time.Before(last.rescale.Time):
			held.time = last.rescale.Time
		case v.Sighting.Change == schema.ChangeSnapshot && v.Time.Equal(v.Object.Meta.CreationTimestamp):
			held.time = time.Time{} // Nothing else dates the snapshot.
		}
		r := rulesOf(v.Object, a.manager.At(v.Time))
		if held.hold, held.words = r.heldByCondition(v); held.hold == "" && ableReason(v) != reasonRescaled {
			held.basis = schema.ByReplay
			held.hold, held.words = r.heldByMetrics(v)
		}
		if status.CurrentReplicas == 0 && held.hold != HoldZeroReplicas {
			held.size = nil
		}
		return held, held.hold != ""
	}
	return holding{}, false
}

func failed(reason, message string) (Hold, string) {
	message = strings.TrimSuffix(strings.TrimPrefix(message, "the HPA was unable to compute the replica count: "), ".")
	switch {
	case reason == reasonAmbiguous:
		return HoldAmbiguous, "because another HPA selects the same pods"
	case reason == "ScalingDisabled":
		return HoldZeroReplicas, "because an HPA is switched off while its target has no replicas"
	case strings.HasPrefix(reason, "Backoff"):
		return HoldStabilization, "because releases before 1.12 pause after each step: " + message
	case strings.Contains(reason, "Metric"):
		return HoldFailedMetrics, "because its metrics failed: " + message
	}
	return HoldFailedScale, "because it cannot read or write its target: " + message
}

// heldByCondition gives the reason that the status itself states, if any.
func (r rules) heldByCondition(v version) (Hold, string) {
	for _, name := range []string{"AbleToScale", "ScalingActive"} {
		if condition := v.Object.Status.Conditions.Get(name); condition.Status == "False" {
			return failed(condition.Reason, condition.Message)
		}
	}
	if ableReason(v) == reasonRescaled {
		return "", ""
	}
	var wish string
	metric, hasMetric := r.leadingReading(v.Object)
	if hasMetric {
		wish = fmt.Sprintf("; %s, which implies %d", metric, metric.implied)
	}
	// The limits apply after the window, so they can refer to a peak that is past.
	pastPeak := stabilized(v, down) && hasMetric && metric.implied < v.Object.Status.CurrentReplicas
	// Conditions can be pasted without the spec.
	known := func(rule string) string {
		if !hasSpec(v) {
			return ""
		}
		return " (" + rule + ")"
	}
	switch limited := limitedReason(v); {
	case limited == reasonTooMany && !pastPeak:
		return HoldMax, "because it is at maxReplicas" + wish
	case limited == reasonTooFew:
		return HoldMin, "because it is at minReplicas" + wish
	case limited == reasonUpLimit, limited == reasonDownLimit:
		d := up
		if limited == reasonDownLimit {
			d = down
		}
		if r.toward(d).selectPolicy == selectDisabled {
			return HoldPolicy, fmt.Sprintf("because %s.selectPolicy is Disabled%s", pick(d, "scaleUp", "scaleDown"), wish)
		}
		return HoldPolicy, fmt.Sprintf("until its %s policy%s allows the next step%s", pick(d, "scale-up", "scale-down"), known(r.rateWords(d)), wish)
	case stabilized(v, down):
		return HoldStabilization, fmt.Sprintf("until a higher recommendation leaves the stabilization window%s%s", known(correlate.Duration(r.down.window)), wish)
	case stabilized(v, up):
		return HoldStabilization, fmt.Sprintf("until a lower recommendation leaves the stabilization window%s%s", known(correlate.Duration(r.up.window)), wish)
	}
	return "", ""
}

// heldByMetrics works the reason out from the status's readings.
func (r rules) heldByMetrics(v version) (Hold, string) {
	metric, ok := r.leadingReading(v.Object)
	size := v.Object.Status.CurrentReplicas
	_, unread := readings(v.Object)
	switch {
	case len(unread) > 0 && !hasSpec(v):
		return HoldFailedMetrics, fmt.Sprintf("with no reading of %s, and it does not scale down without one", correlate.List(correlate.Distinct(unread)))
	case !ok:
		return "", ""
	case metric.implied == size && size > max(r.min, 1) && metric.ratio < 1-r.down.tolerance:
		return HoldOnTarget, fmt.Sprintf("because that is what the metrics ask for: %s, and with one pod fewer it would be %.0f%% over",
			metric, max(100*(metric.ratio*float64(size)/float64(size-1)-1), 1))
	case metric.implied == size:
		return HoldOnTarget, fmt.Sprintf("because that is what the metrics ask for: %s", metric)
	case r.tolerated(metric):
		tolerance := r.toward(directionOf(size, metric.implied)).tolerance
		return HoldTolerance, fmt.Sprintf("because of the tolerance: %s, which implies %d, but a ratio of %.3g is within %.3g%% of 1",
			metric, metric.implied, metric.ratio, 100*tolerance)
	case metric.implied > size && size == r.max:
		return HoldMax, fmt.Sprintf("because it is at maxReplicas; %s, which implies %d", metric, metric.implied)
	case metric.implied < size && size == r.min:
		return HoldMin, fmt.Sprintf("because it is at minReplicas; %s, which implies %d", metric, metric.implied)
	case limitedReason(v) == reasonWithinRange:
		return HoldUnexplained, fmt.Sprintf("although %s, which implies %d. The controller multiplies by the pods that it measured, "+
			"and allows for those that are unready or have no sample; the status does not say how many there were", metric, metric.implied)
	case len(v.Object.Status.Conditions) == 0:
		return HoldUnexplained, fmt.Sprintf("although %s, which implies %d. A stabilization window or a policy may be holding it: its conditions would tell", metric, metric.implied)
	}
	return "", ""
}
