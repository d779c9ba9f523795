package story

import (
	"time"

	"backwake/correlate"
	"backwake/correlate/scaledown"
	"backwake/schema"
)

// index finds the input's actions by what they are about.
type index struct {
	// facts are filed by kind and node for a node, and by kind and name otherwise.
	facts map[factKey][]*schema.Fact
	// arrivals are the bindings to each node, and departures the deletions from it.
	arrivals   map[string][]*schema.Fact
	departures map[string][]schema.PodDeletion
	removals   map[string][]schema.NodeRemoval
	// scaleDownOf and replayOf give the place of a victim's scale-down, and of
	// that scale-down's incident.
	scaleDownOf map[victimKey]int
	replayOf    map[string]int
	changes     []memberChange
}

type factKey struct {
	kind schema.FactKind
	name string
}

type victimKey struct {
	pod  string
	time int64
}

func keyOf(deletion schema.PodDeletion) victimKey {
	return victimKey{podOf(deletion).Key(), deletion.Time.UnixNano()}
}

func podOf(deletion schema.PodDeletion) schema.Ref {
	return schema.Ref{Kind: KindPod, Namespace: deletion.Namespace, Name: deletion.Pod}
}

func newIndex(in Input) index {
	x := index{
		facts: map[factKey][]*schema.Fact{}, arrivals: map[string][]*schema.Fact{}, departures: map[string][]schema.PodDeletion{},
		removals: map[string][]schema.NodeRemoval{}, scaleDownOf: map[victimKey]int{}, replayOf: map[string]int{},
		changes: memberChanges(in.Incidents),
	}
	for i := range in.Facts {
		fact := &in.Facts[i]
		key := factKey{fact.Kind, fact.Object.Name}
		switch fact.Kind {
		case schema.FactNodeAdded, schema.FactNodeReady, schema.FactNodeUnneeded, schema.FactNodeGone:
			key.name = fact.Node
		case schema.FactPodScheduled:
			x.arrivals[fact.Node] = append(x.arrivals[fact.Node], fact)
		}
		x.facts[key] = append(x.facts[key], fact)
	}
	for _, deletion := range in.Deletions {
		if deletion.Node != "" {
			x.departures[deletion.Node] = append(x.departures[deletion.Node], deletion)
		}
	}
	for _, removal := range in.Removals {
		x.removals[removal.Node] = append(x.removals[removal.Node], removal)
	}
	for i, scaleDown := range in.ScaleDowns {
		for _, victim := range scaleDown.Victims {
			x.scaleDownOf[keyOf(victim)] = i
		}
	}
	for i, incident := range in.Incidents {
		if incident.Kind == schema.ReplicaScaleDown {
			x.replayOf[incident.Subject+" "+incident.Key] = i
		}
	}
	return x
}

func replayKey(s scaledown.ScaleDown) string { return s.Workload.Key() + " " + s.Key() }

// about returns one fact for each time that something happened to an object:
// of the sightings of one moment, the one that says most.
func (x index) about(kind schema.FactKind, object schema.Ref) []schema.Fact {
	var moments []schema.Fact
	for _, fact := range x.facts[factKey{kind, object.Name}] {
		if !correlate.SameNamespace(fact.Object.Namespace, object.Namespace) {
			continue
		}
		last := len(moments) - 1
		switch {
		case last < 0 || !near(moments[last].Time, moments[last].Slack, fact.Time, 0):
			moments = append(moments, *fact)
		case saysMore(*fact, moments[last]):
			moments[last] = *fact
		}
	}
	return moments
}

func saysMore(a, b schema.Fact) bool {
	if (a.Reason+a.Actor == "") != (b.Reason+b.Actor == "") {
		return a.Reason+a.Actor != ""
	}
	return a.Slack < b.Slack
}

// near reports whether an effect can have come at most reach after its cause.
func near(cause time.Time, slack time.Duration, effect time.Time, reach time.Duration) bool {
	gap := effect.Sub(cause)
	return gap >= -correlate.Disorder && gap <= slack+reach+correlate.Disorder
}
