package hpa

import (
	"math"
	"slices"
	"time"

	"backwake/schema/kube"
)

// Limit names what kept a step from the size that the metrics asked for.
type Limit string

// The limits. The first two are the types of policy.
const (
	LimitPercent       Limit = "Percent"
	LimitPods          Limit = "Pods"
	LimitMin           Limit = "min"
	LimitMax           Limit = "max"
	LimitStabilization Limit = "stabilization"
	// LimitDefaultRate is the doubling that applies without spec.behavior.
	LimitDefaultRate Limit = "default-rate"
)

// The reasons of the condition ScalingLimited.
const (
	reasonWithinRange = "DesiredWithinRange"
	reasonUpLimit     = "ScaleUpLimit"
	reasonDownLimit   = "ScaleDownLimit"
	reasonTooMany     = "TooManyReplicas"
	reasonTooFew      = "TooFewReplicas"
)

// past is an earlier recommendation, or the change that an earlier rescale made.
type past struct {
	age      time.Duration
	replicas int32
}

// stabilize applies the windows to a recommendation.
func (r rules) stabilize(current, wanted int32, recommendations []past) int32 {
	lowest, highest := wanted, wanted
	for _, earlier := range recommendations {
		if earlier.age < r.up.window {
			lowest = min(lowest, earlier.replicas)
		}
		if earlier.age < r.down.window {
			highest = max(highest, earlier.replicas)
		}
	}
	switch {
	case r.legacy:
		return highest
	case r.manager.Since(minorClampingWindows):
		return min(max(current, lowest), highest)
	case wanted >= current:
		return lowest
	}
	return highest
}

// bound is the furthest that one sync may go in one direction.
type bound struct {
	size int32
	// reason is what ScalingLimited says when a recommendation goes beyond it.
	reason string
	by     []Limit
	// allowances has one entry per policy.
	allowances []allowance
}

// allowance is the size that one policy allows, from the size at the start of
// its period.
type allowance struct {
	policy      kube.ScalingPolicy
	start, size int32
}

// limit applies the policies, min and max to a stabilized recommendation.
func (r rules) limit(current, wanted int32, rescales []past) (int32, string) {
	d := directionOf(current, wanted)
	if d != 0 {
		if b := r.bound(current, d, rescales); d.beyond(wanted, b.size) {
			return b.size, b.reason
		}
	}
	return wanted, reasonWithinRange
}

func (r rules) bound(current int32, d direction, rescales []past) bound {
	b := r.rateBound(current, d, rescales)
	if end := pick(d, r.max, r.min); !d.beyond(end, b.size) {
		b.size, b.reason, b.by = end, pick(d, reasonTooMany, reasonTooFew), []Limit{pick(d, LimitMax, LimitMin)}
	}
	return b
}

func (r rules) rateBound(current int32, d direction, rescales []past) bound {
	const legacyFactor, legacyFloor = 2, 4
	b := bound{size: current, reason: pick(d, reasonUpLimit, reasonDownLimit)}
	rules := r.toward(d)
	switch {
	case r.legacy:
		b.size, b.by = pick(d, max(legacyFactor*current, legacyFloor), 0), []Limit{LimitDefaultRate}
		return b
	case rules.selectPolicy == selectDisabled:
		return b
	}
	preferred := d
	if rules.selectPolicy == selectMin {
		preferred = -d
	}
	for i, policy := range rules.policies {
		start := r.periodStart(current, d, policy, rescales)
		allowed := allowance{policy, start, allowedBy(policy, start, d)}
		b.allowances = append(b.allowances, allowed)
		switch {
		case i == 0 || preferred.beyond(allowed.size, b.size):
			b.size, b.by = allowed.size, []Limit{Limit(policy.Type)}
		case allowed.size == b.size:
			b.by = append(b.by, Limit(policy.Type))
		}
	}
	slices.Sort(b.by)
	b.by = slices.Compact(b.by)
	if d.beyond(current, b.size) {
		b.size = current
	}
	return b
}

// periodStart undoes the HPA's own rescales within a policy's period.
func (r rules) periodStart(current int32, d direction, policy kube.ScalingPolicy, rescales []past) int32 {
	for _, change := range rescales {
		counts := r.manager.Since(minorBothDirections) || directionOf(0, change.replicas) == d
		if counts && change.age < seconds(policy.PeriodSeconds) {
			current -= change.replicas
		}
	}
	return current
}

// allowedBy keeps the controller's floating-point form, in which 10% above 50
// is 56: exact arithmetic would call its steps violations.
func allowedBy(policy kube.ScalingPolicy, start int32, d direction) int32 {
	share := float64(policy.Value) / 100
	size := float64(start) + float64(d)*float64(policy.Value)
	if Limit(policy.Type) == LimitPercent {
		size = pick(d, math.Ceil(float64(start)*(1+share)), math.Trunc(float64(start)*(1-share)))
	}
	return int32(min(max(size, 0), math.MaxInt32))
}

// longestPeriod is how far back any policy looks.
func (r rules) longestPeriod() time.Duration {
	return max(longestOf(r.up.policies), longestOf(r.down.policies))
}

func longestOf(policies []kube.ScalingPolicy) time.Duration {
	var longest int32
	for _, policy := range policies {
		longest = max(longest, policy.PeriodSeconds)
	}
	return seconds(longest)
}
