package hpa

import (
	"cmp"
	"time"

	"backwake/correlate/manager"
	"backwake/schema/kube"
)

// The values of selectPolicy.
const (
	selectMax      = "Max"
	selectMin      = "Min"
	selectDisabled = "Disabled"
)

// The releases that changed the algorithm.
const (
	// Earlier ones took the window of the recommendation's own direction.
	minorClampingWindows = 21
	// Earlier ones left the other direction out of a period's starting size.
	minorBothDirections = 26
	// Earlier ones let several HPAs scale the same pods.
	minorAmbiguousSelector = 26
)

// rules is an HPA's spec with every default filled in.
type rules struct {
	min, max int32
	// legacy is set when spec.behavior is absent, which selects other code.
	legacy   bool
	up, down directionRules
	manager  manager.Settings
}

type directionRules struct {
	window       time.Duration
	selectPolicy string
	policies     []kube.ScalingPolicy
	tolerance    float64
}

func rulesOf(hpa kube.HPA, settings manager.Settings) rules {
	behavior := hpa.Spec.Behavior
	r := rules{min: 1, max: hpa.Spec.MaxReplicas, legacy: behavior == nil, manager: settings}
	if hpa.Spec.MinReplicas != nil {
		r.min = *hpa.Spec.MinReplicas
	}
	behavior = cmp.Or(behavior, &kube.Behavior{})
	everything := kube.ScalingPolicy{Type: string(LimitPercent), Value: 100, PeriodSeconds: 15}
	fourPods := kube.ScalingPolicy{Type: string(LimitPods), Value: 4, PeriodSeconds: 15}
	r.up = withDefaults(behavior.ScaleUp, directionRules{0, selectMax, []kube.ScalingPolicy{fourPods, everything}, settings.Tolerance})
	r.down = withDefaults(behavior.ScaleDown, directionRules{settings.DownWindow, selectMax, []kube.ScalingPolicy{everything}, settings.Tolerance})
	return r
}

func withDefaults(written kube.ScalingRules, rules directionRules) directionRules {
	rules.selectPolicy = cmp.Or(written.SelectPolicy, rules.selectPolicy)
	if written.WindowSeconds != nil {
		rules.window = seconds(*written.WindowSeconds)
	}
	if len(written.Policies) > 0 {
		rules.policies = written.Policies
	}
	if written.Tolerance != nil {
		rules.tolerance = written.Tolerance.AsApproximateFloat64()
	}
	return rules
}

// direction is the sign of a change in size.
type direction int

const (
	down direction = -1
	up   direction = 1
)

func directionOf(from, to int32) direction { return direction(cmp.Compare(to, from)) }

// beyond reports whether a lies further in this direction than b.
func (d direction) beyond(a, b int32) bool { return d != 0 && directionOf(b, a) == d }

// pick chooses the value for this direction.
func pick[T any](d direction, ifUp, ifDown T) T {
	if d == up {
		return ifUp
	}
	return ifDown
}

func (r rules) toward(d direction) directionRules { return pick(d, r.up, r.down) }

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
