package scaleupfailed

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

const (
	// retold is how far apart the records of one failure can be.
	retold = 5 * time.Second
	// longestBackoff is cluster-autoscaler's default, and bounds what a failure can explain.
	longestBackoff = 30 * time.Minute
)

// failure is one failed attempt, with all that was said of it.
type failure struct {
	at time.Time
	// scaleUp is nil if the decision was not seen.
	scaleUp  *schema.ScaleUp
	errors   []string
	evidence []schema.Evidence
	// unnamed marks a failure whose records name no group.
	unnamed     bool
	byKarpenter bool
	// unregistered is a machine that was removed soon after for never having joined.
	unregistered *schema.Fact
}

// group is the troubles of one node group. Its name is empty if no record gives it.
type group struct {
	name      string
	failures  []*failure
	backoffs  []schema.Fact
	succeeded []schema.ScaleUp
	// waiting are pods that were refused a node during the backoff.
	waiting []string
}

type groups map[string]*group

func (all groups) named(name string) *group {
	if all[name] == nil {
		all[name] = &group{name: name}
	}
	return all[name]
}

// groupsOf gives the groups that had trouble, in order of name.
func groupsOf(history History) []*group {
	all := groups{}
	all.addScaleUps(history.ScaleUps)
	all.addResults(history.Results, history.ScaleUps)
	var refused []schema.Fact
	for _, backoff := range history.Backoffs {
		if backoff.Group == "" {
			refused = append(refused, backoff)
			continue
		}
		g := all.named(backoff.Group)
		g.backoffs = append(g.backoffs, backoff)
	}
	maps.DeleteFunc(all, func(_ string, g *group) bool { return len(g.failures)+len(g.backoffs) == 0 })
	all.placeUnnamed()
	all.placeRefused(refused)
	for _, g := range all {
		g.findUnregistered(history.Unregistered)
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *group) int { return cmp.Compare(a.name, b.name) })
}

func (all groups) addScaleUps(scaleUps []schema.ScaleUp) {
	for i, up := range scaleUps {
		g := all.named(up.NodeGroup)
		switch up.Outcome {
		case schema.OutcomeSucceeded:
			g.succeeded = append(g.succeeded, up)
		case schema.OutcomeFailed:
			g.failures = append(g.failures, &failure{at: *cmp.Or(up.FinishedAt, &up.Time), scaleUp: &scaleUps[i], errors: []string{up.Error}})
		}
	}
	for _, g := range all {
		g.sortFailures()
	}
}

// addResults adds each record to the failure that it retells, or as a new one.
// Those that name their group go first, so that the others can find them.
func (all groups) addResults(results []schema.Fact, scaleUps []schema.ScaleUp) {
	for _, named := range []bool{true, false} {
		unseen := map[string][]*failure{}
		for _, result := range results {
			if result.Outcome != schema.OutcomeFailed || (result.Group != "") != named {
				continue
			}
			told, up := all.retelling(result), triggeredBy(result, scaleUps)
			if up != nil {
				result.Group = up.NodeGroup
				told = cmp.Or(all.named(up.NodeGroup).failureOf(up), told)
			}
			if told = cmp.Or(told, nearest(unseen[result.Group], result)); told == nil {
				told = &failure{at: result.Time, scaleUp: up, unnamed: result.Group == ""}
				unseen[result.Group] = append(unseen[result.Group], told)
			}
			told.errors, told.evidence = append(told.errors, result.Reason), append(told.evidence, result.Evidence())
			told.byKarpenter = told.byKarpenter || result.Actor == schema.ActorKarpenter
		}
		for name, failures := range unseen {
			all.named(name).add(failures...)
		}
	}
}

