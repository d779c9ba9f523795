package hpa

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"backwake/correlate"
	"backwake/schema/kube"
)

// words gives a step's arithmetic.
func (s step) words() string {
	text := s.limitWords()
	if s.DelayedSeconds != nil && *s.DelayedSeconds > 0 {
		text += fmt.Sprintf(" It first waited %s for the %s stabilization window.",
			correlate.Duration(seconds(int32(*s.DelayedSeconds))), correlate.Duration(s.rules.toward(s.direction).window))
	}
	return text
}

func (s step) limitWords() string {
	switch reason := reasonOf(s.rescale); {
	case reason == reasonBelowMin, s.bound == nil && slices.Contains(s.LimitedBy, LimitMin):
		return "The size was below minReplicas, so it went straight there."
	case reason == reasonAboveMax, s.bound == nil && slices.Contains(s.LimitedBy, LimitMax):
		return "The size was above maxReplicas, so it went straight there."
	case s.bound == nil && s.Recommended != nil && *s.Recommended == s.ToSize:
		return "The metrics asked for exactly this."
	case s.bound == nil && s.direction == 0:
		return "The old size is not known, so the step cannot be replayed."
	case s.bound == nil:
		return "What bound it cannot be known without the HPA's spec."
	case s.LimitedBy == nil:
		return "The size of an earlier step in the same period is not known, so it cannot be replayed."
	case slices.Contains(s.LimitedBy, LimitStabilization):
		return fmt.Sprintf("%d was the %s recommendation in the stabilization window.", s.ToSize, pick(s.direction, s.upExtreme(), "highest"))
	case s.direction.beyond(s.ToSize, s.bound.size):
		return fmt.Sprintf("The spec allows only %d, so it may have been different then, or the controller had restarted.", s.bound.size)
	case len(s.LimitedBy) == 0 && s.Inferred:
		return fmt.Sprintf("No rate limit bound it: %d was allowed.", s.bound.size)
	case len(s.LimitedBy) == 0:
		return "It went all the way that the metrics asked."
	case s.bound.size != s.ToSize:
		return "Its status says that a policy bound it; steps that were not recorded had used part of the period."
	}
	return s.rules.boundWords(*s.bound, *s.FromSize, s.direction)
}

// upExtreme names the recommendation that a window picks on the way up.
func (s step) upExtreme() string {
	if s.rules.legacy {
		return "highest"
	}
	return "lowest"
}

// boundWords says how the rules arrive at a bound.
func (r rules) boundWords(b bound, from int32, d direction) string {
	switch {
	case b.reason == reasonTooMany:
		return fmt.Sprintf("maxReplicas is %d.", r.max)
	case b.reason == reasonTooFew:
		return fmt.Sprintf("minReplicas is %d.", r.min)
	case r.legacy:
		return fmt.Sprintf("Without behavior one sync may double the size, or go to 4: %d to %d.", from, b.size)
	case len(b.allowances) == 0:
		return fmt.Sprintf("%s.selectPolicy is Disabled.", pick(d, "scaleUp", "scaleDown"))
	}
	sums := make([]string, len(b.allowances))
	tie := true
	for i, allowed := range b.allowances {
		sums[i] = allowed.words(d)
		tie = tie && allowed.size == b.allowances[0].size
	}
	text := strings.Join(sums, "; ")
	switch {
	case len(sums) == 1:
	case tie:
		text += "; they tie"
	case r.toward(d).selectPolicy == selectMin:
		text += "; Min takes the smaller change"
	default:
		text += "; Max takes the bigger change"
	}
	return text + "."
}

// words gives "Percent allows 72 - 10% = 64.8, rounded down to 64".
func (a allowance) words(d direction) string {
	sum := fmt.Sprintf("%s allows %d %s %d", a.policy.Type, a.start, pick(d, "+", "-"), a.policy.Value)
	if Limit(a.policy.Type) != LimitPercent {
		return fmt.Sprintf("%s = %d", sum, a.size)
	}
	exact := max(float64(int64(a.start)*(100+int64(d)*int64(a.policy.Value)))/100, 0)
	if exact == float64(a.size) {
		return fmt.Sprintf("%s%% = %d", sum, a.size)
	}
	rounded := "rounded " + pick(d, "up", "down")
	if exact == math.Trunc(exact) {
		rounded = "which floating-point error takes"
	}
	return fmt.Sprintf("%s%% = %s, %s to %d", sum, strconv.FormatFloat(exact, 'f', -1, 64), rounded, a.size)
}

