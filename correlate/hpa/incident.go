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

// account is what the replay found for one HPA.
type account struct {
	*autoscaler
	steps      []step
	intrusions []intrusion
	held       *holding
	incident   schema.Incident
}

func (a *autoscaler) explain(since time.Time) (schema.Incident, Details) {
	since = correlate.Later(since, a.toldFrom)
	steps := a.steps()
	acc := account{autoscaler: a, intrusions: a.intrusions(steps)}
	if held, ok := a.holding(steps); ok {
		acc.held = &held
	}
	for len(steps) > 0 && steps[0].rescale.Time.Before(since) {
		steps = steps[1:]
	}
	acc.steps = steps
	acc.intrusions = slices.DeleteFunc(acc.intrusions, func(in intrusion) bool { return in.Time.Before(since) })

	details := acc.details()
	acc.incident = schema.Incident{
		Kind: schema.HPAScaling, Severity: schema.SeverityInfo, Subject: cmp.Or(a.ref.Key(), a.target.Key(), "(unnamed)"),
		Chain: acc.chain(), Series: acc.series(), Missing: acc.missing(), Details: details,
	}
	acc.judge()
	acc.incident.Notes = append(acc.incident.Notes, acc.notes()...)
	if len(acc.incident.Chain) == 0 {
		acc.incident.Chain = []schema.Link{a.targetLink()}
	}
	acc.incident.Start, acc.incident.End = correlate.Extent(acc.incident.Chain)
	return acc.incident, details
}

// judge sets the title, summary, cause and fixes by the worst that was found.
func (acc *account) judge() {
	conflict, conflicting := acc.conflict()
	fight, fighting := acc.fightAmong(acc.intrusions)
	swing, oscillating := acc.oscillationIn(acc.steps)
	switch {
	case conflicting:
		acc.tellConflict(conflict)
	case fighting:
		acc.tellFight(fight)
	case oscillating:
		acc.tellOscillation(swing)
	default:
		acc.tellSteps()
		return
	}
	acc.incident.Severity = schema.SeverityProblem
}

func (acc *account) tellSteps() {
	in := &acc.incident
	in.Cause, in.Fixes = acc.metricsCause(), acc.steering()
	var sentences []string
	since := ""
	if !acc.toldFrom.IsZero() {
		since = " since " + correlate.Clock(acc.toldFrom)
	}
	switch r, hasRange := acc.latestRules(acc.versions.ranges); {
	case len(acc.steps) > 0:
		in.Title = fmt.Sprintf("%s scaled %s to %d", acc.name(), acc.targetName(), acc.steps[len(acc.steps)-1].ToSize)
		sentences = append(sentences, stepsSentence(acc.steps))
	case hasRange:
		in.Title = acc.name() + " has no recorded step" + since
		sentences = append(sentences, fmt.Sprintf("It keeps %s between %d and %d replicas.", acc.targetName(), r.min, r.max))
	default:
		in.Title = acc.name() + " has no recorded step" + since
	}
	if acc.held != nil {
		sentences = append(sentences, acc.held.String())
		if len(acc.steps) == 0 {
			in.Title = acc.name() + " does not scale"
			if acc.held.size != nil {
				in.Title = fmt.Sprintf("%s rests at %d", acc.name(), *acc.held.size)
			}
		}
	}
	in.Summary = cmp.Or(strings.Join(sentences, " "), "The records show no step and no status"+since+".")
}

// metricsCause grades the plain explanation: the HPA followed its metrics.
func (acc *account) metricsCause() schema.Cause {
	unknown := schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown}
	switch {
	case slices.ContainsFunc(acc.steps, hasBlankReason):
		unknown.Explanation = "the HPA changed the size while its metrics asked for no change."
		return unknown
	case len(acc.steps) > 0 && !slices.ContainsFunc(acc.steps, func(s step) bool { return !s.forced() }):
		unknown.Explanation = "the HPA found the size outside its range; the records do not show how it got there."
		if edits := acc.versions.edits; len(edits) > 0 {
			unknown.Explanation = "no metric had a say. " + edits[len(edits)-1]
		}
		return unknown
	case len(acc.steps) == 0 && acc.held == nil:
		unknown.Explanation = "there is no step to explain."
		return unknown
	case len(acc.steps) == 0 && acc.held.hold == HoldUnexplained:
		unknown.Explanation = "the status alone does not show how it came to this size."
		return unknown
	}
	names := acc.metricNames()
	cause := schema.Cause{Type: CauseMetrics, Name: strings.Join(names, ", "), Confidence: schema.Proven}
	cause.Explanation = fmt.Sprintf("the HPA followed %s.", cmp.Or(correlate.List(names), "its metrics"))
	if len(acc.steps) == 0 {
		cause.Explanation = holdCauses[acc.held.hold]
	}
	return cause
}

