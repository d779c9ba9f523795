package origin

import (
	"fmt"

	"backwake/correlate"
	"backwake/schema"
)

// displacement is one preemption and the pod that it made room for.
type displacement struct {
	schema.Preemption
	preemptor schema.Ref
	// guessed means that no record names the preemptor.
	guessed bool
}

// preemptors gives the stories of the pods that preempted an owner's.
func (t *Tracer) preemptors(victim schema.Ref, preemptions []schema.Preemption, depth int) []share {
	displacements := make([]displacement, len(preemptions))
	for i, preemption := range preemptions {
		displacements[i] = displacement{Preemption: preemption, preemptor: schema.ParseRef("Pod", preemption.Preemptor)}
		if preemption.Preemptor == "" {
			displacements[i].preemptor, displacements[i].guessed = t.guessPreemptor(preemption), true
		}
	}
	var shares []share
	for _, alike := range correlate.GroupBy(displacements, func(d displacement) string { return t.pods.ownerOf(d.preemptor).Key() }) {
		shares = append(shares, share{t.tellPreemptions(victim, alike, depth), len(alike)})
	}
	return shares
}

func (t *Tracer) tellPreemptions(victim schema.Ref, alike []displacement, depth int) Trace {
	first, last := alike[0], alike[len(alike)-1]
	told := schema.Link{Time: schema.When(first.Time), Lane: schema.LanePreemptions, Basis: schema.ByTiming}
	var preemptors []schema.Ref
	for _, d := range alike {
		preemptors = append(preemptors, d.preemptor)
		told.Evidence = append(told.Evidence, firstCited(d.Action)...)
		if !d.guessed || d.preemptor.Name == "" {
			told.Basis = schema.Stated
		}
	}
	var trace Trace
	who := "Pods that no record names"
	if first.preemptor.Name != "" && depth > 0 {
		// The scheduler preempts as soon as it sees a pod, so this dates one that nothing else does.
		sighting := schema.Fact{Sighting: schema.Sighting{Time: first.Time, Slack: last.Time.Sub(first.Time) + last.Slack}}
		trace, who = t.traceAll(correlate.Distinct(preemptors), sighting, depth-1), "They"
	}
	told.What = fmt.Sprintf("%s preempted %s of %s", who, correlate.Count(len(alike), t.noun(victim)), t.WorkloadOf(victim).Key())
	trace.Links = append(trace.Links, told)
	trace.Preempted = append(trace.Preempted, t.WorkloadOf(victim))
	return trace
}

// guessPreemptor finds the pod that was promised the victim's node as it went,
// or else the one that had just failed to fit and was then bound there.
func (t *Tracer) guessPreemptor(preemption schema.Preemption) schema.Ref {
	span := around(preemption.Time, preemption.Slack)
	var nominated, bound []schema.Ref
	for _, nomination := range correlate.Between(t.nominations, factTime, schema.Span{From: span.From, To: span.To.Add(t.Notice)}) {
		inTime := fromAutoscaler(*nomination) || !nomination.Time.After(span.To)
		if inTime && (nomination.Node == preemption.Node || preemption.Node == "") {
			nominated = append(nominated, podRef(nomination.Object.Namespace, nomination.Object.Name))
		}
	}
	victim := t.pods.ownerOf(podRef(preemption.Namespace, preemption.Pod))
	for _, stall := range correlate.Between(t.stalls, factTime, span) {
		l := t.pods.lifeAt(stall.Object, stall.Time)
		if l != nil && l.bound != nil && l.bound.Node == preemption.Node && t.pods.ownerOf(stall.Object) != victim {
			bound = append(bound, podRef(stall.Object.Namespace, stall.Object.Name))
		}
	}
	for _, candidates := range [][]schema.Ref{nominated, bound} {
		if len(correlate.GroupBy(candidates, t.pods.ownerOf)) == 1 {
			return candidates[0]
		}
	}
	return schema.Ref{}
}

// nominees gives the stories of the pods that were waiting on a preemption as
// placeholders turned up pending, for when no record tells of the preemption itself.
func (t *Tracer) nominees(placeholders *cohort, depth int) []share {
	span := schema.Span{From: placeholders.born.From.Add(-reaction), To: placeholders.born.To.Add(correlate.Disorder)}
	nominations := correlate.Between(t.nominations, factTime, span)
	if len(nominations) == 0 {
		return nil
	}
	var pods []schema.Ref
	told := schema.Link{
		Time: schema.When(nominations[0].Time), Lane: schema.LanePreemptions, Basis: schema.ByTiming,
		What: "They were waiting for pods of lower priority to be preempted",
	}
	for _, nomination := range nominations {
		pods = append(pods, podRef(nomination.Object.Namespace, nomination.Object.Name))
		told.Evidence = append(told.Evidence, nomination.Evidence())
	}
	trace := t.traceAll(correlate.Distinct(pods), *nominations[len(nominations)-1], depth-1)
	trace.Links = append(trace.Links, told)
	trace.Preempted = append(trace.Preempted, t.WorkloadOf(placeholders.owner))
	return []share{{trace, len(placeholders.pods)}}
}
