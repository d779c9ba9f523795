package hpa

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// The reasons that an HPA gives when it skips its metrics.
const (
	reasonAboveMax = "Current number of replicas above Spec.MaxReplicas"
	reasonBelowMin = "Current number of replicas below Spec.MinReplicas"
)

// eventLifetime is how long Kubernetes keeps an Event by default.
const eventLifetime = time.Hour

// step is one rescale and what the replay makes of it.
type step struct {
	Step
	rescale schema.Rescale
	// direction is 0 when the old size is not known.
	direction direction
	// bound is nil without the spec or the old size.
	bound *bound
	rules rules
	// metric is the reading behind the step, and metricEvidence cites the
	// record of the reading or of the recommendation.
	metric         *reading
	metricEvidence []schema.Evidence
}

func reasonOf(rescale schema.Rescale) string { return *cmp.Or(rescale.Reason, new("")) }

// skippedMetrics reports whether the HPA said that it found the size out of range.
func skippedMetrics(rescale schema.Rescale) bool {
	return reasonOf(rescale) == reasonAboveMax || reasonOf(rescale) == reasonBelowMin
}

func statedDirection(rescale schema.Rescale) direction {
	switch rescale.StatedDirection() {
	case schema.ScaledUp:
		return up
	case schema.ScaledDown:
		return down
	}
	return 0
}

// steps replays each of the HPA's rescales.
func (a *autoscaler) steps() []step {
	steps := make([]step, 0, len(a.own))
	gaps := a.unlistedSpans()
	for _, rescale := range a.own {
		s := step{rescale: rescale, Step: Step{Time: schema.When(rescale.Time), FromSize: rescale.FromSize, ToSize: *rescale.ToSize, Reason: rescale.Reason}}
		if s.FromSize == nil && len(steps) > 0 && !a.canHideStep(steps[len(steps)-1].rescale, rescale, gaps) {
			s.FromSize = a.sizeLeftBy(steps[len(steps)-1], rescale)
		}
		if s.FromSize != nil {
			s.direction = directionOf(*s.FromSize, s.ToSize)
		}
		a.replay(&s, steps)
		s.Explanation = s.words()
		steps = append(steps, s)
	}
	return steps
}

// unlistedSpans gives the times in which Events stand for steps that they do
// not list.
func (a *autoscaler) unlistedSpans() []schema.Span {
	turns := slices.ContainsFunc(a.own, func(r schema.Rescale) bool { return statedDirection(r) != statedDirection(a.own[0]) })
	incomplete := a.unlistedSteps() > 0
	var spans []schema.Span
	for _, event := range a.distinctEvents() {
		count, listed := countOf(event), 2
		if isCombined(event) {
			listed = 1
		}
		// A narrow table hides the count, and any size can then have come before.
		if count > listed && incomplete || count == 0 && (turns || isCombined(event)) {
			spans = append(spans, schema.Span{From: schema.DetailOf[schema.RepeatedEvent](event).First, To: event.Time})
		}
	}
	if len(a.events) > 0 {
		spans = append(spans, schema.Span{To: a.events[len(a.events)-1].Time.Add(-eventLifetime)})
	}
	return spans
}

// canHideStep reports whether an unlisted step can lie between two listed ones.
func (a *autoscaler) canHideStep(before, after schema.Rescale, unlisted []schema.Span) bool {
	hasRoom := after.Time.Add(after.Slack).Sub(before.Time) >= 2*a.manager.At(after.Time).SyncPeriod
	return hasRoom && slices.ContainsFunc(unlisted, func(span schema.Span) bool {
		return span.From.Before(after.Time) && span.To.After(before.Time)
	})
}

// sizeLeftBy takes a step's old size from the step before, if nothing speaks
// against it.
func (a *autoscaler) sizeLeftBy(previous step, next schema.Rescale) *int32 {
	d := directionOf(previous.ToSize, *next.ToSize)
	between := sort.Search(len(a.foreign), func(i int) bool { return !a.foreign[i].Time.Before(previous.rescale.Time) })
	switch {
	case d == 0, d != statedDirection(next), skippedMetrics(next):
		return nil
	case between < len(a.foreign) && !a.foreign[between].Time.After(next.Time.Add(next.Slack)), len(a.rivals) > 0:
		return nil
	}
	return new(previous.ToSize)
}

