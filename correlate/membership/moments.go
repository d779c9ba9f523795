package membership

import (
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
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
	// Subject is the node, or the Service as "namespace/name".
	Subject string
	Turn    turn
	// Announced marks a node that a component tells of, as it does of every node when it restarts.
	Announced bool
	// Change and What tell of a write to a Service.
	Change   schema.Change
	What     string
	Evidence schema.Evidence
}

func momentTime(m *moment) time.Time { return m.From }

func newMomentLists(spill paged.Spill) *paged.Lists[string, moment] {
	return paged.NewLists[string](spill, momentTime)
}

// How long before a record the thing that it tells of can have happened, or after.
const (
	// noticeDelay is the node controller's, in telling of a new node or a deleted one.
	noticeDelay = 10 * time.Second
	bootTime    = 10 * time.Minute
)

// moments holds each list in order of time.
type moments struct {
	ofNode     *paged.Lists[string, moment]
	departures *paged.List[moment]
	// lastLeft is the latest time at which each node can have left.
	lastLeft map[string]time.Time
	// edits holds each Service's, and allEdits everyone's.
	edits    *paged.Lists[string, moment]
	allEdits *paged.List[moment]
}

const anyService = "*"

func (m moments) editsOf(service string) *paged.List[moment] {
	if service == anyService {
		return m.allEdits
	}
	return m.edits.Of(service)
}

// learnMoments reads the states and the facts of one node after another.
func (c *cluster) learnMoments(in *Input) {
	m := moments{ofNode: newMomentLists(in.spill), lastLeft: map[string]time.Time{}, edits: in.edits, allEdits: in.edits.Merged()}
	departures := newMomentLists(in.spill)
	for _, node := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.nodes.states.Keys, in.facts.moments.Keys)))) {
		for _, found := range withFacts(c.learnNode(node, in.nodes.states.Of(node)), in.facts.moments.Of(node)) {
			m.ofNode.Append(node, found)
			if found.Turn == left {
				departures.Append(node, found)
				m.lastLeft[node] = correlate.Later(m.lastLeft[node], found.To)
			}
		}
	}
	m.departures = departures.Merged()
	c.moments = m
}

// withFacts adds to the moments that a node's writes show those that only facts tell of.
func withFacts(written []moment, facts *paged.List[moment]) []moment {
	sortMoments(written)
	var told []moment
	for i := range facts.Len() {
		if found := *facts.At(i); !repeats(leadingTo(found, written, told), found) {
			told = slices.Insert(told, firstAfter(told, found.From), found)
		}
	}
	written = append(written, told...)
	sortMoments(written)
	return written
}

func sortMoments(list []moment) {
	slices.SortStableFunc(list, func(a, b moment) int { return a.From.Compare(b.From) })
}

func momentOfFact(fact schema.Fact) (moment, bool) {
	found := moment{Span: schema.Span{From: fact.Time, To: fact.Time.Add(fact.Slack)}, Subject: fact.Node, Evidence: fact.Evidence()}
	switch {
	case fact.Kind == schema.FactNodeAdded:
		found.Turn = joined
	case fact.Kind == schema.FactNodeGone:
		found.Turn = left
	case fact.Kind == schema.FactNodeReady:
		found.Turn = ready
	case fact.Kind == schema.FactInstance && fact.Reason == schema.InstanceLaunched:
		found.Turn, found.To = joined, found.To.Add(bootTime)
	}
	if fact.Format == schema.FormatEvent || fact.Format == schema.FormatLog {
		found.From, found.Announced = found.From.Add(-noticeDelay), true
	}
	return found, found.Turn != "" && fact.Node != "" && !fact.Time.IsZero()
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
		if (other.Turn == joined || other.Turn == left) && other.To.Before(before) {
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
		if other.Turn == found.Turn && !other.From.After(found.To) && !found.From.After(other.To) && other.To.Sub(other.From) <= found.To.Sub(found.From) {
			return true
		}
		if (other.Turn == joined || other.Turn == left) && other.To.Before(found.From) && (lastLife == nil || other.From.After(lastLife.From)) {
			lastLife = &known[i]
		}
	}
	return found.Turn == joined && found.Announced && lastLife != nil && lastLife.Turn == joined
}

func spanOf[T any](version state.Version[T]) schema.Span {
	return schema.Span{From: version.Time, To: version.Time.Add(version.Sighting.Slack)}
}

// latest gives the last moment that can have come between from and an action and
// that fits, or nil. One that is surely before the action wins over one that is
// so only if the clocks disagree.
func latest(list *paged.List[moment], from time.Time, action schema.Action, fits func(moment) bool) *moment {
	for _, leeway := range []time.Duration{0, correlate.Disorder} {
		for m := range list.Before(list.FirstAfter(action.Time.Add(action.Slack + leeway))) {
			if m.From.Before(from.Add(-bootTime - noticeDelay)) {
				break
			}
			if !m.To.Before(from) && fits(*m) {
				return m
			}
		}
	}
	return nil
}

func always(moment) bool { return true }
