package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// taintLead is how long before its removal a node can be tainted for it.
const taintLead = time.Minute

func (t *teller) tellNode() {
	node := t.Subject.Name
	added, gone := t.lifeOf(node)
	for _, fact := range added {
		t.say("It joined at %s.", correlate.Clock(fact.Time))
		links := t.provisioning(fact)
		joined := stated(fact, schema.LaneNodes, "Node %s joined the cluster", node)
		if len(links) > 0 {
			joined.Basis = schema.ByTiming
		}
		links = append(links, joined)
		if ready := firstFrom(t.about(schema.FactNodeReady, t.Subject), fact.Time); ready != nil {
			ready.Time = correlate.Later(ready.Time, fact.Time)
			links = append(links, stated(*ready, schema.LaneNodes, "It became Ready"))
		}
		t.episode(links...)
	}
	t.tellArrivals(node)
	for _, removal := range t.removals[node] {
		t.episode(slices.Concat(t.emptying(removal), t.removal(removal))...)
		t.conclude("node-removal", removal.Actor, removed(removal))
	}
	t.tellDeaths(t.departures[node])
	for _, fact := range gone {
		t.episode(nodeGone(fact))
		if len(t.removals[node]) == 0 {
			t.conclude("node-deleted", fact.Actor, nodeGone(fact))
		}
	}
	for _, changes := range alike(t.changesWhere(func(change memberChange) bool {
		return slices.Contains(change.Members, node) && !slices.ContainsFunc(t.removals[node], change.follows)
	})) {
		t.episode(t.changed(node, changes...))
	}
	if len(t.removals[node])+len(gone) == 0 {
		t.say("The records do not show it leaving.")
		t.cause.Explanation = "there is no removal to explain."
	}
}

// conclude makes a node's end the story's answer.
func (t *teller) conclude(causeType schema.CauseType, actor string, end schema.Link) {
	t.say("At %s, %s.", correlate.Clock(*cmp.Or(end.Time, &time.Time{})), strings.Replace(lowerArticle(end.What), "node "+t.Subject.Name, "it", 1))
	t.cause.Explanation = "the records do not show who removed it."
	if actor != "" || causeType == "node-removal" {
		t.cause = schema.Cause{Type: causeType, Name: actor, Confidence: schema.Proven, Explanation: lowerArticle(end.What) + "."}
	}
}

// lifeOf gives each time that a node joined and was deleted. Several controllers
// announce each, and again when they restart, so only a change counts.
func (t *teller) lifeOf(node string) (added, gone []schema.Fact) {
	ref := schema.Ref{Name: node}
	facts := slices.Concat(t.about(schema.FactNodeAdded, ref), t.about(schema.FactNodeGone, ref))
	slices.SortStableFunc(facts, func(a, b schema.Fact) int { return a.Time.Compare(b.Time) })
	for _, fact := range slices.CompactFunc(facts, func(a, b schema.Fact) bool { return a.Kind == b.Kind }) {
		if fact.Kind == schema.FactNodeAdded {
			added = append(added, fact)
		} else {
			gone = append(gone, fact)
		}
	}
	return added, gone
}

func firstFrom(facts []schema.Fact, from time.Time) *schema.Fact {
	if i := slices.IndexFunc(facts, func(fact schema.Fact) bool { return !fact.Time.Before(from.Add(-correlate.Disorder)) }); i >= 0 {
		return &facts[i]
	}
	return nil
}

// tellArrivals tells of each burst of pods that was bound to a node.
func (t *teller) tellArrivals(node string) {
	arrivals, seen := t.arrivals[node], map[string]bool{}
	for start, end := 0, 0; start < len(arrivals); start = end {
		var pods []string
		for ; end < len(arrivals) && arrivals[end].Time.Sub(arrivals[start].Time) < time.Minute; end++ {
			if pod := arrivals[end].Object.Key(); !seen[pod] {
				seen[pod], pods = true, append(pods, pod)
			}
		}
		if len(pods) > 0 {
			t.episode(stated(*arrivals[start], schema.LanePods, "The scheduler placed %s on it", podList(pods)))
		}
	}
}

// provisioning finds the scale-up that a node came from. Only time links the
// two, so it gives nothing where scale-ups of several groups fit.
func (t *teller) provisioning(added schema.Fact) []schema.Link {
	group := added.Group
	for _, removal := range t.removals[added.Node] {
		group = cmp.Or(removal.NodeGroup, group)
	}
	var fits []schema.ScaleUp
	for _, scaleUp := range t.ScaleUps {
		sameGroup := group == "" || strings.Contains(scaleUp.NodeGroup, group) || strings.Contains(group, scaleUp.NodeGroup)
		if sameGroup && scaleUp.Outcome != schema.OutcomeFailed && near(scaleUp.Time, scaleUp.Slack, added.Time, Prelude) {
			fits = append(fits, scaleUp)
		}
	}
	if len(fits) == 0 || slices.ContainsFunc(fits, func(s schema.ScaleUp) bool { return s.NodeGroup != fits[0].NodeGroup }) {
		return nil
	}
	scaleUp := fits[len(fits)-1]
	var links []schema.Link
	if len(scaleUp.Pods) > 0 {
		if owner, ok := kube.OwnerOfPod(schema.ParseRef(KindPod, scaleUp.Pods[0])); ok {
			links = t.birth(owner, scaleUp.Time, time.Minute)
		}
	}
	return append(links, scaledUp(scaleUp))
}

