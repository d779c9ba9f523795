package origin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// maxPreemptions is how many preemptions in a row a story is followed through.
const maxPreemptions = 3

// share is how many of some pods one story accounts for.
type share struct {
	Trace
	pods int
}

// Trace follows a scale-up back from its triggering pods. If they are shared with
// another group's scale-up, any one of them may be all that this one was for.
func (t *Tracer) Trace(up schema.ScaleUp, shared bool) Trace {
	triggers := t.triggers(up)
	sighting := schema.Fact{Sighting: schema.Sighting{Time: up.Time, Slack: up.Slack, Source: schema.SourceAutoscaler}}
	pods := len(triggers)
	if shared {
		pods = 1
	}
	trace := t.traceSome(triggers, pods, sighting, maxPreemptions)
	trace.Triggers, trace.Ambiguous = triggers, len(trace.Rivals) > 0 || shared && trace.partial
	return trace
}

// triggers gives the pods that a record names, or else those that had just turned up pending.
func (t *Tracer) triggers(up schema.ScaleUp) []schema.Ref {
	var pods []schema.Ref
	for _, pod := range up.Pods {
		pods = append(pods, schema.ParseRef("Pod", pod))
	}
	if up.PodsStated {
		return pods
	}
	now := up.Time.Add(up.Slack)
	lastLoops := schema.Span{From: up.Time.Add(-t.Notice - reaction), To: now}
	if len(pods) == 0 {
		for _, stall := range correlate.Between(t.stalls, factTime, lastLoops) {
			if binding, bound := t.BindingOf(stall.Object, now); !bound || !binding.Time.Before(up.Time) {
				pods = append(pods, podRef(stall.Object.Namespace, stall.Object.Name))
			}
		}
	}
	// A pod that earlier loops could not help is not what this one is for, unless
	// the autoscaler was holding back for them all.
	for _, since := range []time.Time{lastLoops.From, up.Time.Add(-Lookback / 2)} {
		fresh := slices.DeleteFunc(correlate.Distinct(pods), func(pod schema.Ref) bool {
			l := t.livingAt(pod, now)
			return l != nil && stamped(*l.first).To.Before(since)
		})
		if len(fresh) > 0 {
			return fresh
		}
	}
	return nil
}

// traceAll follows pods of any owners.
func (t *Tracer) traceAll(pods []schema.Ref, sighting schema.Fact, depth int) Trace {
	return t.traceSome(pods, len(pods), sighting, depth)
}

// traceSome follows as many of the pods as matter, when it is not known which.
func (t *Tracer) traceSome(pods []schema.Ref, matter int, sighting schema.Fact, depth int) Trace {
	var shares []share
	for _, c := range t.cohorts(pods, sighting) {
		shares = append(shares, share{t.traceCohort(c, depth), len(c.pods)})
	}
	trace := settle(shares, matter)
	if trace.partial {
		trace.Links[len(trace.Links)-1].Basis = schema.ByTiming
	}
	return trace
}

func (t *Tracer) traceCohort(c *cohort, depth int) Trace {
	credits, surplus := t.balance(c)
	shares := t.shares(c, credits, depth)
	if len(credits) == 0 && depth > 0 && t.IsPlaceholder(c.owner) {
		shares, surplus = t.nominees(c, depth), 0
	}
	if surplus > 0 {
		shares = append(shares, share{pods: surplus})
	}
	trace := settle(shares, len(c.pods))

	workload := t.WorkloadOf(c.owner)
	born := schema.Link{
		Time: schema.When(c.seen), Lane: schema.LanePods, Basis: schema.ByOwner, Evidence: c.evidence,
		What: fmt.Sprintf("%s of %s could not be scheduled", correlate.Count(len(c.pods), "new "+t.noun(c.owner)), workload.Key()),
	}
	switch {
	case len(trace.Links) == 0:
		born.Basis = schema.Stated
	case surplus > 0 || trace.partial || !c.dated && trace.Cause.Type != CronJob:
		born.Basis = schema.ByTiming
	}
	trace.Links = append(trace.Links, born)
	trace.Root = cmp.Or(trace.Root, workload)
	trace.Owners = append(trace.Owners, c.owner)
	trace.Witnessed = trace.Witnessed || c.witnessed
	return trace
}

