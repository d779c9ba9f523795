package flapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

const (
	// promptly is how soon after a removal a scale-up looks like its effect.
	promptly = 2 * time.Minute
	// atOnce is a delay too short for a node to start in.
	atOnce = 10 * time.Second
)

// readScaleUp looks for a cause in a scale-up whose pods lead nowhere. If
// another cycle shows what makes their workload's pods, a short wait is no cause.
func (in *investigation) readScaleUp(r *rise, tracedElsewhere bool) {
	resize := slices.IndexFunc(r.after, func(removal *schema.NodeRemoval) bool { return removal.Mode == removalByResize })
	waits, prompt := in.ownWaits(r), promptCause(r)
	brief := origin.Cause{Type: BriefPending, Name: r.trace.Root.Key()}
	switch {
	case resize >= 0:
		r.trace.Cause = origin.Cause{Type: SizeOwner, Name: r.after[resize].Actor}
	case r.Reason == schema.ScaleUpForMinSize:
		r.trace.Cause = origin.Cause{Type: MinSize, Name: in.name}
	case len(waits) > 0 && count(waits, waitedForVolume) == len(waits):
		stall := waits[0].Stalled
		r.trace.Cause = brief
		r.trace.Links = append(r.trace.Links, schema.Link{
			Time: schema.When(stall.Time), Lane: schema.LanePods, Basis: schema.Stated, Evidence: []schema.Evidence{stall.Evidence()},
			What: fmt.Sprintf("%s waited for a volume claim, not for a node", stall.Object.Key()),
		})
	// Consolidation goes on all the time in a busy cluster, so a schedule says more.
	case prompt.Known() && (prompt.Type != origin.Consolidation || !in.rhythm.holds(r.Time)):
		r.trace.Cause, r.pattern = prompt, true
	case len(waits) > 0 && !tracedElsewhere && !in.rhythm.holds(r.Time) && !slices.ContainsFunc(waits, func(b origin.Binding) bool { return b.Time.Sub(r.Time) > atOnce }):
		r.trace.Cause, r.pattern = brief, true
	}
}

// ownWaits gives the bindings of a scale-up's pods if they all went to old nodes,
// and were not standing in for other pods.
func (in *investigation) ownWaits(r *rise) []origin.Binding {
	waits := in.settled(r)
	if len(waits) < len(r.trace.Triggers) || len(r.trace.Preempted) > 0 || in.IsPlaceholder(r.trace.Root) {
		return nil
	}
	return waits
}

// promptCause blames a removal that displaces pods by its nature, if the scale-up
// came at once. A drain's line lists its pods, so it is never blamed by time.
func promptCause(r *rise) origin.Cause {
	var cause origin.Cause
	for _, removal := range r.after {
		if r.Time.Sub(removal.Time) <= promptly && removal.Mode != schema.RemovalDrain {
			cause = cmp.Or(origin.RemovalCause(*removal), cause)
		}
	}
	return cause
}

func waitedForVolume(binding origin.Binding) bool {
	return strings.Contains(strings.ToLower(binding.Stalled.Reason), "persistentvolumeclaim")
}

// follow tells the story of a scale-up's pods, unless their birth is not why they needed this node.
func (c *cluster) follow(r *rise, earlier []*rise) origin.Trace {
	if stuck := c.stuckPods(r, earlier); len(stuck) > 0 {
		return c.traceStuck(stuck, r, earlier[len(earlier)-1])
	}
	trace := c.Trace(*r.ScaleUp, c.sharesPods(r))
	// Karpenter also launches for the pods that still run on a node that it is taking.
	if prompt := promptCause(r); prompt.Known() && trace.Cause.Known() && trace.Cause != prompt && r.Time.Sub(*trace.Links[0].Time) > time.Minute {
		return origin.Trace{Triggers: trace.Triggers, Root: c.workloadOf(trace.Triggers[0])}
	}
	return trace
}

// stuckPods gives a scale-up's pods if they had all asked for the last node too,
// which then went unused.
func (c *cluster) stuckPods(r *rise, earlier []*rise) []schema.Ref {
	// Karpenter names only so many, which may all be pods that no node would suit.
	const fullList = 5
	// A pod can outlast the start of one drain, but not of two.
	asked := 2
	if r.emptied() {
		asked = 1
	}
	if len(r.after) == 0 || len(earlier) < asked || len(r.Pods) >= fullList {
		return nil
	}
	var pods []schema.Ref
	for _, name := range r.Pods {
		pod := schema.ParseRef("Pod", name)
		if !origin.HasOwnName(pod) || count(earlier[len(earlier)-asked:], func(before *rise) bool { return slices.Contains(before.Pods, name) }) < asked {
			return nil
		}
		pods = append(pods, pod)
	}
	// Of several workloads, only one may be what the nodes were for.
	if len(correlate.GroupBy(pods, c.workloadOf)) > 1 {
		return nil
	}
	return pods
}

func (c *cluster) traceStuck(pods []schema.Ref, r, before *rise) origin.Trace {
	workload := c.workloadOf(pods[0])
	return origin.Trace{
		Cause: origin.Cause{Type: StuckPending, Name: workload.Key()}, Triggers: pods, Root: workload, Owners: each(pods, c.OwnerOf),
		Links: []schema.Link{{
			Time: schema.When(r.Time), Lane: schema.LanePods, Basis: schema.Stated, Evidence: before.Evidence(),
			What: fmt.Sprintf("Still pending, as at the last scale-up: %s", correlate.List(each(pods, schema.Ref.Key))),
		}},
	}
}

// linkRefills ties consolidations to their scale-ups where no record lists the
// evicted pods: in most cycles, the workloads that a node had been added for
// were pending again as soon as it was taken.
func (in *investigation) linkRefills() {
	// Karpenter gathers pending pods for up to ten seconds, and a launch takes a few more.
	const soon = 30 * time.Second
	adders := map[string]*rise{}
	refills := map[*rise]*rise{}
	for _, r := range in.rises {
		if r.pattern && r.trace.Cause.Type == origin.Consolidation && r.gap() <= soon && !in.sharesPods(r) {
			if adder := adders[r.removal().Node]; adder != nil && in.sameWorkloads(r, adder) {
				refills[r] = adder
			}
		}
		for _, node := range r.added {
			adders[node.name] = r
		}
	}
	if len(refills)*2 <= len(in.cycles) {
		return
	}
	for r, adder := range refills {
		r.pattern = false
		r.trace.Links = slices.Insert(r.trace.Links, 0, schema.Link{
			Time: schema.When(r.removal().Time), Lane: schema.LaneEvictions, Basis: schema.ByTiming, Evidence: adder.Evidence(),
			What: fmt.Sprintf("It had been added for pods of %s, and so displaced them", r.trace.Root.Key()),
		})
	}
}

// sameWorkloads reports whether a scale-up was only for workloads that an earlier one was for.
func (c *cluster) sameWorkloads(r, earlier *rise) bool {
	known := each(earlier.trace.Triggers, c.workloadOf)
	return len(r.trace.Triggers) > 0 && !slices.ContainsFunc(r.trace.Triggers, func(pod schema.Ref) bool { return !slices.Contains(known, c.workloadOf(pod)) })
}