// replay finds what bound a step.
func (a *autoscaler) replay(s *step, earlier []step) {
	var hasRules bool
	s.rules, hasRules = a.rulesAt(s.rescale.Time, a.versions.specs)
	status, hasStatus := a.statusOf(s.rescale)
	if skippedMetrics(s.rescale) {
		if hasRules {
			s.LimitedBy, s.DelayedSeconds = []Limit{pick(statedDirection(s.rescale), LimitMin, LimitMax)}, new(0)
		}
		return
	}
	if proposal, ok := a.proposalFor(s.rescale); ok {
		s.Recommended, s.metricEvidence = new(proposal.Size), []schema.Evidence{proposal.Evidence}
	}
	if !hasRules || s.direction == 0 {
		return
	}
	if nearEnd := pick(s.direction, s.rules.min, s.rules.max); s.ToSize == nearEnd {
		s.LimitedBy, s.DelayedSeconds = []Limit{pick(s.direction, LimitMin, LimitMax)}, new(0)
		return
	}
	s.bound = new(s.closestBound(earlier))
	var limited string
	if hasStatus {
		v := a.versions.At(status)
		limited = limitedReason(v)
		if metric, ok := s.rules.leadingReading(v.Object); ok {
			s.metric, s.metricEvidence = &metric, append(s.metricEvidence, v.Evidence())
		}
	}
	stillHeld := hasStatus && status+1 < a.versions.Len() && stabilized(a.versions.At(status+1), s.direction)
	s.LimitedBy, s.Inferred = s.limits(limited, stillHeld)
	if s.Inferred && len(s.LimitedBy) == 0 && s.followsUnsizedStep(earlier) {
		s.LimitedBy, s.Inferred = nil, false
	}
	s.DelayedSeconds = a.delay(*s, earlier, status, hasStatus)
}

// limits names what made the step differ from the recommendation. Limited is
// the reason in its status, and stillHeld whether a window held the next sync.
func (s step) limits(limited string, stillHeld bool) (limits []Limit, inferred bool) {
	atBound := s.bound.size == s.ToSize && limited != reasonWithinRange
	switch {
	case s.Recommended != nil && *s.Recommended == s.ToSize:
		return []Limit{}, false
	case atBound && (s.Recommended == nil || s.direction.beyond(*s.Recommended, s.ToSize)):
		return append([]Limit{}, s.bound.by...), s.Recommended == nil && limited == ""
	case s.direction.beyond(s.ToSize, s.bound.size):
		return []Limit{}, true
	case limited == reasonUpLimit || limited == reasonDownLimit:
		return append([]Limit{}, s.rules.rateBound(*s.FromSize, s.direction, nil).by...), true
	case s.Recommended != nil && (s.rules.toward(s.direction).window > 0 || s.rules.legacy && s.ToSize > *s.Recommended):
		return []Limit{LimitStabilization}, false
	case stillHeld && s.metric != nil && s.direction.beyond(s.metric.implied, s.ToSize):
		return []Limit{LimitStabilization}, true
	}
	return []Limit{}, limited == ""
}

// followsUnsizedStep reports whether a step of unknown size used up part of a
// policy's period.
func (s step) followsUnsizedStep(earlier []step) bool {
	for _, e := range slices.Backward(earlier) {
		if s.rules.legacy || s.rescale.Time.Sub(e.rescale.Time) >= longestOf(s.rules.toward(s.direction).policies) {
			break
		}
		if e.FromSize == nil {
			return true
		}
	}
	return false
}

// closestBound replays the policies. Steps come one period apart, so a stamp's
// rounding decides whether the last one still counts: both readings are tried.
func (s step) closestBound(earlier []step) bound {
	const jitter = 500 * time.Millisecond
	var oldest, youngest []past
	for _, e := range slices.Backward(earlier) {
		age := s.rescale.Time.Sub(e.rescale.Time)
		if age-e.rescale.Slack > s.rules.longestPeriod() || e.rescale.Time.Before(s.rules.manager.Started) {
			break
		}
		if e.FromSize != nil {
			oldest = append(oldest, past{age + s.rescale.Slack + jitter, e.ToSize - *e.FromSize})
			youngest = append(youngest, past{age - e.rescale.Slack - jitter, e.ToSize - *e.FromSize})
		}
	}
	b := s.rules.bound(*s.FromSize, s.direction, oldest)
	if other := s.rules.bound(*s.FromSize, s.direction, youngest); b.size != s.ToSize && other.size == s.ToSize {
		return other
	}
	return b
}