func (t *Tracer) noun(owner schema.Ref) string {
	if t.IsPlaceholder(owner) {
		return "placeholder"
	}
	return "pod"
}

// creditsFor finds the credits that a cohort's owner had during a window, in order.
func (t *Tracer) creditsFor(c *cohort, window schema.Span) []credit {
	var credits []credit
	// A drain's line, and an HPA's before 1.27, give no namespace.
	workload := t.WorkloadOf(c.owner)
	for _, key := range correlate.Distinct([]string{c.owner.Key(), c.owner.Name, workload.Key(), workload.Name}) {
		credits = append(credits, t.credits[key].during(window)...)
	}
	for i, credit := range credits {
		if credit.cause.Type == HPA && !strings.Contains(credit.cause.Name, "/") {
			credits[i].cause.Name = schema.Ref{Namespace: c.owner.Namespace, Name: credit.cause.Name}.Key()
		}
	}
	if run, isJob := t.jobCredit(c.owner); isJob && (len(credits) == 0 || !run.when.To.Before(window.From)) {
		credits = append(credits, run)
	}
	if len(credits) == 0 {
		if rollout, found := t.rolloutCredit(c); found {
			return []credit{rollout}
		}
	}
	slices.SortStableFunc(credits, func(a, b credit) int { return a.when.From.Compare(b.when.From) })
	return credits
}

// balance finds the credits that can stand for a cohort, and how many of the
// owner's new pods they leave unexplained.
func (t *Tracer) balance(c *cohort) (credits []credit, surplus int) {
	window := schema.Span{From: c.born.From.Add(-reaction - correlate.Disorder), To: c.born.To.Add(correlate.Disorder)}
	credits = t.creditsFor(c, window)
	births := len(c.pods)
	own := map[string]bool{}
	for _, pod := range c.pods {
		own[pod.Name] = true
	}
	if c.keepsNames() {
		credits = slices.DeleteFunc(credits, func(credit credit) bool { return credit.lost != "" && !own[credit.lost] })
	} else if len(credits) > 0 {
		window.From = correlate.Earlier(window.From, credits[0].when.From)
	}
	for _, sibling := range correlate.Between(t.pods.births[c.owner.Key()], lifeTime, window) {
		born := stamped(*sibling.first)
		switch {
		case own[sibling.pod.Name] || c.keepsNames():
		case born.To.Add(correlate.Disorder).Before(c.born.From):
			credits = spend(credits, born.To.Add(correlate.Disorder))
		case !born.From.After(c.born.To):
			births++
		}
	}
	for i := range credits {
		credits[i].pods = cmp.Or(credits[i].pods, births)
		surplus -= credits[i].pods
	}
	return credits, max(0, surplus+births)
}

// spend takes away the oldest credit that an earlier pod can have used.
func spend(credits []credit, by time.Time) []credit {
	i := slices.IndexFunc(credits, func(c credit) bool { return c.pods > 0 && !c.when.From.After(by) })
	if i < 0 {
		return credits
	}
	if credits[i].pods--; credits[i].pods == 0 {
		return slices.Delete(credits, i, i+1)
	}
	return credits
}

