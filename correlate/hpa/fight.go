package hpa

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// answerTime is how long, beyond its window, an HPA may take to undo a write.
const answerTime = 2 * time.Minute

// intrusion is a change of the target's size that the HPA did not make.
type intrusion struct {
	schema.Rescale
	// proof says why the HPA cannot have made it, when no writer is named.
	proof      string
	outOfRange bool
	// onlyCounted is set when the proof is the lack of an Event, which can be lost.
	onlyCounted bool
	// answer is the step that undid it.
	answer *step
}

// intrusions finds the other writes. Events get lost, so a resize without an
// HPA's Event beside it is not taken for one without further proof.
func (a *autoscaler) intrusions(steps []step) []intrusion {
	found := a.jumps(steps)
	ownSizes := a.sizesInEvents()
	for i, write := range a.foreign {
		in := a.judge(write, steps, ownSizes)
		if in.answer != nil && i+1 < len(a.foreign) && a.foreign[i+1].Time.Add(correlate.Disorder).Before(in.answer.rescale.Time) {
			in.answer = nil
		}
		found = append(found, in)
	}
	slices.SortStableFunc(found, func(x, y intrusion) int { return x.Time.Compare(y.Time) })
	return slices.DeleteFunc(found, func(in intrusion) bool {
		// Where HPAs share the target, an unnamed writer may be one of the others.
		unproven := in.Actor == "" && (in.proof == "" || len(a.rivals) > 0)
		return unproven || !a.activeAt(in.Time) || isSwitch(in.Rescale)
	})
}

// isSwitch reports a move to or from zero, which turns an HPA off or on, as
// KEDA does by design.
func isSwitch(write schema.Rescale) bool {
	isZero := func(size *int32) bool { return size != nil && *size == 0 }
	return isZero(write.ToSize) || isZero(write.FromSize) || strings.HasSuffix(write.Actor, schema.ActorKEDA)
}

// activeAt reports whether the HPA can have existed then.
func (a *autoscaler) activeAt(t time.Time) bool {
	if a.versions.Len() == 0 {
		return len(a.own) > 0 && t.After(a.own[0].Time.Add(-answerTime))
	}
	v := a.versions.At(max(a.versions.FirstAfter(t)-1, 0))
	return !v.Deleted && (t.IsZero() || !t.Before(v.Object.Meta.CreationTimestamp))
}

func (a *autoscaler) judge(write schema.Rescale, steps []step, ownSizes map[int32]bool) intrusion {
	in, size := intrusion{Rescale: write}, *write.ToSize
	// A whole-second stamp can put the answer before the write.
	next := sort.Search(len(steps), func(i int) bool { return !steps[i].rescale.Time.Add(steps[i].rescale.Slack).Before(write.Time) })
	if next < len(steps) && steps[next].FromSize != nil && *steps[next].FromSize != size && steps[next].rescale.Time.Before(write.Time.Add(correlate.Disorder)) {
		next++
	}
	before := write.FromSize
	if before == nil && next > 0 {
		before = &steps[next-1].ToSize
	}
	if next < len(steps) && a.undoes(steps[next], write, before) {
		in.answer = &steps[next]
	}
	r, hasRange := a.rulesAt(write.Time, a.versions.ranges)
	switch {
	case write.Actor == "" && write.FromSize == nil && write.Direction == schema.ScaledUp && next == 0:
		// Old releases word a Deployment's creation the same way.
	case hasRange && size < r.min:
		in.outOfRange, in.proof = true, fmt.Sprintf("%d is below minReplicas %d", size, r.min)
	case hasRange && size > r.max:
		in.outOfRange, in.proof = true, fmt.Sprintf("%d is above maxReplicas %d", size, r.max)
	case in.answer != nil && skippedMetrics(in.answer.rescale):
		in.proof = fmt.Sprintf("the HPA found %d outside its range", size)
	case next > 0 && next < len(steps) && !steps[next-1].rescale.EventsOnly && !steps[next].rescale.EventsOnly:
		in.proof = "the HPA logged no such step"
	case in.answer != nil && ownSizes != nil && !ownSizes[size]:
		in.proof = fmt.Sprintf("no Event of the HPA gives the size %d", size)
	}
	return in
}

// undoes reports whether a step soon went back the way that a write had come.
func (a *autoscaler) undoes(s step, write schema.Rescale, before *int32) bool {
	back := directionOf(*write.ToSize, s.ToSize)
	if back == 0 || s.FromSize != nil && *s.FromSize != *write.ToSize || before != nil && directionOf(*write.ToSize, *before) != back {
		return false
	}
	window := pick(back, 0, a.manager.At(write.Time).DownWindow)
	if r, ok := a.rulesAt(write.Time, a.versions.specs); ok {
		window = r.toward(back).window
	}
	return s.rescale.Time.Sub(write.Time) <= window+answerTime+write.Slack
}

// sizesInEvents lists the sizes that the HPA set, or is nil if Events were
// combined, which hides some.
func (a *autoscaler) sizesInEvents() map[int32]bool {
	if slices.ContainsFunc(a.events, isCombined) {
		return nil
	}
	sizes := map[int32]bool{}
	for _, rescale := range a.own {
		sizes[*rescale.ToSize] = true
	}
	return sizes
}

