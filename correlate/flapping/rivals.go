package flapping

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// namedBystanders is how many causes that only share the timing are listed.
const namedBystanders = 4

// ruledOut lists the rivals that the records clear.
func (in *investigation) ruledOut() []schema.RuledOut {
	implicated := map[origin.Cause]bool{}
	for _, r := range in.rises {
		for _, cause := range append([]origin.Cause{r.trace.Cause}, r.trace.Rivals...) {
			implicated[cause], implicated[origin.Cause{Type: cause.Type}] = true, true
		}
	}
	var cleared []schema.RuledOut
	if !implicated[origin.Cause{Type: origin.Descheduler}] {
		cleared = append(cleared, in.clearDescheduler()...)
	}
	if in.verdict.chained() {
		cleared = append(cleared, in.clearBystanders(implicated)...)
	}
	if in.verdict.chained() && !implicated[origin.Cause{Type: origin.Buffer}] {
		victims := in.victims()
		for _, victim := range in.placeholders() {
			if slices.Contains(victims, victim) {
				cleared = append(cleared, schema.RuledOut{Type: origin.Buffer, Name: victim, Why: "These placeholders only replaced the ones that were preempted."})
			}
		}
	}
	if len(in.cycles) > 0 && count(in.cycles, (*rise).emptied) == len(in.cycles) {
		cleared = append(cleared, schema.RuledOut{Type: origin.ScaleDown, Why: "Every removed node was empty, so no pod had to move."})
	}
	return cleared
}

// lead is the stretch before a scale-up in which an operator would look for its cause.
func (r *rise) lead() schema.Span {
	return schema.Span{From: r.Time.Add(-promptly), To: r.Time.Add(r.Slack + correlate.Disorder)}
}

// nearby is what the descheduler did just before the cycles' scale-ups.
type nearby struct {
	// cycles counts those that an eviction came before, and watched those that a run did.
	cycles, watched int
	workloads       []string
}

func (in *investigation) deschedulerNearby() nearby {
	var near nearby
	for _, r := range in.cycles {
		before := len(near.workloads)
		near.workloads = append(near.workloads, each(in.descheduled(r.lead()), in.evictedWorkload)...)
		near.cycles += min(1, len(near.workloads)-before)
		near.watched += min(1, len(in.runsDuring(r.lead())))
	}
	near.workloads = correlate.ByFrequency(near.workloads)
	return near
}

func (c *cluster) descheduled(span schema.Span) []schema.Eviction {
	evictions := correlate.Between(c.Evictions, func(e schema.Eviction) time.Time { return e.Time }, span)
	return slices.DeleteFunc(slices.Clone(evictions), func(e schema.Eviction) bool { return e.Actor != schema.ActorDescheduler })
}

func (c *cluster) runsDuring(span schema.Span) []schema.DeschedulerRun {
	return correlate.Between(c.runs, func(run schema.DeschedulerRun) time.Time { return run.Time }, span)
}

// clearDescheduler rules the descheduler out if it is on record as having evicted
// nothing, or if the pods lead elsewhere.
func (in *investigation) clearDescheduler() []schema.RuledOut {
	span := in.span()
	span.From = span.From.Add(-origin.Lookback)
	runs, evictions := in.runsDuring(span), in.descheduled(span)
	if len(in.cycles) == 0 || len(runs)+len(evictions) == 0 {
		return nil
	}
	workloads := correlate.ByFrequency(each(evictions, in.evictedWorkload))
	involved := slices.DeleteFunc(slices.Concat(in.roots(), in.victims()), func(name string) bool { return !slices.Contains(workloads, name) })
	idle := len(evictions) == 0 && !slices.ContainsFunc(runs, func(run schema.DeschedulerRun) bool {
		return !run.DryRun && (run.Evicted == nil || *run.Evicted > 0)
	})
	rival := schema.RuledOut{Type: origin.Descheduler, Name: in.DeschedulerOf(first(evictions))}
	switch {
	case idle && (in.verdict.chained() || in.deschedulerNearby().watched == len(in.cycles)):
		rival.Why = fmt.Sprintf("It ran %s and evicted nothing.", times(len(runs)))
	case !in.verdict.chained() || len(evictions) == 0:
		return nil
	case len(involved) > 0:
		rival.Why = fmt.Sprintf("It evicted pods of %s too, but those evictions do not account for the pods that needed a node.", correlate.List(involved))
	default:
		rival.Why = fmt.Sprintf("It evicted only pods of %s, whose replacements did not lead to these scale-ups.", correlate.List(workloads))
	}
	return []schema.RuledOut{rival}
}

// clearBystanders rules out what made pods just before most of the scale-ups, but not those pods.
func (in *investigation) clearBystanders(implicated map[origin.Cause]bool) []schema.RuledOut {
	var active []origin.Cause
	for _, r := range in.verdict.explained {
		active = append(active, in.Active(r.lead())...)
	}
	groups := correlate.GroupBy(active, func(cause origin.Cause) origin.Cause { return cause })
	slices.SortStableFunc(groups, func(a, b []origin.Cause) int { return len(b) - len(a) })
	// A guilty descheduler whose workload is not known may be any of the CronJobs.
	disguised := in.verdict.Type == origin.Descheduler && !strings.Contains(in.verdict.Name, "/")
	var cleared []schema.RuledOut
	for _, alike := range groups {
		cause := alike[0]
		if in.IsDescheduler(cause.Name) || disguised && cause.Type == origin.CronJob {
			continue
		}
		if !implicated[cause] && len(alike)*2 >= len(in.verdict.explained) && len(cleared) < namedBystanders {
			why := fmt.Sprintf("It made pods just before %s, but not the pods that needed a node.", correlate.Count(len(alike), "scale-up"))
			cleared = append(cleared, schema.RuledOut{Type: cause.Type, Name: cause.Name, Why: why})
		}
	}
	return cleared
}
