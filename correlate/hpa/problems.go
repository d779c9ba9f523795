package hpa

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// An HPA oscillates when it reverses this often within this time.
const (
	oscillationReversals = 4
	oscillationWindow    = 30 * time.Minute
)

// oscillation is an HPA going back and forth.
type oscillation struct {
	reversals int
	// span holds the reversals, and is at most oscillationWindow.
	span time.Duration
	// trough is the longest time from a step down to the next step up, if known.
	trough time.Duration
}

// oscillationIn finds the half hour with the most reversals.
func (a *autoscaler) oscillationIn(steps []step) (oscillation, bool) {
	var worst oscillation
	var turns []time.Time
	var heading direction
	for i, s := range steps {
		d := s.direction
		if d == 0 && i > 0 && steps[i-1].rescale.Time.Add(steps[i-1].rescale.Slack).Before(s.rescale.Time) {
			d = directionOf(steps[i-1].ToSize, s.ToSize)
		}
		if d == 0 || s.Time == nil {
			continue
		}
		if heading == -d {
			turns = append(turns, s.rescale.Time)
			for s.rescale.Time.Sub(turns[0]) > oscillationWindow {
				turns = turns[1:]
			}
			if len(turns) > worst.reversals {
				worst.reversals, worst.span = len(turns), s.rescale.Time.Sub(turns[0])
			}
			if gap := s.rescale.Time.Sub(steps[i-1].rescale.Time); d == up && gap < oscillationWindow && !s.rescale.EventsOnly {
				worst.trough = max(worst.trough, gap)
			}
		}
		heading = d
	}
	if counted := a.countedOscillation(steps); worst.reversals < oscillationReversals && counted.reversals > worst.reversals {
		worst = counted
	}
	return worst, worst.reversals >= oscillationReversals
}

// countedOscillation reads the Events whose repeats have no times. To reach one
// size for one reason again, the HPA must have turned twice.
func (a *autoscaler) countedOscillation(steps []step) oscillation {
	turnsItself := func(d direction) bool {
		return slices.ContainsFunc(steps, func(s step) bool { return statedDirection(s.rescale) == d })
	}
	if !turnsItself(up) || !turnsItself(down) {
		return oscillation{}
	}
	var worst oscillation
	for _, event := range a.distinctEvents() {
		start := schema.DetailOf[schema.RepeatedEvent](event).First
		if start.IsZero() || isCombined(event) {
			continue
		}
		counted := oscillation{reversals: 2 * (countOf(event) - 1), span: event.Time.Sub(start)}
		if counted.span > oscillationWindow {
			counted = oscillation{reversals: int(float64(counted.reversals) * oscillationWindow.Seconds() / counted.span.Seconds()), span: oscillationWindow}
		}
		if counted.reversals > worst.reversals {
			worst = counted
		}
	}
	return worst
}

// conflict is other HPAs that scale the same pods.
type conflict struct {
	others []string
	links  []schema.Link
}

func (a *autoscaler) conflict() (conflict, bool) {
	var c conflict
	for _, rival := range a.rivals {
		if a.coexistsWith(rival) {
			c.others = append(c.others, rival.ref.Key())
			c.links = append(c.links, rival.targetLink())
		}
	}
	if len(c.others) > 0 {
		c.links = append(c.links, a.targetLink())
	}
	if stopped, ok := a.ambiguity(); ok {
		c.links = append(c.links, stopped)
		if len(c.others) == 0 {
			c.others = slices.DeleteFunc(namedIn(stopped.Evidence[0].Text), func(name string) bool { return name == a.ref.Key() })
		}
	}
	return c, len(c.links) > 0
}

// coexistsWith tells two HPAs from one that replaced the other.
func (a *autoscaler) coexistsWith(rival *autoscaler) bool {
	first, last := a.span()
	rivalFirst, rivalLast := rival.span()
	switch {
	case first.IsZero() && rivalFirst.IsZero():
		return true
	case first.IsZero() || rivalFirst.IsZero():
		return false
	case a.listedWith(rival):
		return true
	}
	return (!last.Before(rivalFirst) || a.outlivesAudit()) && (!rivalLast.Before(first) || rival.outlivesAudit())
}

// listedWith reports whether one file holds snapshots of both.
func (a *autoscaler) listedWith(rival *autoscaler) bool {
	for file := range a.versions.listings {
		if rival.versions.listings[file] {
			return true
		}
	}
	return false
}

// outlivesAudit reports whether an audit log shows the HPA and not its end.
func (a *autoscaler) outlivesAudit() bool { return a.versions.audited && !a.versions.deleted() }

func (a *autoscaler) targetLink() schema.Link {
	link := schema.Link{What: fmt.Sprintf("%s scales %s", a.name(), a.targetName()), Basis: schema.Stated, Lane: schema.LaneReplicas}
	if a.versions.Len() > 0 {
		first := a.versions.At(0)
		link.Time, link.Evidence = schema.When(first.Object.Meta.CreationTimestamp), []schema.Evidence{first.Evidence()}
	} else if len(a.own) > 0 {
		link.Time, link.Evidence = schema.When(a.own[0].Time), a.own[0].Evidence()
	}
	return link
}

// ambiguity returns the first record of the controller refusing to act.
func (a *autoscaler) ambiguity() (schema.Link, bool) {
	link := schema.Link{What: a.name() + " stopped scaling, because another HPA selects the same pods", Basis: schema.Stated, Lane: schema.LaneReplicas}
	for _, failure := range a.failures {
		if failure.Reason == reasonAmbiguous {
			link.Time, link.Evidence = schema.When(failure.Time), []schema.Evidence{failure.Evidence()}
			return link, true
		}
	}
	if v := a.versions.ambiguous; v != nil {
		active := v.Object.Status.Conditions.Get("ScalingActive")
		link.Time, link.Evidence = schema.When(v.Time), []schema.Evidence{{Origin: v.Sighting.Origin, Text: cmp.Or(active.Message, active.Reason)}}
		return link, true
	}
	return link, false
}

// namedIn picks the HPAs out of an AmbiguousSelector message, which lists
// them as "[ns/a ns/b]" or "(e.g. ns/a)".
func namedIn(message string) []string {
	_, list, _ := strings.Cut(message, " are controlled by ")
	names := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(" [](){},", r) })
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "/") })
}

// calmerWindow is a scale-down window that outlasts the dips that were seen.
func (o oscillation) calmerWindow(current time.Duration) time.Duration {
	const least, most = 5 * time.Minute, time.Hour
	window := (current + cmp.Or(o.trough, current)).Truncate(time.Minute) + 2*time.Minute
	return min(max(window, least), most)
}

func (o oscillation) words() string {
	return fmt.Sprintf("reversed direction %s in %s", correlate.Count(o.reversals, "time"), correlate.Duration(o.span))
}