// jumps finds the writes that show only as a step which starts from another
// size than the last one left.
func (a *autoscaler) jumps(steps []step) []intrusion {
	var found []intrusion
	counted := a.countedResets()
	for i := 1; i < len(steps); i++ {
		previous, s := steps[i-1], steps[i]
		seen := sort.Search(len(a.foreign), func(j int) bool { return !a.foreign[j].Time.Add(a.foreign[j].Slack).Before(previous.rescale.Time) })
		if seen < len(a.foreign) && !a.foreign[seen].Time.After(s.rescale.Time.Add(s.rescale.Slack)) {
			continue
		}
		in := intrusion{Rescale: schema.Rescale{Action: s.rescale.Action, FromSize: new(previous.ToSize), ToSize: s.rescale.FromSize}}
		switch {
		case in.ToSize != nil && *in.ToSize != previous.ToSize && !previous.rescale.EventsOnly && !s.rescale.EventsOnly:
			in.proof = fmt.Sprintf("the HPA left it at %d and next found it at %d", previous.ToSize, *in.ToSize)
			if a.undoes(s, in.Rescale, in.FromSize) {
				in.answer = &steps[i]
			}
		case s.rescale.EventsOnly && s.rescale.Time.Sub(previous.rescale.Time) > eventLifetime && counted == 0:
			continue // The Events of its own steps between the two can have expired.
		case skippedMetrics(s.rescale) && !statedDirection(s.rescale).beyond(s.ToSize, previous.ToSize):
			in.proof, in.answer = fmt.Sprintf("the HPA left it at %d and next found it outside its range", previous.ToSize), &steps[i]
		case counted > 0 && s.ToSize == previous.ToSize:
			in.proof, in.answer, in.onlyCounted = fmt.Sprintf("the HPA scaled to %d again and again, and has no Event of a step back", s.ToSize), &steps[i], true
		default:
			continue
		}
		found = append(found, in)
	}
	return found
}

// countedResets is how often, by the count of an Event, the HPA set one size
// again: from out of range, or with no step of its own back. Rare repeats count
// for nothing, since the Events of the steps between them can have expired.
func (a *autoscaler) countedResets() int {
	const fewest, longestGap = 2, eventLifetime / 2
	oneWay := !slices.ContainsFunc(a.events, isCombined) &&
		!slices.ContainsFunc(a.own, func(r schema.Rescale) bool {
			return statedDirection(r) == 0 || statedDirection(r) != statedDirection(a.own[0])
		})
	// KEDA takes the size to zero and back, by design.
	if slices.ContainsFunc(a.foreign, isSwitch) || strings.HasPrefix(a.ref.Name, "keda-hpa-") || slices.ContainsFunc(a.events, isKEDA) {
		oneWay = false
	}
	most := 0
	for _, event := range a.distinctEvents() {
		first, repeats := schema.DetailOf[schema.RepeatedEvent](event).First, countOf(event)-1
		outOfRange := !isCombined(event) && (strings.HasSuffix(event.Text, reasonBelowMin) || strings.HasSuffix(event.Text, reasonAboveMax))
		if (outOfRange || oneWay) && repeats >= fewest && event.Time.Sub(first)/time.Duration(repeats) <= longestGap {
			most = max(most, repeats)
		}
	}
	return most
}

func isKEDA(event schema.Fact) bool { return strings.Contains(event.Text, "scaledobject.keda.sh") }

// fight is another writer undoing the HPA, and the HPA undoing it.
type fight struct {
	intrusions []intrusion
	// counted is the number of writes that Events count, most with no time.
	counted    int
	writer     string
	confidence schema.Confidence
}

// fightAmong needs two undone writes, or one that the HPA is bound to undo.
func (a *autoscaler) fightAmong(intrusions []intrusion) (fight, bool) {
	f := fight{confidence: schema.Likely, counted: a.countedResets()}
	writes := map[string]int{}
	for _, in := range intrusions {
		if in.answer != nil || in.outOfRange {
			f.intrusions = append(f.intrusions, in)
			writes[in.Actor]++
		}
	}
	once := len(f.intrusions) == 1 && f.counted == 0
	if len(f.intrusions) == 0 || once && !f.intrusions[0].outOfRange {
		return fight{}, false
	}
	delete(writes, "")
	for _, writer := range slices.Sorted(maps.Keys(writes)) {
		if writes[writer] > writes[f.writer] {
			f.writer, f.confidence = writer, schema.Proven
		}
	}
	if f.writer == "" {
		f.writer = a.replicasManager()
		if once || !slices.ContainsFunc(f.intrusions, func(in intrusion) bool { return !in.onlyCounted }) {
			f.confidence = schema.Suspected
		}
	}
	return f, true
}

// replicasManager names the one writer, other than an HPA, that the target's
// managedFields give spec.replicas to.
func (a *autoscaler) replicasManager() string {
	if a.workload == nil {
		return ""
	}
	var managers []string
	for _, entry := range a.workload.Object.Meta.ManagedFields {
		byHPA := entry.Manager == schema.ActorControllerManager || entry.Manager == "vpa-recommender"
		if entry.Fields.Spec.Replicas != nil && !byHPA {
			managers = append(managers, entry.Manager)
		}
	}
	if len(managers) != 1 {
		return ""
	}
	return managers[0]
}

// words says what one intrusion did.
func (in intrusion) words() string {
	text := cmp.Or(in.Actor, "Another writer") + " changed the size"
	if in.FromSize != nil {
		text += fmt.Sprintf(" from %d", *in.FromSize)
	}
	if in.ToSize != nil {
		text += fmt.Sprintf(" to %d", *in.ToSize)
	}
	if in.Actor == "" {
		text += ": " + in.proof + ", so the HPA was not the writer"
	}
	return text
}