// proposalFor returns the recommendation of a step's own sync. A line names
// only the target, so it is of no use where two HPAs share one.
func (a *autoscaler) proposalFor(rescale schema.Rescale) (proposal, bool) {
	i := a.proposals.FirstAfter(rescale.Time.Add(rescale.Slack)) - 1
	if i < 0 || rescale.Slack > correlate.Disorder || rescale.Time.Sub(a.proposals.At(i).Time) > correlate.Disorder {
		return proposal{}, false
	}
	return *a.proposals.At(i), len(a.rivals) == 0 || a.proposals.At(i).Named
}

// delay is how long a window held the step back, or nil if that is not known.
func (a *autoscaler) delay(s step, earlier []step, status int, hasStatus bool) *int {
	window := s.rules.toward(s.direction).window
	var previous step
	if len(earlier) > 0 {
		previous = earlier[len(earlier)-1]
	}
	paced := previous.direction == s.direction && previous.byRate() &&
		s.rescale.Time.Sub(previous.rescale.Time) <= s.rules.longestPeriod()+2*s.rules.manager.SyncPeriod+previous.rescale.Slack
	// A window lets a falling metric through as stairs, each of which waits.
	stairs := previous.direction == s.direction && slices.Contains(previous.LimitedBy, LimitStabilization)
	since, earliest := s.rescale.Time, a.lastWriteBefore(s.rescale.Time)
	if !stairs {
		earliest = correlate.Later(earliest, previous.rescale.Time)
	}
	switch {
	case window == 0, paced:
	case s.Recommended != nil:
		for p := range a.proposals.Before(a.proposals.FirstAfter(since)) {
			if !p.Time.After(earliest) || s.direction.beyond(s.ToSize, p.Size) {
				break
			}
			since = p.Time
		}
	case hasStatus && !stairs:
		for v := range a.versions.Before(status) {
			if !stabilized(v, s.direction) || s.unwantedAt(v) {
				break
			}
			since = v.Time
		}
	default:
		return nil
	}
	return new(int(min(s.rescale.Time.Sub(since), window).Round(time.Second).Seconds()))
}

// lastWriteBefore is when another writer last set the size, or zero.
func (a *autoscaler) lastWriteBefore(t time.Time) time.Time {
	if i := sort.Search(len(a.foreign), func(i int) bool { return a.foreign[i].Time.After(t) }); i > 0 {
		return a.foreign[i-1].Time
	}
	return time.Time{}
}

// unwantedAt reports whether a status shows metrics that do not yet ask for
// a move in the step's direction.
func (s step) unwantedAt(status version) bool {
	metric, ok := s.rules.leadingReading(status.Object)
	return ok && !s.direction.beyond(s.rules.wantedBy(metric, *s.FromSize), *s.FromSize)
}

// forced reports whether the size was out of range, so that no metric had a say.
func (s step) forced() bool {
	return skippedMetrics(s.rescale) || s.bound == nil && len(s.LimitedBy) > 0
}

// byRate reports whether a policy or the default rate bound the step.
func (s step) byRate() bool {
	return slices.ContainsFunc(s.LimitedBy, func(limit Limit) bool {
		return limit == LimitPercent || limit == LimitPods || limit == LimitDefaultRate
	})
}

// unlistedSteps counts the rescales that Events count but give no time for.
func (a *autoscaler) unlistedSteps() int {
	total := 0
	for _, event := range a.distinctEvents() {
		total += countOf(event)
	}
	return max(total-a.stepCount, 0)
}

// distinctEvents keeps the sighting of each rescale Event with the highest count.
func (a *autoscaler) distinctEvents() []schema.Fact {
	events := slices.Clone(a.events)
	// Rows of a table have no name, so the message tells the Events apart.
	identity := func(event schema.Fact) string {
		if isCombined(event) {
			return ""
		}
		return event.Text
	}
	slices.SortStableFunc(events, func(x, y schema.Fact) int {
		return cmp.Or(cmp.Compare(identity(x), identity(y)), countOf(y)-countOf(x))
	})
	return slices.CompactFunc(events, func(x, y schema.Fact) bool { return identity(x) == identity(y) })
}

// countOf is how often an Event happened, or 0 if its form hides that.
func countOf(event schema.Fact) int { return int(*cmp.Or(event.To, new(int32(0)))) }

func isCombined(event schema.Fact) bool { return strings.HasPrefix(event.Text, "(combined") }
