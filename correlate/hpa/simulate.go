package hpa

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// MaxSimulatedSize bounds the sizes of a simulation, and so its steps.
const MaxSimulatedSize = 100_000

// Simulation asks what HPAs do when their metrics change once and then stay.
type Simulation struct {
	HPAs []schema.Object
	// Name, as "name" or "namespace/name", picks one HPA unless it is empty.
	Name string
	// From is the size at the start, and Want what the metrics ask for.
	From, Want int32
}

// Simulate gives one incident for each HPA.
func Simulate(sim Simulation) (correlate.Findings, error) {
	var found correlate.Findings
	for _, life := range state.Build[kube.HPA](sim.HPAs) {
		if sim.Name != "" && sim.Name != life.Ref.Name && sim.Name != life.Ref.Key() {
			continue
		}
		a := &autoscaler{ref: life.Ref, versions: history{List: newVersionPool(paged.Spill{}).NewList()}}
		for _, v := range life.Versions {
			a.versions.add(&v)
		}
		v, _ := a.versions.latest()
		r := rulesOf(v.Object, manager.Defaults())
		if err := r.check(v); err != nil {
			return found, fmt.Errorf("%s %w", a.name(), err)
		}
		found.Incidents = append(found.Incidents, a.simulate(v, r, sim.From, sim.Want))
	}
	if len(found.Incidents) == 0 {
		return found, errors.New("the input holds no such HorizontalPodAutoscaler; give its manifest, or the output of `kubectl get hpa -o yaml`")
	}
	found.Assumptions = []string{"A current Kubernetes release with default flags, and metrics that ask for the same size throughout."}
	return found, nil
}

// check refuses what the API server would.
func (r rules) check(v version) error {
	const longestPeriod, longestWindow = 1800, time.Hour
	if !hasSpec(v) || r.max < r.min {
		return errors.New("needs a whole spec, with maxReplicas no lower than minReplicas; give the output of `kubectl get hpa -o yaml`")
	}
	for _, rules := range []directionRules{r.up, r.down} {
		if !slices.Contains([]string{selectMax, selectMin, selectDisabled}, rules.selectPolicy) || rules.window < 0 || rules.window > longestWindow {
			return errors.New("has an invalid behavior; selectPolicy is Max, Min or Disabled, and a window is 0 to 3600 seconds")
		}
		for _, policy := range rules.policies {
			known := Limit(policy.Type) == LimitPods || Limit(policy.Type) == LimitPercent
			if !known || policy.Value <= 0 || policy.PeriodSeconds <= 0 || policy.PeriodSeconds > longestPeriod {
				return errors.New("has an invalid policy; each needs the type Pods or Percent, a value above 0, and periodSeconds of 1 to 1800")
			}
		}
	}
	return nil
}

// run syncs until the size can change no more.
func (r rules) run(from, wanted int32) []step {
	var steps []step
	var rescales []past
	current := from
	for now := time.Duration(0); current != 0; now += r.manager.SyncPeriod {
		s := r.sync(current, wanted, []past{{now, from}}, rescales)
		if s.ToSize != current {
			s.AfterSeconds = new(int(now.Seconds()))
			if window := r.toward(s.direction).window; s.bound != nil && !slices.ContainsFunc(steps, func(e step) bool { return e.bound != nil }) {
				s.DelayedSeconds = new(int(min(now, window).Seconds()))
			}
			s.Explanation = s.words()
			steps, rescales, current = append(steps, s), append(rescales, past{0, s.ToSize - current}), s.ToSize
		} else if len(rescales) == 0 && now >= max(r.up.window, r.down.window) {
			break
		}
		for i := range rescales {
			rescales[i].age += r.manager.SyncPeriod
		}
		rescales = slices.DeleteFunc(rescales, func(change past) bool { return change.age >= r.longestPeriod() })
	}
	return steps
}