func scaledUp(scaleUp schema.ScaleUp) schema.Link {
	what := fmt.Sprintf("%s grew %s", cmp.Or(scaleUp.Actor, "The autoscaler"), cmp.Or(scaleUp.NodeGroup, "a node group"))
	if scaleUp.FromSize != nil && scaleUp.ToSize != nil {
		what += fmt.Sprintf(" from %d to %d", *scaleUp.FromSize, *scaleUp.ToSize)
	}
	basis := schema.Stated
	if len(scaleUp.Pods) > 0 {
		if what += " for " + podList(scaleUp.Pods); !scaleUp.PodsStated {
			basis = schema.ByTiming
		}
	}
	if scaleUp.Outcome == schema.OutcomeFailed {
		what += ", which failed"
	}
	return link(scaleUp.Time, schema.LaneScaleUps, basis, scaleUp.Evidence(), "%s", what)
}

func removed(removal schema.NodeRemoval) schema.Link {
	verb := "removed"
	if removal.Outcome == schema.OutcomeFailed {
		verb = "failed to remove"
	}
	what := fmt.Sprintf("%s %s node %s", cmp.Or(removal.Actor, "The autoscaler"), verb, removal.Node)
	if removal.Mode != "" {
		what += fmt.Sprintf(" (%s)", removal.Mode)
	}
	return link(removal.Time, schema.LaneRemovals, schema.Stated, removal.Evidence(), "%s", what)
}

func nodeGone(gone schema.Fact) schema.Link {
	if gone.Actor == "" {
		return stated(gone, schema.LaneNodes, "The Node %s was deleted", gone.Node)
	}
	return stated(gone, schema.LaneNodes, "%s deleted the Node %s", gone.Actor, gone.Node)
}

// lastToLeave returns the burst of pods whose going left a node unneeded: the
// last before its removal, if no pod arrived after it.
func (t *teller) lastToLeave(removal schema.NodeRemoval) []schema.PodDeletion {
	forLackOfWork := slices.Contains([]schema.RemovalMode{schema.RemovalEmpty, schema.RemovalDrain, schema.RemovalConsolidation}, removal.Mode)
	earlier := slices.DeleteFunc(slices.Clone(t.departures[removal.Node]), func(deletion schema.PodDeletion) bool {
		_, drained := t.drainOf(deletion)
		return drained || deletion.OwnerKind == "DaemonSet" || !deletion.Time.Before(removal.Time) || removal.Time.Sub(deletion.Time) > Aftermath
	})
	if !forLackOfWork || len(earlier) == 0 {
		return nil
	}
	groups := bursts(earlier)
	last := groups[len(groups)-1]
	arrivedSince := func(arrival *schema.Fact) bool {
		return arrival.Time.After(last[0].Time) && arrival.Time.Before(removal.Time)
	}
	if slices.ContainsFunc(t.arrivals[removal.Node], arrivedSince) {
		return nil
	}
	return last
}

// emptying tells what took the last pods off a node.
func (t *teller) emptying(removal schema.NodeRemoval) []schema.Link {
	var links []schema.Link
	for _, deletion := range t.lastToLeave(removal) {
		died, _ := t.death(deletion)
		t.told[victimTold(deletion)] = true
		links = append(links, died...)
	}
	return links
}

// aftermath tells of the removal of a node that a pod was among the last to leave.
func (t *teller) aftermath(deletion schema.PodDeletion) []schema.Link {
	for _, removal := range t.removals[deletion.Node] {
		if slices.ContainsFunc(t.lastToLeave(removal), func(last schema.PodDeletion) bool { return keyOf(last) == keyOf(deletion) }) {
			return t.removal(removal)
		}
	}
	return nil
}

// retirement tells of a node falling idle and being removed.
func (t *teller) retirement(removal schema.NodeRemoval) []schema.Link {
	var links []schema.Link
	if last := t.lastToLeave(removal); len(last) > 0 {
		idle := link(last[len(last)-1].Time, schema.LaneNodes, schema.ByTiming, removal.Evidence(), "No pod is seen to come to or leave %s after this", removal.Node)
		if removal.Mode == schema.RemovalEmpty {
			idle.What = fmt.Sprintf("That left node %s empty", removal.Node)
		}
		links = append(links, idle)
	}
	for _, unneeded := range slices.Backward(t.about(schema.FactNodeUnneeded, schema.Ref{Name: removal.Node})) {
		if near(unneeded.Time, unneeded.Slack, removal.Time, Aftermath) {
			links = append(links, stated(unneeded, schema.LaneNodes, "The autoscaler found %s unneeded", removal.Node))
			break
		}
	}
	return append(links, removed(removal))
}

// removal goes on to the node leaving its load balancers and the cluster.
func (t *teller) removal(removal schema.NodeRemoval) []schema.Link {
	var after []schema.Link
	for _, changes := range alike(t.changesWhere(func(change memberChange) bool { return change.follows(removal) })) {
		after = append(after, t.changed(removal.Node, changes...))
	}
	_, gone := t.lifeOf(removal.Node)
	if fact := firstFrom(gone, removal.Time); fact != nil && fact.Time.Sub(removal.Time) < Prelude {
		after = append(after, nodeGone(*fact))
	}
	slices.SortStableFunc(after, correlate.CompareLinks)
	return append(t.retirement(removal), after...)
}