func hasBlankReason(s step) bool { return s.Reason != nil && *s.Reason == "" }

// metricNames come from the spec or else from the reasons of the steps.
func (acc *account) metricNames() []string {
	var names []string
	if v, ok := acc.versions.latest(); ok {
		for _, metric := range v.Object.Spec.Metrics {
			if name := nameOf(sourceOf(metric)); name != unnamedMetric {
				names = append(names, name)
			}
		}
	}
	fromSpec := len(names) > 0
	for _, s := range acc.steps {
		if metric, ok := strings.CutSuffix(reasonOf(s.rescale), " above target"); ok && !fromSpec {
			metric, _, _ = strings.Cut(metric, "(")
			names = append(names, strings.TrimSpace(metric))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (acc *account) tellOscillation(o oscillation) {
	in := &acc.incident
	lowest, highest := acc.steps[0].ToSize, acc.steps[0].ToSize
	for _, s := range acc.steps {
		lowest, highest = min(lowest, s.ToSize), max(highest, s.ToSize)
	}
	in.Title = fmt.Sprintf("%s oscillates between %d and %d", acc.name(), lowest, highest)
	in.Summary = fmt.Sprintf("It %s: %s.", o.words(), path(acc.steps))
	if acc.unlistedSteps() > 0 {
		in.Summary = fmt.Sprintf("By the counts of its Events, it %s or more.", o.words())
	}
	in.Cause = acc.metricsCause()
	window := acc.manager.At(acc.steps[0].rescale.Time).DownWindow
	if r, ok := acc.latestRules(acc.versions.specs); ok {
		window = r.down.window
		if in.Cause.Type == CauseMetrics {
			damping := "each dip outlasts the scale-down window of " + correlate.Duration(window)
			if window == 0 {
				damping = "the scale-down window is 0, so it follows every dip"
			}
			in.Cause.Explanation = fmt.Sprintf("%s rises and falls, and %s.", cmp.Or(correlate.List(acc.metricNames()), "its metric"), damping)
		}
	}
	if len(acc.intrusions) == 0 && !slices.ContainsFunc(acc.steps, func(s step) bool { return s.rescale.EventsOnly }) {
		in.RuledOut = []schema.RuledOut{{Type: CauseFight, Why: "each step starts from the size that the one before it left."}}
	}
	in.Fixes = oscillationFixes(o, window, highest)
}

func (acc *account) tellFight(f fight) {
	in := &acc.incident
	writer := cmp.Or(f.writer, "another writer")
	undone := 0
	var sizes []string
	for _, write := range f.intrusions {
		if write.answer != nil {
			undone++
		}
		if write.ToSize != nil && !slices.Contains(sizes, fmt.Sprint(*write.ToSize)) {
			sizes = append(sizes, fmt.Sprint(*write.ToSize))
		}
	}
	in.Title = fmt.Sprintf("%s and %s fight over %s", acc.name(), writer, acc.targetName())
	in.Summary = fmt.Sprintf("%s set the size to %s. That happened %s",
		cmp.Or(f.writer, "Another writer"), cmp.Or(correlate.List(sizes), "one that the HPA had not chosen"), correlate.Times(max(len(f.intrusions), f.counted)))
	if undone > 0 {
		in.Summary += fmt.Sprintf(", and the HPA changed it back %s", correlate.Times(max(undone, f.counted)))
	}
	in.Summary += "."
	in.Cause = schema.Cause{Type: CauseFight, Name: f.writer, Confidence: f.confidence}
	switch {
	case f.confidence == schema.Proven:
		in.Cause.Explanation = f.writer + " writes spec.replicas, which the HPA also sets."
	case f.writer != "":
		in.Cause.Explanation = "something else writes spec.replicas, and the workload's managedFields give that field to " + f.writer + "."
	default:
		in.Cause.Explanation = fmt.Sprintf("something else writes spec.replicas: %s, so the HPA was not the writer. These records do not name it.", f.intrusions[0].proof)
		in.Missing = append(acc.findWriter(), in.Missing...)
	}
	in.RuledOut = []schema.RuledOut{{Type: CauseMetrics, Why: "the HPA did not ask for these sizes."}}
	in.Fixes = acc.fightFixes(f.writer)
}

func (acc *account) tellConflict(c conflict) {
	in := &acc.incident
	others := cmp.Or(correlate.List(c.others), "another HPA")
	_, last := acc.span()
	_, stopped := acc.ambiguity()
	in.Title = fmt.Sprintf("%s shares %s with %s", acc.name(), acc.targetName(), others)
	in.Summary = fmt.Sprintf("%s and %s scale the same pods. ", acc.name(), others)
	switch settings := acc.manager.At(last); {
	case stopped:
		in.Summary += "The controller stops every such HPA with AmbiguousSelector."
	case settings.Minor == 0:
		in.Summary += "From Kubernetes 1.26 all of them stop with AmbiguousSelector; before that they overwrite each other."
	case settings.Since(minorAmbiguousSelector):
		in.Summary += "This release stops all of them with AmbiguousSelector."
	default:
		in.Summary += "In this release they overwrite each other."
	}
	in.Cause = schema.Cause{Type: CauseConflict, Name: strings.Join(c.others, ", "), Confidence: schema.Proven, Explanation: "one workload has more than one HPA."}
	slices.SortStableFunc(c.links, correlate.CompareLinks)
	for i := range in.Chain {
		in.Chain[i].Episode++
	}
	in.Chain = append(c.links, in.Chain...)
	in.Fixes = acc.conflictFixes(c.others)
}

func (acc *account) notes() []string {
	notes := policyNotes(acc.steps)
	if acc.incident.Cause.Type != schema.CauseUnknown {
		notes = append(notes, acc.versions.edits...)
	}
	if !acc.toldFrom.IsZero() {
		notes = append(notes, correlate.Curtailed(acc.toldFrom))
	}
	if acc.held != nil && acc.incident.Severity == schema.SeverityProblem {
		notes = append(notes, acc.held.String())
	}
	if unlisted := acc.unlistedSteps(); unlisted > 0 {
		notes = append(notes, fmt.Sprintf("Its Events count %s more than are listed: Kubernetes keeps only the first and last time of a repeated Event.", correlate.Count(unlisted, "step")))
	}
	if slices.ContainsFunc(acc.steps, hasBlankReason) && acc.incident.Cause.Type != CauseFight {
		notes = append(notes, "A blank reason means that the metrics asked for the size it already had. An HPA still moves then if another writer lowered "+
			"the size within its window or, before mid-2019, if it counted a rollout's surge pods. These records do not say which.")
	}
	if len(acc.intrusions) > 0 && acc.incident.Cause.Type != CauseFight {
		notes = append(notes, acc.intrusions[len(acc.intrusions)-1].words()+".")
	}
	if _, ok := acc.latestRules(acc.versions.specs); !ok && len(acc.steps) > 0 {
		notes = append(notes, "Without the HPA's spec, what bound each step and why it rests where it does cannot be known.")
	}
	return notes
}

func (acc *account) details() Details {
	details := Details{Steps: []Step{}, OtherWrites: []Write{}, UnlistedSteps: acc.unlistedSteps(), name: acc.name(), replayed: acc.steps}
	if acc.target.Name != "" {
		details.Target = new(strings.TrimPrefix(acc.target.Kind+"/"+acc.target.Name, "/"))
	}
	for _, s := range acc.steps {
		details.Steps = append(details.Steps, s.Step)
	}
	if acc.held != nil {
		details.Holding, details.HoldingReason = new(acc.held.String()), &acc.held.hold
	}
	if v, ok := acc.versions.latest(); ok {
		details.Spec = specOf(v, rulesOf(v.Object, acc.manager.At(v.Time)))
	}
	for _, in := range acc.intrusions {
		write := Write{Time: schema.When(in.Time), FromSize: in.FromSize, ToSize: in.ToSize}
		if in.Actor != "" {
			write.Actor = &in.Actor
		}
		if in.answer != nil {
			write.UndoneAt = in.answer.Time
		}
		details.OtherWrites = append(details.OtherWrites, write)
	}
	return details
}

func (a *autoscaler) name() string {
	if a.ref.Name == "" {
		return "An HPA"
	}
	return "HPA " + a.ref.Key()
}

func (a *autoscaler) targetName() string {
	if a.target.Name == "" {
		return "its target"
	}
	return strings.TrimSpace(a.target.Kind + " " + a.target.Name)
}
