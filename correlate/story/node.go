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

func (t *teller) tellNode() {
	node := t.Subject
	for _, added := range t.about(schema.FactNodeAdded, node) {
		t.say("It joined at %s.", correlate.Clock(added.Time))
		links := t.provisioning(added)
		joined := stated(added, schema.LaneNodes, "Node %s joined the cluster", node.Name)
		if len(links) > 0 {
			joined.Basis = schema.ByTiming
		}
		t.episode(append(links, joined)...)
		if ready := firstFrom(t.about(schema.FactNodeReady, node), added.Time); ready != nil {
			t.episode(stated(*ready, schema.LaneNodes, "It became Ready"))
		}
	}
	t.tellArrivals(node.Name)
	for _, removal := range t.removals[node.Name] {
		t.episode(slices.Concat(t.emptying(removal), t.removal(removal))...)
		t.cause = schema.Cause{Type: "node-removal", Name: removal.Actor, Confidence: schema.Proven, Explanation: removed(removal).What + "."}
		t.say("%s at %s.", removed(removal).What, correlate.Clock(removal.Time))
	}
	t.tellDeaths(t.departures[node.Name])
	for _, gone := range t.about(schema.FactNodeGone, node) {
		t.episode(nodeGone(gone))
		if len(t.removals[node.Name]) == 0 {
			t.say("%s at %s.", nodeGone(gone).What, correlate.Clock(gone.Time))
			if gone.Actor != "" {
				t.cause = schema.Cause{Type: "node-deleted", Name: gone.Actor, Confidence: schema.Proven, Explanation: nodeGone(gone).What + "."}
			}
		}
	}
	for _, change := range t.memberChanges(node.Name, time.Time{}, time.Time{}) {
		t.episode(change)
	}
	t.say("The records show %s leaving it.", correlate.Count(len(t.departures[node.Name]), "pod"))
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
			t.episode(stated(arrivals[start], schema.LanePods, "The scheduler placed %s on it", podList(pods)))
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
	return link(scaleUp.Time, schema.LaneScaleUps, basis, scaleUp.Evidence, "%s", what)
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
	return link(removal.Time, schema.LaneRemovals, schema.Stated, removal.Evidence, "%s", what)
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
	arrivedSince := func(arrival schema.Fact) bool {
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

// removal tells of a node falling idle, being removed and leaving its load balancers.
func (t *teller) removal(removal schema.NodeRemoval) []schema.Link {
	node := schema.Ref{Name: removal.Node}
	var links []schema.Link
	if last := t.lastToLeave(removal); len(last) > 0 {
		idle := link(last[len(last)-1].Time, schema.LaneNodes, schema.ByTiming, removal.Evidence, "No pod is seen to come to or leave %s after this", node.Name)
		if removal.Mode == schema.RemovalEmpty {
			idle.What = fmt.Sprintf("That left node %s empty", node.Name)
		}
		links = append(links, idle)
	}
	for _, unneeded := range slices.Backward(t.about(schema.FactNodeUnneeded, node)) {
		if near(unneeded.Time, unneeded.Slack, removal.Time, Aftermath) {
			links = append(links, stated(unneeded, schema.LaneNodes, "The autoscaler found %s unneeded", node.Name))
			break
		}
	}
	after := t.memberChanges(node.Name, removal.Time.Add(-time.Minute), removal.Time.Add(Prelude))
	if gone := firstFrom(t.about(schema.FactNodeGone, node), removal.Time); gone != nil && gone.Time.Sub(removal.Time) < Prelude {
		after = append(after, nodeGone(*gone))
	}
	slices.SortStableFunc(after, correlate.CompareLinks)
	return slices.Concat(links, []schema.Link{removed(removal)}, after)
}
