package flapping

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// unnamedGroup is the subject when no record names a node group.
const unnamedGroup = "the cluster"

// removalByResize is the mode of a removal that is known only as a smaller size.
const removalByResize schema.RemovalMode = "resize"

func (r *rise) groupName() string {
	if r.NodeGroup == "" && len(r.after) > 0 {
		return cmp.Or(r.removal().NodeGroup, unnamedGroup)
	}
	return cmp.Or(r.NodeGroup, unnamedGroup)
}

// removal is the last node that went before a cycle's scale-up.
func (r *rise) removal() schema.NodeRemoval {
	for _, removal := range slices.Backward(r.after) {
		if removal.Node != "" {
			return *removal
		}
	}
	return *r.after[len(r.after)-1]
}

// emptied reports whether every node that went before a scale-up was empty.
func (r *rise) emptied() bool {
	return !slices.ContainsFunc(r.after, func(removal *schema.NodeRemoval) bool { return removal.Mode != schema.RemovalEmpty })
}

func (r *rise) gap() time.Duration { return r.Time.Sub(r.removal().Time) }

// departure is a removal that waits for its scale-up.
type departure struct {
	*schema.NodeRemoval
	// home is its group as the scale-ups spell it, or "" if that is not known.
	home  string
	taken bool
}

// pair gives each scale-up the removals that it is the next scale-up after.
func pair(rises []*rise, resizeCalls []schema.Fact, history History) {
	groups := correlate.Distinct(each(rises, func(r *rise) string { return r.NodeGroup }))
	var departures []*departure
	for _, removals := range [][]schema.NodeRemoval{resizes(rises, resizeCalls), history.Removals} {
		for i, removal := range removals {
			if !removal.Replaced && removal.Mode != schema.RemovalUnregistered {
				departures = append(departures, &departure{NodeRemoval: &removals[i], home: homeOf(removal, groups)})
			}
		}
	}
	slices.SortStableFunc(departures, byDeparture)

	previous := map[string]*rise{}
	for _, r := range rises {
		if r.Reason == schema.ScaleUpForReplacement {
			continue
		}
		span := schema.Span{From: r.Time.Add(-history.CycleWindow), To: r.Time}
		before := previous[r.NodeGroup]
		if before != nil {
			span.From = correlate.Later(span.From, before.Time.Add(time.Nanosecond))
		}
		r.take(correlate.Between(departures, func(d *departure) time.Time { return d.Time }, span), before)
		previous[r.NodeGroup] = r
	}
}

// take claims the group's own departures, and those of no known group as far as the sizes allow.
func (r *rise) take(departures []*departure, before *rise) {
	var own, strays []*departure
	for _, d := range departures {
		switch {
		case d.taken:
		case d.home == "":
			strays = append(strays, d)
		case d.home == r.NodeGroup || r.NodeGroup == "":
			own = append(own, d)
		}
	}
	lost := 1
	if sized(before, r) {
		lost = shrinkage(before, r)
	} else if decided := slices.DeleteFunc(slices.Clone(strays), func(d *departure) bool { return d.Mode == "" || r.Time.Sub(d.Time) > promptly }); len(decided) > 0 {
		// A node that was only seen to go was chosen, and lost its pods, some time before.
		strays = decided
	}
	room := min(max(0, lost-len(own)), len(strays))
	own = append(own, strays[len(strays)-room:]...)
	slices.SortStableFunc(own, byDeparture)
	for _, d := range own {
		d.taken, r.after = true, append(r.after, d.NodeRemoval)
	}
}

func byDeparture(a, b *departure) int { return a.Time.Compare(b.Time) }

func sized(before, r *rise) bool {
	return before != nil && before.ToSize != nil && r.FromSize != nil
}

// shrinkage is how many nodes a group lost between two of its scale-ups, if the sizes tell.
func shrinkage(before, r *rise) int {
	if !sized(before, r) {
		return 0
	}
	return int(*before.ToSize - *r.FromSize)
}

func homeOf(removal schema.NodeRemoval, groups []string) string {
	if removal.NodeGroup == "" || slices.Contains(groups, removal.NodeGroup) {
		return removal.NodeGroup
	}
	switch matches := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !sameGroup(group, removal.NodeGroup) }); len(matches) {
	case 0:
		return removal.NodeGroup
	case 1:
		return matches[0]
	}
	return ""
}

// sameGroup reports whether a name that a label or a cloud gives can be the
// autoscaler's group, whose id often holds it.
func sameGroup(group, name string) bool {
	return group == "" || strings.Contains(group, name)
}

// resizes gives, as removals, the calls by which something else shrank a group.
func resizes(rises []*rise, calls []schema.Fact) []schema.NodeRemoval {
	autoscalers := map[string]bool{}
	for _, call := range calls {
		moment := schema.Span{From: call.Time.Add(-callDelay), To: call.Time.Add(call.Slack + correlate.Disorder)}
		for _, r := range correlate.Between(rises, riseTime, moment) {
			if r.ToSize != nil && *r.ToSize == *call.To && sameGroup(r.NodeGroup, call.Group) {
				autoscalers[call.Actor] = true
			}
		}
	}
	var removals []schema.NodeRemoval
	for _, call := range calls {
		undone := slices.ContainsFunc(correlate.Between(rises, riseTime, schema.Span{From: call.Time, To: call.Time.Add(settleTime)}), func(r *rise) bool {
			return sameGroup(r.NodeGroup, call.Group) && r.FromSize != nil && *r.FromSize == *call.To
		})
		if undone && !autoscalers[call.Actor] {
			removals = append(removals, schema.NodeRemoval{Action: call.Action(), NodeGroup: call.Group, Mode: removalByResize, Actor: call.Actor})
		}
	}
	return removals
}

// callDelay is how long after its decision an autoscaler's call may reach the cloud.
const callDelay = 10 * time.Second

func riseTime(r *rise) time.Time { return r.Time }
