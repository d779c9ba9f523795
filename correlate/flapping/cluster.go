package flapping

import (
	"cmp"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// The autoscaler's flags that bear on flapping.
const (
	flagScanInterval = "scan-interval"
	flagNewPodDelay  = "new-pod-scale-up-delay"
	flagUnneededTime = "scale-down-unneeded-time"
	flagThreshold    = "scale-down-utilization-threshold"

	defaultScanInterval = 10 * time.Second
	defaultUnneededTime = 10 * time.Minute
)

// cluster is one cluster's evidence, indexed.
type cluster struct {
	*origin.Tracer
	history History
	runs    []schema.DeschedulerRun
	sources map[schema.Source]schema.Span
	flags   correlate.Flags
	// bindings are by node.
	bindings map[string][]*schema.Fact
}

func newCluster(history History, evidence Evidence) *cluster {
	c := &cluster{history: history, runs: evidence.Runs, sources: evidence.Sources, flags: correlate.Flags{}, bindings: map[string][]*schema.Fact{}}
	for i := range evidence.Facts {
		switch fact := &evidence.Facts[i]; fact.Kind {
		case schema.FactFlag:
			c.flags[fact.Key] = fact.Reason
		case schema.FactPodScheduled:
			c.bindings[fact.Node] = append(c.bindings[fact.Node], fact)
		}
	}
	// The autoscaler may miss a pod by one loop, and skips one more if it is very new.
	notice := 2*c.timer(flagScanInterval, defaultScanInterval) + c.timer(flagNewPodDelay, 0)
	c.Tracer = origin.NewTracer(origin.Records{
		Removals: history.Removals, Evictions: evidence.Evictions, Preemptions: evidence.Preemptions,
		Facts: evidence.Facts, Objects: evidence.Objects, Placeholders: evidence.Placeholders, Notice: min(notice, origin.Lookback),
	})
	return c
}

// timer gives a flag that is a duration, or its default if it was not logged.
func (c *cluster) timer(flag string, fallback time.Duration) time.Duration {
	if value, err := time.ParseDuration(c.flags[flag]); err == nil && value >= 0 {
		return value
	}
	return fallback
}

// investigation is one group's cycles, followed back.
type investigation struct {
	*cluster
	// group holds the cycles that are followed back, and whole all of them.
	*group
	whole *group
	// rhythm is zero if the scale-ups keep to no schedule.
	rhythm  rhythm
	verdict verdict
}

func (c *cluster) investigate(whole *group) *investigation {
	g := whole.followed()
	in := &investigation{cluster: c, group: g, whole: whole}
	if len(g.cycles) == 0 {
		g.rises = nil
	}
	for i, r := range g.rises {
		r.trace = new(c.follow(r, g.rises[:i]))
		for _, node := range r.added {
			node.use = c.useOf(node, r)
		}
	}
	in.findRhythm()
	traced := map[schema.Ref]bool{}
	for _, r := range g.rises {
		traced[r.trace.Root] = traced[r.trace.Root] || r.linked()
	}
	for _, r := range g.rises {
		if !r.trace.Cause.Known() {
			in.readScaleUp(r, traced[r.trace.Root])
		}
	}
	in.linkRefills()
	in.verdict = in.judge()
	return in
}

// sharesPods reports whether another group grew for the same pods at the same
// time. Karpenter lists the pending pods once for all of its pools.
func (c *cluster) sharesPods(r *rise) bool {
	batch := schema.Span{From: r.Time.Add(-atOnce), To: r.Time.Add(atOnce)}
	return slices.ContainsFunc(correlate.Between(c.history.ScaleUps, func(up schema.ScaleUp) time.Time { return up.Time }, batch), func(other schema.ScaleUp) bool {
		pods := slices.Concat(other.Pods, r.Pods)
		return other.NodeGroup != r.NodeGroup && len(correlate.Distinct(pods)) < len(pods)
	})
}

func (in *investigation) findRhythm() {
	for _, rises := range [][]*rise{in.rises, in.cycles} {
		var times []time.Time
		for _, r := range rises {
			if r.Slack < time.Minute {
				times = append(times, r.Time)
			}
		}
		// The scale-up before the first cycle may have had another cause.
		if found, ok := findRhythm(times); ok && len(in.cycles) > 1 && found.every > in.rhythm.every && (in.rhythm.every == 0 || len(times) > 2) {
			in.rhythm = found
		}
	}
}

// settled gives the bindings of the triggering pods that went to an old node.
func (c *cluster) settled(r *rise) []origin.Binding {
	var settled []origin.Binding
	for _, pod := range r.trace.Triggers {
		binding, bound := c.BindingOf(pod, r.Time.Add(r.Slack))
		isNew := slices.ContainsFunc(r.added, func(node *addedNode) bool { return node.name == binding.Node })
		// With no record of the new node, only a binding too soon for it is surely to an old one.
		if bound && !isNew && (len(r.added) >= r.growth() || binding.Time.Sub(r.Time) <= atOnce) {
			settled = append(settled, binding)
		}
	}
	return settled
}

// workloadOf gives the workload that a pod belongs to.
func (c *cluster) workloadOf(pod schema.Ref) schema.Ref { return c.WorkloadOf(c.OwnerOf(pod)) }

func (c *cluster) has(source schema.Source) bool {
	_, held := c.sources[source]
	return held
}

// loggedUntil is the last time at which a scale-up would have been on record.
func (c *cluster) loggedUntil() time.Time {
	var until time.Time
	for _, source := range autoscalerSources {
		until = correlate.Later(until, c.sources[source].To)
	}
	return cmp.Or(until, c.sources[schema.SourceEvents].To)
}

var autoscalerSources = []schema.Source{schema.SourceAutoscaler, schema.SourceKarpenter, schema.SourceGKEAutoscaler}