// sync is one pass of the controller.
func (r rules) sync(current, wanted int32, recommendations, rescales []past) step {
	s := step{rules: r, Step: Step{FromSize: &current, Recommended: &wanted, DelayedSeconds: new(0)}}
	if s.ToSize = min(max(current, r.min), r.max); s.ToSize != current {
		s.direction = directionOf(current, s.ToSize)
		s.LimitedBy = []Limit{pick(s.direction, LimitMin, LimitMax)}
		return s
	}
	var limited string
	s.ToSize, limited = r.limit(current, r.stabilize(current, wanted, recommendations), rescales)
	if s.direction = directionOf(current, s.ToSize); s.direction != 0 {
		s.bound = new(r.bound(current, s.direction, rescales))
		s.LimitedBy, s.Inferred = s.limits(limited, false)
	}
	return s
}

func (a *autoscaler) simulate(v version, r rules, from, wanted int32) schema.Incident {
	steps := r.run(from, wanted)
	details := Details{Steps: []Step{}, OtherWrites: []Write{}, Spec: specOf(v, r)}
	if target := v.Object.Spec.Target; target.Name != "" {
		details.Target = new(target.Kind + "/" + target.Name)
	}
	incident := schema.Incident{
		Kind: schema.HPAScaling, Severity: schema.SeverityInfo, Subject: a.ref.Key(),
		Cause: schema.Cause{Type: CauseMetrics, Confidence: schema.Proven, Explanation: fmt.Sprintf("in this simulation the metrics ask for %d.", wanted)},
		Notes: policyNotes(steps), Fixes: paceFixes(steps),
		Chain: []schema.Link{{
			What: fmt.Sprintf("At %d replicas the metrics start to ask for %d", from, wanted), Basis: schema.Stated,
			Evidence: []schema.Evidence{v.Evidence()}, Lane: schema.LaneReplicas, Episode: 1,
		}},
	}
	final := from
	for _, s := range steps {
		details.Steps, final = append(details.Steps, s.Step), s.ToSize
		incident.Chain = append(incident.Chain, schema.Link{What: s.change() + ": " + s.Explanation, Basis: schema.ByReplay, Lane: schema.LaneReplicas, Episode: 1})
	}
	held := r.restsAt(final, wanted)
	details.Holding, details.HoldingReason = new(held.String()), &held.hold
	incident.Title, incident.Summary = fmt.Sprintf("%s would stay at %d", a.name(), from), held.String()
	if len(steps) > 0 {
		took := correlate.Duration(seconds(int32(*steps[len(steps)-1].AfterSeconds)))
		incident.Title = fmt.Sprintf("%s would go from %d to %d", a.name(), from, final)
		incident.Summary = fmt.Sprintf("%s in %s: %s. %s", correlate.Count(len(steps), "step"), took, path(steps), held)
		incident.Notes = append(incident.Notes, r.toleranceNote(steps, wanted)...)
	}
	incident.Details = details
	return incident
}

// restsAt says why a simulation ended.
func (r rules) restsAt(size, wanted int32) holding {
	d := directionOf(size, wanted)
	held := holding{size: &size}
	switch {
	case size == 0 && d != 0:
		held.hold, held.words = failed("ScalingDisabled", "")
	case d == 0:
		held.hold, held.words = HoldOnTarget, "because that is what the metrics ask for"
	case size == pick(d, r.max, r.min):
		held.hold, held.words = pick(d, HoldMax, HoldMin), "because it is at "+pick(d, "maxReplicas", "minReplicas")
	default:
		held.hold, held.words = HoldPolicy, fmt.Sprintf("because %s.selectPolicy is Disabled", pick(d, "scaleUp", "scaleDown"))
	}
	return held
}

// toleranceNote warns of the step that a real metric would be too near its
// target to cause.
func (r rules) toleranceNote(steps []step, wanted int32) []string {
	for _, s := range steps {
		if s.bound != nil && r.tolerated(reading{ratio: float64(wanted) / float64(*s.FromSize)}) {
			return []string{fmt.Sprintf("A real HPA may stop at %d: there the metric is within the tolerance of its target.", *s.FromSize)}
		}
	}
	return nil
}
