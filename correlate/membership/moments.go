package membership

import (
	"maps"
	"reflect"
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// turn is a way in which a node's eligibility can change. Its text follows the node's name.
type turn string

const (
	joined    turn = "joined the cluster"
	left      turn = "left the cluster"
	excluded  turn = "got the exclusion label"
	included  turn = "lost the exclusion label"
	overruled turn = "had the exclusion label set to false"
	tainted   turn = "got the autoscaler's removal taint"
	untainted turn = "lost the autoscaler's removal taint"
	notReady  turn = "turned NotReady"
	ready     turn = "turned Ready"
	cordoned  turn = "got cordoned"
	released  turn = "got uncordoned"
)

// enters reports whether the turn can make a node a member.
func (t turn) enters() bool {
	return slices.Contains([]turn{joined, included, overruled, untainted, ready, released}, t)
}

// moment is something that happened to a node or a Service, at some time in its span.
type moment struct {
	schema.Span
	// subject is the node, or the Service as "namespace/name".
	subject string
	turn    turn
	// announced marks a node that a component tells of, as it does of every node when it restarts.
	announced bool
	// change and what tell of a write to a Service.
	change   schema.Change
	what     string
	evidence schema.Evidence
}

// How long before a record the thing that it tells of can have happened, or after.
const (
	// noticeDelay is the node controller's, in telling of a new node or a deleted one.
	noticeDelay = 10 * time.Second
	bootTime    = 10 * time.Minute
)

// moments holds each list in order of time.
type moments struct {
	ofNode     map[string][]moment
	departures []moment
	// edits holds each Service's, and all of them under anyService.
	edits map[string][]moment
}

const anyService = "*"

func (c *cluster) newMoments(in Input) moments {
	m := moments{ofNode: map[string][]moment{}, edits: map[string][]moment{}}
	for _, life := range in.Nodes {
		m.ofNode[life.Ref.Name] = append(m.ofNode[life.Ref.Name], c.nodeMoments(life)...)
	}
	for _, written := range m.ofNode {
		sortMoments(written)
	}
	told := map[string][]moment{}
	for _, fact := range in.Facts {
		found, ok := momentOfFact(fact)
		if others := told[fact.Node]; ok && !repeats(leadingTo(found, m.ofNode[fact.Node], others), found) {
			told[fact.Node] = slices.Insert(others, firstAfter(others, found.From), found)
		}
	}
	for node, found := range told {
		m.ofNode[node] = append(m.ofNode[node], found...)
	}
	for _, node := range slices.Sorted(maps.Keys(m.ofNode)) {
		sortMoments(m.ofNode[node])
		for _, found := range m.ofNode[node] {
			if found.turn == left {
				m.departures = append(m.departures, found)
			}
		}
	}
	sortMoments(m.departures)
	for _, life := range in.Services {
		edits := serviceEdits(life)
		m.edits[life.Ref.Key()], m.edits[anyService] = append(m.edits[life.Ref.Key()], edits...), append(m.edits[anyService], edits...)
	}
	sortMoments(m.edits[anyService])
	return m
}

func sortMoments(list []moment) {
	slices.SortStableFunc(list, func(a, b moment) int { return a.From.Compare(b.From) })
}

func momentOfFact(fact schema.Fact) (moment, bool) {
	found := moment{Span: schema.Span{From: fact.Time, To: fact.Time.Add(fact.Slack)}, subject: fact.Node, evidence: fact.Evidence()}
	switch {
	case fact.Kind == schema.FactNodeAdded:
		found.turn = joined
	case fact.Kind == schema.FactNodeGone:
		found.turn = left
	case fact.Kind == schema.FactNodeReady:
		found.turn = ready
	case fact.Kind == schema.FactInstance && fact.Reason == schema.InstanceLaunched:
		found.turn, found.To = joined, found.To.Add(bootTime)
	}
	if fact.Format == schema.FormatEvent || fact.Format == schema.FormatLog {
		found.From, found.announced = found.From.Add(-noticeDelay), true
	}
	return found, found.turn != "" && fact.Node != "" && !fact.Time.IsZero()
}

// firstAfter is the place of the first moment, in a list in order of time, that begins after t.
func firstAfter(list []moment, t time.Time) int {
	return sort.Search(len(list), func(i int) bool { return list[i].From.After(t) })
}

// leadingTo gives the moments of two lists that can bear on another: those up to its end,
// from the last joining or leaving that is well before it. A name may be that of many nodes in turn.
func leadingTo(found moment, written, told []moment) []moment {
	before := found.From.Add(found.From.Sub(found.To))
	w, t := firstAfter(written, found.To), firstAfter(told, found.To)
	written, told = written[:w], told[:t]
	for w > 0 || t > 0 {
		var other *moment
		if t == 0 || w > 0 && written[w-1].From.After(told[t-1].From) {
			w--
			other = &written[w]
		} else {
			t--
			other = &told[t]
		}
		if (other.turn == joined || other.turn == left) && other.To.Before(before) {
			break
		}
	}
	return slices.Concat(written[w:], told[t:])
}

// repeats reports whether a moment is known already. A node joins only once in
// each life, though a restarted node controller announces them all again.
func repeats(known []moment, found moment) bool {
	var lastLife *moment
	for i, other := range known {
		if other.turn == found.turn && !other.From.After(found.To) && !found.From.After(other.To) && other.To.Sub(other.From) <= found.To.Sub(found.From) {
			return true
		}
		if (other.turn == joined || other.turn == left) && other.To.Before(found.From) && (lastLife == nil || other.From.After(lastLife.From)) {
			lastLife = &known[i]
		}
	}
	return found.turn == joined && found.announced && lastLife != nil && lastLife.turn == joined
}

func spanOf[T any](version state.Version[T]) schema.Span {
	return schema.Span{From: version.Time, To: version.Time.Add(version.Sighting.Slack)}
}

// nodeMoments reads only writes for what changed: a snapshot does not say when.
func (c *cluster) nodeMoments(life state.Life[kube.Node]) []moment {
	var found []moment
	var before *kube.Node
	for _, version := range life.Versions {
		at := moment{Span: spanOf(version), subject: life.Ref.Name, evidence: version.Evidence()}
		note := func(t turn) { at.turn = t; found = append(found, at) }
		created := version.Object.Meta.CreationTimestamp
		switch change := version.Sighting.Change; {
		case change == schema.ChangeCreate:
			note(joined)
		case change == schema.ChangeDelete:
			note(left)
		case change != schema.ChangeSnapshot:
			for _, t := range c.turnsBetween(before, version.Object) {
				note(t)
			}
		}
		if !created.IsZero() && !slices.ContainsFunc(found, func(m moment) bool { return m.turn == joined }) {
			at.Span = schema.Span{From: created, To: created.Add(time.Second)}
			note(joined)
		}
		if version.Sighting.Change != schema.ChangeSnapshot || before == nil {
			before = &version.Object
		}
	}
	return found
}

// turnsBetween compares with a plain node when no earlier state is known.
func (c *cluster) turnsBetween(before *kube.Node, after kube.Node) []turn {
	if before == nil {
		before = &kube.Node{}
	}
	admitted := included
	if _, labelled := after.Meta.Labels[exclusionLabel]; labelled {
		admitted = overruled
	}
	var turns []turn
	for _, test := range []struct {
		holds   func(kube.Node) bool
		on, off turn
	}{
		{c.excludes, excluded, admitted},
		{hasTaint("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"), tainted, untainted},
		{hasTaint("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"), notReady, ready},
		{func(node kube.Node) bool { return node.Spec.Unschedulable }, cordoned, released},
	} {
		switch was, is := test.holds(*before), test.holds(after); {
		case is && !was:
			turns = append(turns, test.on)
		case was && !is:
			turns = append(turns, test.off)
		}
	}
	return turns
}

func hasTaint(keys ...string) func(kube.Node) bool {
	return func(node kube.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint kube.Taint) bool { return slices.Contains(keys, taint.Key) })
	}
}