func policyWords(policy kube.ScalingPolicy) string {
	return fmt.Sprintf("%s %d per %ds", policy.Type, policy.Value, policy.PeriodSeconds)
}

// rateWords sums up one direction's policies.
func (r rules) rateWords(d direction) string {
	rules := r.toward(d)
	switch {
	case r.legacy:
		return pick(d, "double, or to 4, per sync", "no limit")
	case rules.selectPolicy == selectDisabled:
		return "Disabled"
	}
	policies := make([]string, len(rules.policies))
	for i, policy := range rules.policies {
		policies[i] = policyWords(policy)
	}
	if len(policies) == 1 {
		return policies[0]
	}
	return rules.selectPolicy + " of " + english.WordSeries(policies, "and")
}

func limitNames(limits []Limit) string {
	names := make([]string, len(limits))
	for i, limit := range limits {
		names[i] = string(limit)
	}
	return strings.Join(names, " and ")
}

func stepsSentence(steps []step) string {
	if len(steps) == 1 && steps[0].FromSize == nil {
		return fmt.Sprintf("1 step, to %d.", steps[0].ToSize)
	}
	return fmt.Sprintf("%s: %s.", correlate.Count(len(steps), "step"), path(steps))
}

// path gives the sizes that steps went through, such as "80 → 72 → 64".
func path(steps []step) string {
	const shown, kept = 26, 5
	var sizes []string
	if first := steps[0].FromSize; first != nil {
		sizes = append(sizes, fmt.Sprint(*first))
	}
	for i, s := range steps {
		switch {
		case i > 0 && s.FromSize == nil:
			sizes = append(sizes, "…")
		case i > 0 && *s.FromSize != steps[i-1].ToSize:
			sizes = append(sizes, "…", fmt.Sprint(*s.FromSize))
		}
		sizes = append(sizes, fmt.Sprint(s.ToSize))
	}
	if len(sizes) > shown {
		sizes = slices.Concat(sizes[:kept], []string{"…"}, sizes[len(sizes)-kept:])
	}
	return strings.ReplaceAll(strings.Join(slices.Compact(sizes), " → "), "→ … →", "…")
}

// policyNotes answers what each policy is for, over the longest run of steps
// that policies bound in one direction.
func policyNotes(steps []step) []string {
	run, end := longestPacedRun(steps)
	if len(run) < 2 || len(run[0].bound.allowances) < 2 {
		return nil
	}
	var stretches []string
	for _, same := range correlate.Runs(run, func(a, b step) bool { return slices.Equal(a.LimitedBy, b.LimitedBy) }) {
		verb := "binds"
		if len(same[0].LimitedBy) > 1 {
			verb = "tie"
		}
		stretches = append(stretches, fmt.Sprintf("%s %s from %d to %d", limitNames(same[0].LimitedBy), verb, *same[0].FromSize, same[len(same)-1].ToSize))
	}
	r, d := run[0].rules, run[0].direction
	notes := []string{fmt.Sprintf("The rate is %s: %s.", r.rateWords(d), strings.Join(stretches, "; "))}
	return append(notes, r.withoutEachPolicy(*run[0].FromSize, end))
}

// withoutEachPolicy compares the number of steps with what each policy would
// take alone.
func (r rules) withoutEachPolicy(from, to int32) string {
	d := directionOf(from, to)
	var alone []string
	for _, policy := range r.toward(d).policies {
		single := r
		pick(d, &single.up, &single.down).policies = []kube.ScalingPolicy{policy}
		alone = append(alone, fmt.Sprintf("%d under %s alone", len(single.run(from, to)), policyWords(policy)))
	}
	return fmt.Sprintf("Going from %d to %d takes %s; it would take %s. A policy only caps a step and never causes one.",
		from, to, correlate.Count(len(r.run(from, to)), "step"), english.WordSeries(alone, "and"))
}

// longestPacedRun gives the most steps in a row that a rate bound, and the size
// at which that move ended, with the smaller step that closes it.
func longestPacedRun(steps []step) (longest []step, end int32) {
	paced := func(s step) bool { return s.byRate() && s.bound != nil }
	continues := func(a, b step) bool { return paced(a) && b.direction == a.direction && *b.FromSize == a.ToSize }
	for _, move := range correlate.Runs(steps, continues) {
		run := slices.DeleteFunc(slices.Clone(move), func(s step) bool { return !paced(s) })
		if len(run) > len(longest) {
			longest, end = run, move[len(move)-1].ToSize
		}
	}
	return longest, end
}
