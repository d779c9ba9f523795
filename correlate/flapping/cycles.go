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
			return removal
		}
	}
	return r.after[len(r.after)-1]
}

func (r *rise) gap() time.Duration { return r.Time.Sub(r.removal().Time) }

// pair gives each scale-up the removals that it is the next scale-up after.
func pair(rises []*rise, history History) {
	removals := append(resizes(rises, history.Facts), history.Removals...)
	removals = slices.DeleteFunc(removals, func(r schema.NodeRemoval) bool { return r.Replaced || r.Mode == schema.RemovalUnregistered })
	slices.SortStableFunc(removals, func(a, b schema.NodeRemoval) int { return a.Time.Compare(b.Time) })
	homes := homesOf(removals, rises)

	taken := make([]bool, len(removals))
	positions := make([]int, len(removals))
	for i := range positions {
		positions[i] = i
	}
	previous := map[string]*rise{}
	for _, r := range rises {
		if r.Reason == schema.ScaleUpForReplacement {
			continue
		}
		span := schema.Span{From: r.Time.Add(-history.CycleWindow), To: r.Time}
		before := previous[r.NodeGroup]
		previous[r.NodeGroup] = r
		if before != nil {
			span.From = correlate.Later(span.From, before.Time.Add(time.Nanosecond))
		}
		var own, strays []int
		for _, i := range correlate.Between(positions, func(i int) time.Time { return removals[i].Time }, span) {
			switch {
			case taken[i]:
			case homes[i] == "":
				strays = append(strays, i)
			case homes[i] == r.NodeGroup || r.NodeGroup == "":
				own = append(own, i)
			}
		}
		// A removal of no known group is taken only as far as the sizes allow.
		room := max(0, 1-len(own))
		if sized(before, r) {
			room = max(0, shrinkage(before, r)-len(own))
		}
		own = append(own, strays[max(0, len(strays)-room):]...)
		slices.Sort(own)
		for _, i := range own {
			taken[i], r.after = true, append(r.after, removals[i])
		}
	}
}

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

// homesOf gives each removal's group as the scale-ups spell it, or "" if it is not known.
func homesOf(removals []schema.NodeRemoval, rises []*rise) []string {
	var groups []string
	for _, r := range rises {
		groups = append(groups, r.NodeGroup)
	}
	groups = correlate.Distinct(groups)
	homes := make([]string, len(removals))
	for i, removal := range removals {
		matches := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !sameGroup(group, removal.NodeGroup) })
		switch {
		case removal.NodeGroup == "":
		case slices.Contains(groups, removal.NodeGroup) || len(matches) == 0:
			homes[i] = removal.NodeGroup
		case len(matches) == 1:
			homes[i] = matches[0]
		}
	}
	return homes
}

// sameGroup reports whether a name that a label or a cloud gives can be the
// autoscaler's group, whose id often holds it.
func sameGroup(group, name string) bool {
	return group == "" || strings.Contains(group, name)
}

// resizes gives, as removals, the calls by which something else shrank a group.
func resizes(rises []*rise, facts []schema.Fact) []schema.NodeRemoval {
	var calls []schema.Fact
	autoscalers := map[string]bool{}
	for _, call := range facts {
		if call.Kind != schema.FactGroupResized || call.To == nil || call.Outcome == schema.OutcomeFailed {
			continue
		}
		calls = append(calls, call)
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
			action := schema.Action{Time: call.Time, Slack: call.Slack, Evidence: []schema.Evidence{call.Evidence()}}
			removals = append(removals, schema.NodeRemoval{Action: action, NodeGroup: call.Group, Mode: removalByResize, Actor: call.Actor})
		}
	}
	return removals
}

// callDelay is how long after its decision an autoscaler's call may reach the cloud.
const callDelay = 10 * time.Second

func riseTime(r *rise) time.Time { return r.Time }
