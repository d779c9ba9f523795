// Package flapping explains node groups whose nodes are removed and then needed
// again. It reads the same actions whichever autoscaler made them.
//
// It works in two steps, so that a caller loads evidence only around the
// scale-ups that matter: Find pairs removals with scale-ups, and Explain follows
// each of those back to its cause.
package flapping

import (
	"iter"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// The causes that show in the scale-ups themselves. Package origin has those
// that pods can be followed back to.
const (
	// Schedule is something clock-aligned whose source is not seen.
	Schedule schema.CauseType = "schedule"
	// BriefPending is pods that only had to wait a moment for an old node.
	BriefPending schema.CauseType = "brief-pending"
	// StuckPending is pods that get node after node and run on none of them.
	StuckPending schema.CauseType = "stuck-pending"
	// SizeOwner is something besides the autoscaler that sets the group's size.
	SizeOwner schema.CauseType = "size-owner"
	// MinSize is the autoscaler restoring a group's minimum.
	MinSize schema.CauseType = "min-size"
)

// History is what happened to one cluster's nodes. Every list is in order of time.
type History struct {
	// Selected holds the scale-ups to report on; a zero end is open. The lists
	// reach at least two cycle windows further back, and one further on.
	Selected schema.Span
	// CycleWindow is how soon after a removal a scale-up makes a cycle.
	CycleWindow time.Duration
	ScaleUps    []schema.ScaleUp
	Removals    []schema.NodeRemoval
	// Facts are of the kinds in NodeFacts, or nil. They are gone over once.
	Facts iter.Seq[schema.Fact]
}

// NodeFacts are the kinds of fact that a History holds.
func NodeFacts() []schema.FactKind {
	return []schema.FactKind{schema.FactNodeAdded, schema.FactNodeReady, schema.FactGroupResized}
}

// Evidence is what is known around the scale-ups. Every list is in order of time.
type Evidence struct {
	Runs        []schema.DeschedulerRun
	Evictions   []schema.Eviction
	Preemptions []schema.Preemption
	// Facts are those that package origin reads, the bindings to the added
	// nodes, and the autoscaler's flags.
	Facts []schema.Fact
	// Objects are of the kinds in ObjectKinds.
	Objects []schema.Object
	// Placeholders are further parts of names that mark placeholder pods.
	Placeholders []string
	// Sources gives the times that each source covers.
	Sources map[schema.Source]schema.Span
}

// ObjectKinds are the kinds of object that Evidence holds.
func ObjectKinds() []string {
	return []string{"CronJob", "Deployment", "StatefulSet", "PriorityClass"}
}

// Flaps is the cycles in a history, before they are explained.
type Flaps struct {
	history History
	groups  []*group
	// rejoined counts the nodes that joined soon after a removal, where there are no scale-ups.
	rejoined int
}

// group is one node group's cycles.
type group struct {
	name string
	// scaleUps counts all of the group's, in a cycle or not.
	scaleUps int
	cycles   []*rise
	// rises are the cycles and the scale-ups that led into them.
	rises        []*rise
	replacements []replacement
	// shrinks counts the times that the group got smaller with no removal on record.
	shrinks int
}

// rise is a scale-up and what came of it.
type rise struct {
	*schema.ScaleUp
	// after holds the removals that it undid; it is a cycle if there are any.
	after []*schema.NodeRemoval
	added []*addedNode
	// trace is empty, and shared, until the scale-up is followed.
	trace *origin.Trace
	// pattern means that no pod links the trace's cause to the scale-up.
	pattern bool
}

// Find pairs removals with the scale-ups that undid them. It takes over the history's lists.
func Find(history History) Flaps {
	history.Removals = slices.DeleteFunc(history.Removals, func(r schema.NodeRemoval) bool {
		return r.Outcome == schema.OutcomeFailed || r.Time.IsZero()
	})
	var rises []*rise
	untraced := &origin.Trace{}
	for i, up := range history.ScaleUps {
		if up.Outcome != schema.OutcomeFailed && !up.Time.IsZero() {
			rises = append(rises, &rise{ScaleUp: &history.ScaleUps[i], trace: untraced})
		}
	}
	nodes := readNodes(history, rises)
	nodes.assign()
	pair(rises, nodes.resizeCalls, history)

	flaps := Flaps{history: history, rejoined: len(nodes.rejoined)}
	for _, ofGroup := range correlate.GroupBy(rises, (*rise).groupName) {
		flaps.groups = append(flaps.groups, newGroup(ofGroup, history))
	}
	return flaps
}

func newGroup(rises []*rise, history History) *group {
	g := &group{name: rises[0].groupName()}
	for i, r := range rises {
		g.replacements = append(g.replacements, replacedAgain(r, history)...)
		if !history.selects(r.Time) || r.Reason == schema.ScaleUpForReplacement {
			continue
		}
		g.scaleUps++
		switch {
		case len(r.after) > 0:
			g.cycles, g.rises = append(g.cycles, r), append(g.rises, r)
		case i+1 < len(rises) && len(rises[i+1].after) > 0 && rises[i+1].removal().Time.Sub(r.Time) <= history.CycleWindow:
			g.rises = append(g.rises, r)
		}
		if i > 0 && len(r.after) == 0 && r.Time.Sub(rises[i-1].Time) <= history.CycleWindow && shrinkage(rises[i-1], r) > 0 {
			g.shrinks++
		}
	}
	return g
}

func (h History) selects(t time.Time) bool {
	return !t.Before(h.Selected.From) && (h.Selected.To.IsZero() || !t.After(h.Selected.To))
}

// FollowedScaleUps is how many of a group's latest scale-ups are followed back
// to their causes, which bounds the evidence that a long history needs.
const FollowedScaleUps = 1000

// followed is the group with only the scale-ups that are followed back.
func (g *group) followed() *group {
	recent := *g
	recent.rises = g.rises[max(0, len(g.rises)-FollowedScaleUps):]
	recent.cycles = g.cycles[len(g.cycles)-count(recent.rises, func(r *rise) bool { return len(r.after) > 0 }):]
	return &recent
}

func (g *group) flaps() bool { return len(g.cycles)+len(g.replacements) > 0 }

// Wanted says which evidence Explain can use.
type Wanted struct {
	// Around holds the times just before and after the scale-ups. It is empty
	// if there is nothing to explain.
	Around []schema.Span
	// Since is set if older scale-ups are not followed; no evidence from before it is used.
	Since time.Time
	// Pods triggered them, and Nodes are those that they added.
	Pods  []schema.Ref
	Nodes []string
}

// settleTime is how long after a scale-up its pods are watched for a node.
const settleTime = 5 * time.Minute

// Wanted says which evidence to load.
func (f Flaps) Wanted() Wanted {
	var wanted Wanted
	cut := false
	for _, g := range f.groups {
		if len(g.cycles) == 0 {
			continue
		}
		cut = cut || len(g.rises) > FollowedScaleUps
		for _, r := range g.followed().rises {
			wanted.Around = append(wanted.Around, schema.Span{From: r.Time.Add(-origin.Lookback), To: r.Time.Add(r.Slack + settleTime)})
			for _, pod := range r.Pods {
				wanted.Pods = append(wanted.Pods, schema.ParseRef("Pod", pod))
			}
			for _, node := range r.added {
				wanted.Nodes = append(wanted.Nodes, node.name)
			}
		}
	}
	if cut {
		wanted.Since = slices.MinFunc(wanted.Around, func(a, b schema.Span) int { return a.From.Compare(b.From) }).From
	}
	return wanted
}

// Explain gives one incident for each group that flaps.
func (f Flaps) Explain(evidence Evidence) correlate.Findings {
	cluster := newCluster(f.history, evidence)
	var findings correlate.Findings
	for _, g := range f.groups {
		if g.flaps() {
			findings.Incidents = append(findings.Incidents, cluster.investigate(g).incident())
		}
	}
	findings.Checked, findings.Missing = f.checked(cluster), f.missing(cluster)
	return findings
}
