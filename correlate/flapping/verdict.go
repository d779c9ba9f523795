package flapping

import (
	"cmp"
	"slices"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// verdict is an incident's cause, and the cycles that bear it out.
type verdict struct {
	origin.Cause
	confidence schema.Confidence
	// explained are the cycles that were followed back to it, and alike those
	// that cannot be followed that far but agree as far as they go.
	explained, alike []*rise
	// rivals fit some of its cycles as well as it does.
	rivals []origin.Cause
	// others are the cycles of every other known cause, the most frequent first.
	others [][]*rise
}

// chained reports whether pods link the cause to the scale-ups.
func (v verdict) chained() bool {
	return len(v.explained) > 0 && (v.confidence == schema.Proven || v.confidence == schema.Likely)
}

// judge takes the most frequent cause.
func (in *investigation) judge() verdict {
	if len(in.replacements) > len(in.cycles) {
		return verdict{Cause: origin.RemovalCause(*in.replacements[0].node.removal), confidence: schema.Proven, others: byCause(in.cycles)}
	}
	causes := byCause(in.cycles)
	if len(causes) == 0 {
		return in.unexplained(nil)
	}
	v := verdict{Cause: causes[0][0].trace.Cause, explained: causes[0], others: causes[1:]}
	path := map[string]bool{}
	for _, r := range v.explained {
		for _, workload := range append([]schema.Ref{r.trace.Root}, r.trace.Preempted...) {
			path[workload.Key()] = true
		}
		v.rivals = append(v.rivals, r.trace.Rivals...)
	}
	v.rivals = correlate.Distinct(v.rivals)

	unlike, unseen := 0, 0
	for _, r := range in.cycles {
		switch blind := len(r.trace.Triggers) == 0; {
		case r.trace.Cause.Known():
		case blind && in.rhythm.holds(r.Time), !blind && path[r.trace.Root.Key()]:
			v.alike = append(v.alike, r)
		case blind:
			unseen++
		default:
			unlike++
		}
	}
	support := len(v.explained) + len(v.alike)
	if unlike > support {
		return in.unexplained(causes)
	}
	v.confidence = in.confidence(v, unseen <= support)
	if count(v.explained, func(r *rise) bool { return r.trace.Ambiguous })*2 > len(v.explained) {
		v.confidence = schema.Suspected
	}
	// A guess at a few of the cycles says less than the pattern of them all.
	if v.confidence == schema.Suspected && len(v.explained)*3 <= len(in.cycles) {
		return in.unexplained(causes)
	}
	return v
}

// confidence grades a cause. Proof of it in some cycles stands for the rest
// only if it is typical of those that the records reach.
func (in *investigation) confidence(v verdict, typical bool) schema.Confidence {
	proven, reached := 0, 0
	for _, r := range slices.Concat(v.explained, v.alike) {
		if r.confidence(false) == schema.Proven {
			proven++
		}
		if r.trace.Witnessed {
			reached++
		}
	}
	switch {
	case typical && proven > 0 && proven*2 >= reached:
		return schema.Proven
	// Events fold an HPA's repeats into one, which dates only the first and the last.
	case proven > 0 && v.Type == origin.HPA && len(v.alike) > 0:
		return schema.Likely
	case count(in.rises, func(r *rise) bool { return r.trace.Cause == v.Cause && r.linked() }) > 1:
		return schema.Likely
	}
	return schema.Suspected
}

// linked reports whether pods lead from a scale-up back to one cause, and no rival.
func (r *rise) linked() bool {
	return r.trace.Cause.Known() && !r.pattern && !r.trace.Ambiguous
}

// confidence grades one scale-up's own cause.
func (r *rise) confidence(repeats bool) schema.Confidence {
	switch {
	case !r.trace.Cause.Known():
		return schema.Unknown
	case !r.linked():
		return schema.Suspected
	case r.trace.Cause.Type == SizeOwner || r.trace.Cause.Type == MinSize, r.PodsStated && !r.trace.Guessed():
		return schema.Proven
	case repeats:
		return schema.Likely
	}
	return schema.Suspected
}

// unexplained gives the verdict when the scale-ups show at most a pattern.
func (in *investigation) unexplained(minor [][]*rise) verdict {
	v := verdict{Cause: origin.Cause{Type: schema.CauseUnknown}, confidence: schema.Unknown, others: minor}
	if workload, rolling := in.rollingWorkload(); rolling {
		v.Cause, v.confidence = origin.Cause{Type: origin.Rollout, Name: workload}, schema.Suspected
	} else if in.rhythm.every > 0 {
		v.Cause, v.confidence = origin.Cause{Type: Schedule, Name: in.rhythm.cron()}, schema.Suspected
	}
	return v
}

// rollingWorkload finds a Deployment whose pods triggered every scale-up, each
// time from a new ReplicaSet.
func (in *investigation) rollingWorkload() (string, bool) {
	const leastRollouts = 3
	var sets, workloads []string
	for _, r := range in.rises {
		if len(r.trace.Triggers) == 0 {
			return "", false
		}
		set := in.OwnerOf(r.trace.Triggers[0])
		if workload := in.WorkloadOf(set); workload.Kind == "Deployment" {
			sets, workloads = append(sets, set.Key()), append(workloads, workload.Key())
		}
	}
	if len(in.rises) < leastRollouts || len(correlate.Distinct(sets)) < len(in.rises) || len(correlate.Distinct(workloads)) > 1 {
		return "", false
	}
	return workloads[0], true
}

// byCause groups the cycles that have a cause, the most frequent first, and
// among equals the better proven.
func byCause(cycles []*rise) [][]*rise {
	known := slices.DeleteFunc(slices.Clone(cycles), func(r *rise) bool { return !r.trace.Cause.Known() })
	causes := correlate.GroupBy(known, func(r *rise) origin.Cause { return r.trace.Cause })
	firm := func(rises []*rise) int {
		return count(rises, func(r *rise) bool { return r.confidence(false) == schema.Proven })
	}
	slices.SortStableFunc(causes, func(a, b []*rise) int { return cmp.Or(len(b)-len(a), firm(b)-firm(a)) })
	return causes
}
