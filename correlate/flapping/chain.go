package flapping

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

const (
	// toldCycles is how many cycles, and how many replacements, the chain tells in full.
	toldCycles = 20
	// citedRecords is how many records one link cites.
	citedRecords = 8
)

// chain tells the latest cycles, those that bear out the verdict first.
func (in *investigation) chain() []schema.Link {
	told := correlate.Distinct(slices.Concat(reversed(in.verdict.explained), reversed(in.cycles)))
	told = told[:min(len(told), toldCycles)]
	slices.SortStableFunc(told, func(a, b *rise) int { return a.Time.Compare(b.Time) })

	var episodes [][]schema.Link
	for _, r := range told {
		episodes = append(episodes, in.tellCycle(r))
	}
	for _, r := range in.replacements[max(0, len(in.replacements)-toldCycles):] {
		episodes = append(episodes, []schema.Link{joinLink(r.node), removalLink(*r.node.removal)})
	}
	var chain []schema.Link
	for i, episode := range episodes {
		for _, link := range episode {
			link.Episode, link.Evidence = i+1, link.Evidence[:min(len(link.Evidence), citedRecords)]
			chain = append(chain, link)
		}
	}
	return chain
}

func reversed(rises []*rise) []*rise {
	rises = slices.Clone(rises)
	slices.Reverse(rises)
	return rises
}

func (in *investigation) tellCycle(r *rise) []schema.Link {
	var links []schema.Link
	for _, removal := range r.after {
		if removal.Node == r.removal().Node || removal.Mode == removalByResize {
			links = append(links, removalLink(*removal))
		}
	}
	links = slices.Concat(links, in.runLink(r), r.trace.Links)
	links = append(links, scaleUpLink(r))
	for _, node := range r.added[:min(len(r.added), 1)] {
		// Each of these is a record's own statement; the cause does not rest on them.
		outcome := []schema.Link{joinLink(node)}
		if settled := in.settled(r); len(settled) > 0 {
			outcome = append(outcome, settledLink(settled))
		}
		slices.SortStableFunc(outcome, func(a, b schema.Link) int { return a.Time.Compare(*b.Time) })
		links = append(links, outcome...)
		if node.use == useNone {
			wasted := removalLink(*node.removal)
			wasted.What = fmt.Sprintf("%s was removed after %s, never used", node.name, correlate.Duration(node.removal.Time.Sub(r.Time)))
			links = append(links, wasted)
		}
	}
	return links
}

// runLink tells of the descheduler's run whose evictions led to a scale-up, if one did.
func (c *cluster) runLink(r *rise) []schema.Link {
	if r.trace.Cause.Type != origin.Descheduler || len(r.trace.Evictions) == 0 {
		return nil
	}
	evicted := r.trace.Evictions[0].Time
	runs := c.runsDuring(schema.Span{From: evicted.Add(-time.Minute), To: evicted})
	// A run that is known only by its evictions adds nothing to them.
	if len(runs) == 0 || !c.has(schema.SourceDescheduler) {
		return nil
	}
	run := runs[len(runs)-1]
	return []schema.Link{{Time: schema.When(run.Time), What: "The descheduler ran", Basis: schema.Stated, Lane: schema.LaneDeschedulerRuns, Evidence: run.Evidence()}}
}

func removalLink(removal schema.NodeRemoval) schema.Link {
	what := removal.Node + " went away"
	switch removal.Mode {
	case "":
	case schema.RemovalEmpty:
		what = removal.Node + " was removed as empty"
	case schema.RemovalDrain:
		what = removal.Node + " was drained and removed"
	case schema.RemovalInterruption:
		what = "The cloud reclaimed " + removal.Node
	case schema.RemovalRebalance:
		what = "The cloud removed " + removal.Node + " to even out its zones"
	case removalByResize:
		what = fmt.Sprintf("%s shrank %s", cmp.Or(removal.Actor, "A call to the cloud"), removal.NodeGroup)
	default:
		what = fmt.Sprintf("%s was removed for %s", removal.Node, removal.Mode)
	}
	if removal.Replaced {
		what += ", and replaced"
	}
	return schema.Link{Time: schema.When(removal.Time), What: what, Basis: schema.Stated, Lane: schema.LaneRemovals, Evidence: removal.Evidence()}
}

func scaleUpLink(r *rise) schema.Link {
	link := schema.Link{Time: schema.When(r.Time), Basis: schema.Stated, Lane: schema.LaneScaleUps, Evidence: r.Evidence()}
	link.What = correlate.GroupLabel(r.groupName()) + " was scaled up"
	if r.FromSize != nil && r.ToSize != nil {
		link.What += fmt.Sprintf(" from %d to %d", *r.FromSize, *r.ToSize)
	}
	switch {
	case r.trace.Cause.Type == SizeOwner:
	case r.Reason == schema.ScaleUpForMinSize:
		link.What += ", to its minimum size"
	case r.PodsStated:
		link.What += " for them"
	case len(r.trace.Triggers) > 0:
		link.What, link.Basis = link.What+" while they were pending", schema.ByTiming
	}
	if r.pattern {
		link.Basis = schema.ByTiming
	}
	return link
}

func joinLink(node *addedNode) schema.Link {
	what := node.name + " joined"
	if !node.ready.IsZero() {
		what += fmt.Sprintf(", and was ready %s later", correlate.Duration(node.ready.Sub(node.joined.Time)))
	}
	return schema.Link{Time: schema.When(node.joined.Time), What: what, Basis: schema.Stated, Lane: schema.LaneNodes, Evidence: node.joined.Evidence()}
}

func settledLink(settled []origin.Binding) schema.Link {
	link := schema.Link{Basis: schema.Stated, Lane: schema.LanePods}
	var last time.Time
	for _, binding := range settled {
		last, link.Evidence = correlate.Later(last, binding.Time), append(link.Evidence, binding.Evidence())
	}
	link.Time, link.What = schema.When(last), fmt.Sprintf("%s found room on the old nodes", correlate.Count(len(settled), "pending pod"))
	return link
}

// series charts the group's size, where the scale-ups give it.
func (in *investigation) series() *schema.Series {
	series := schema.Series{Lane: schema.LaneNodes, Points: make([]schema.Point, 0, 2*len(in.whole.rises)+1)}
	for _, r := range in.whole.rises {
		if r.FromSize == nil || r.ToSize == nil {
			return nil
		}
		if len(r.after) > 0 {
			series.Points = append(series.Points, schema.Point{Time: r.removal().Time.UTC(), Value: int(*r.FromSize)})
		}
		series.Points = append(series.Points, schema.Point{Time: r.Time.UTC(), Value: int(*r.ToSize)})
	}
	if len(in.cycles) < 2 {
		return nil
	}
	// The chain goes on to the last node's removal.
	if last := in.rises[len(in.rises)-1]; last.growth() == 1 && len(last.added) == 1 && last.added[0].use == useNone {
		series.Points = append(series.Points, schema.Point{Time: last.added[0].removal.Time.UTC(), Value: int(*last.FromSize)})
	}
	return &series
}