// shares turns credits into stories. Pods lost in the same way make one.
func (t *Tracer) shares(c *cohort, credits []credit, depth int) []share {
	var shares []share
	var preemptions []schema.Preemption
	var losses []credit
	for _, credit := range credits {
		switch {
		case credit.preemption != nil:
			preemptions = append(preemptions, *credit.preemption)
		case credit.lost != "":
			losses = append(losses, credit)
		default:
			shares = append(shares, share{Trace{Cause: credit.cause, Links: slices.Clone(credit.links)}, credit.pods})
		}
	}
	for _, alike := range correlate.GroupBy(losses, func(c credit) string { return c.verb + c.cause.Name }) {
		shares = append(shares, share{t.tellLosses(c.owner, alike), len(alike)})
	}
	return append(shares, t.preemptors(c.owner, preemptions, depth)...)
}

func (t *Tracer) tellLosses(owner schema.Ref, losses []credit) Trace {
	trace := Trace{Cause: losses[0].cause}
	told := schema.Link{Time: schema.When(losses[0].when.From), Lane: schema.LaneEvictions, Basis: schema.Stated}
	var strategies []string
	for _, loss := range losses {
		told.Evidence = append(told.Evidence, firstCited(loss.ending)...)
		if loss.eviction != nil {
			trace.Evictions = append(trace.Evictions, *loss.eviction)
			if loss.cause.Type == Descheduler && loss.eviction.Strategy != "" {
				strategies = append(strategies, loss.eviction.Strategy)
			}
		}
	}
	told.What = fmt.Sprintf("%s %s of %s", losses[0].verb, correlate.Count(len(losses), t.noun(owner)), t.WorkloadOf(owner).Key())
	if len(strategies) > 0 {
		told.What += " (" + correlate.List(correlate.Distinct(strategies)) + ")"
	}
	told.Evidence = correlate.Distinct(told.Evidence)
	trace.Links = []schema.Link{told}
	return trace
}

// settle picks the story that accounts for most of some pods. The shares may
// add up to more than the pods, when not every new pod was a trigger.
func settle(shares []share, pods int) Trace {
	total := 0
	var stories []share
	for _, alike := range correlate.GroupBy(shares, func(s share) Cause { return s.Cause }) {
		story := merge(alike)
		total += story.pods
		stories = append(stories, story)
	}
	slices.SortStableFunc(stories, func(a, b share) int { return b.pods - a.pods })
	known := slices.DeleteFunc(slices.Clone(stories), func(s share) bool { return !s.Cause.Known() })
	explained := 0
	for _, story := range known {
		explained += story.pods
	}
	if explained*2 <= total {
		return deadEnd(stories)
	}
	best := known[0]
	best.partial = false
	// However the pods are matched, this many of them are the best story's.
	if certain := min(best.pods, pods-(total-best.pods)); certain*3 <= pods*2 {
		for _, rival := range known[1:] {
			best.Rivals = append(best.Rivals, rival.Cause)
		}
		best.partial = best.pods < total
	}
	best.Rivals = correlate.Distinct(best.Rivals)
	return best.Trace
}

// merge keeps the fullest telling of one cause's shares, and all that they touched.
func merge(alike []share) share {
	merged := slices.MaxFunc(alike, func(a, b share) int {
		return cmp.Or(min(1, len(a.Links))-min(1, len(b.Links)), a.pods-b.pods)
	})
	merged.pods, merged.Owners, merged.Preempted, merged.Evictions = 0, nil, nil, nil
	for _, s := range alike {
		merged.pods += s.pods
		merged.Owners = append(merged.Owners, s.Owners...)
		merged.Preempted = append(merged.Preempted, s.Preempted...)
		merged.Evictions = append(merged.Evictions, s.Evictions...)
		merged.Witnessed = merged.Witnessed || s.Witnessed
	}
	return merged
}

// deadEnd gives what can be told of pods whose cause is not known.
func deadEnd(stories []share) Trace {
	var end Trace
	var owners []schema.Ref
	for _, story := range stories {
		owners = append(owners, story.Owners...)
		if !story.Cause.Known() {
			end = story.Trace
		}
	}
	end.Owners, end.Rivals, end.Evictions, end.partial = owners, nil, nil, false
	return end
}