// serviceEdits leaves out the writes that are seen to change only labels or the
// selector, which start no sync.
func serviceEdits(life state.Life[kube.Service]) []moment {
	var edits []moment
	var before *kube.Service
	for _, version := range life.Versions {
		seen, after := version.Sighting, version.Object
		if seen.Change == schema.ChangeSnapshot {
			continue
		}
		what := seen.Actor + " edited Service " + life.Ref.Key()
		switch {
		case seen.Change == schema.ChangeCreate:
			what = seen.Actor + " created Service " + life.Ref.Key()
		case seen.Change == schema.ChangeDelete:
			what = seen.Actor + " deleted Service " + life.Ref.Key()
		case before == nil || !version.Whole:
		case !reflect.DeepEqual(syncedSpec(*before), syncedSpec(after)):
			what += " (its spec)"
		case maps.Equal(before.Meta.Annotations, after.Meta.Annotations) &&
			(!maps.Equal(before.Meta.Labels, after.Meta.Labels) || !maps.Equal(before.Spec.Selector, after.Spec.Selector)):
			what = ""
		case !maps.Equal(before.Meta.Annotations, after.Meta.Annotations):
			what += " (its annotations)"
		}
		if before = &version.Object; what != "" {
			edits = append(edits, moment{Span: spanOf(version), subject: life.Ref.Key(), change: seen.Change, what: what, evidence: version.Evidence()})
		}
	}
	return edits
}

func syncedSpec(service kube.Service) kube.ServiceSpec {
	service.Spec.Selector = nil
	return service.Spec
}

// latest gives the last moment that can have come between from and an action and
// that fits, or nil. One that is surely before the action wins over one that is
// so only if the clocks disagree.
func latest(list []moment, from time.Time, action schema.Action, fits func(moment) bool) *moment {
	for _, leeway := range []time.Duration{0, correlate.Disorder} {
		for i := firstAfter(list, action.Time.Add(action.Slack+leeway)) - 1; i >= 0 && !list[i].From.Before(from.Add(-bootTime-noticeDelay)); i-- {
			if !list[i].To.Before(from) && fits(list[i]) {
				return &list[i]
			}
		}
	}
	return nil
}

func always(moment) bool { return true }