// triggeredBy finds the scale-up behind a result that names only a pod: the pod's last.
func triggeredBy(result schema.Fact, scaleUps []schema.ScaleUp) *schema.ScaleUp {
	if result.Group != "" || result.Object.Kind != "Pod" {
		return nil
	}
	span := schema.Span{From: result.Time.Add(-longestBackoff), To: result.Time.Add(result.Slack)}
	recent := correlate.Between(scaleUps, func(up schema.ScaleUp) time.Time { return up.Time }, span)
	for i, up := range slices.Backward(recent) {
		if slices.Contains(up.Pods, result.Object.Key()) {
			return &recent[i]
		}
	}
	return nil
}

func (g *group) failureOf(up *schema.ScaleUp) *failure {
	for _, f := range correlate.Between(g.failures, failedAt, after(up.Time)) {
		if f.scaleUp == up {
			return f
		}
	}
	return nil
}

// retelling finds the failure that a record is of. One without a group must fit only one.
func (all groups) retelling(result schema.Fact) *failure {
	if result.Group != "" {
		return nearest(all.named(result.Group).failures, result)
	}
	var fits []*failure
	for _, g := range all {
		if f := nearest(g.failures, result); f != nil {
			fits = append(fits, f)
		}
	}
	switch len(fits) {
	case 0:
		return nil
	case 1:
		return fits[0]
	}
	return new(failure) // Each already has its own records, and this one may be of any.
}

func nearest(failures []*failure, result schema.Fact) *failure {
	span := schema.Span{From: result.Time.Add(-retold), To: result.Time.Add(result.Slack + retold)}
	if near := correlate.Between(failures, failedAt, span); len(near) > 0 {
		return near[0]
	}
	return nil
}

// placeUnnamed gives a failure without a group to the only one that was then in backoff.
func (all groups) placeUnnamed() {
	unnamed := all[""]
	if unnamed == nil {
		return
	}
	delete(all, "")
	placed := map[string][]*failure{}
	for _, f := range unnamed.failures {
		var name string
		if g := all.only(func(g *group) bool { return len(correlate.Between(g.backoffs, seenAt, after(f.at))) > 0 }); g != nil {
			name = g.name
		}
		placed[name] = append(placed[name], f)
	}
	for name, failures := range placed {
		all.named(name).add(failures...)
	}
}

// placeRefused gives each pod that met a backoff to the only group that had just failed.
func (all groups) placeRefused(refused []schema.Fact) {
	if len(all) == 0 && len(refused) > 0 {
		all.named("").backoffs = refused
	}
	for _, pod := range refused {
		span := schema.Span{From: pod.Time.Add(-longestBackoff), To: pod.Time.Add(pod.Slack + retold)}
		if g := all.only(func(g *group) bool {
			return len(correlate.Between(g.failures, failedAt, span))+len(correlate.Between(g.backoffs, seenAt, span)) > 0
		}); g != nil {
			g.waiting = append(g.waiting, pod.Object.Key())
		}
	}
}

func (all groups) only(fits func(*group) bool) *group {
	var found *group
	for _, g := range all {
		if fits(g) {
			if found != nil {
				return nil
			}
			found = g
		}
	}
	return found
}

func (g *group) add(failures ...*failure) {
	g.failures = append(g.failures, failures...)
	g.sortFailures()
}

func (g *group) sortFailures() {
	slices.SortStableFunc(g.failures, func(a, b *failure) int { return a.at.Compare(b.at) })
}

// findUnregistered looks around each failure: a machine is given up on after
// the same time as its scale-up, but counted from when it was first seen.
func (g *group) findUnregistered(removals []schema.Fact) {
	const early, late = time.Minute, 5 * time.Minute
	for _, f := range g.failures {
		if near := correlate.Between(removals, seenAt, schema.Span{From: f.at.Add(-early), To: f.at.Add(late)}); len(near) > 0 {
			f.unregistered = &near[0]
		}
	}
}

func after(t time.Time) schema.Span  { return schema.Span{From: t, To: t.Add(longestBackoff)} }
func failedAt(f *failure) time.Time  { return f.at }
func seenAt(f schema.Fact) time.Time { return f.Time }
