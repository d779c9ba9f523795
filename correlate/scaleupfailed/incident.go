package scaleupfailed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// toldFailures is how many of the latest failures the chain tells.
const toldFailures = 3

func (g *group) incident(flags correlate.Flags) schema.Incident {
	v, explained := g.verdict()
	details, span := g.details(), g.span()
	return schema.Incident{
		Kind: schema.ScaleUpFailed, Severity: schema.SeverityProblem, Subject: g.name,
		Start: schema.When(span.From), End: schema.When(span.To),
		Title:   "Scale-ups fail in " + g.label(),
		Summary: g.summary(details),
		Cause: schema.Cause{
			Type: v.cause, Name: v.error, Confidence: v.confidence,
			Explanation: cmp.Or(explanations[v.cause], "the records say that it failed, but not why."),
		},
		Notes:   g.notes(v, explained, details, flags),
		Chain:   g.chain(),
		Missing: g.missing(v),
		Fixes:   g.fixes(v, flags),
		Details: details,
	}
}

func (g *group) label() string { return cmp.Or(correlate.GroupLabel(g.name), "an unnamed node group") }

func (g *group) span() schema.Span {
	var times []time.Time
	for _, f := range g.failures {
		times = append(times, f.at)
		if f.scaleUp != nil {
			times = append(times, f.scaleUp.Time)
		}
	}
	if n := len(g.backoffs); n > 0 {
		times = append(times, g.backoffs[0].Time, g.backoffs[n-1].Time)
	}
	return schema.Span{From: slices.MinFunc(times, time.Time.Compare), To: slices.MaxFunc(times, time.Time.Compare)}
}

func (g *group) details() Details {
	details := Details{Failures: []Failure{}, Pods: append([]string{}, g.waiting...)}
	for _, f := range g.failures {
		v := f.verdict()
		row := Failure{Time: schema.When(f.at), Cause: v.cause, Error: v.error}
		if up := f.scaleUp; up != nil {
			row.ScaledUpAt, row.FromSize, row.ToSize = schema.When(up.Time), up.FromSize, up.ToSize
			details.Pods = append(details.Pods, up.Pods...)
		}
		details.Failures = append(details.Failures, row)
	}
	slices.Sort(details.Pods)
	details.Pods = slices.DeleteFunc(slices.Compact(details.Pods), func(pod string) bool { return pod == "" })
	if n := len(g.backoffs); n > 0 {
		details.BackoffSeenAt = schema.When(g.backoffs[n-1].Time)
	}
	end := g.span().To
	if i := slices.IndexFunc(g.succeeded, func(up schema.ScaleUp) bool { return up.Time.After(end) }); i >= 0 {
		details.RecoveredAt = schema.When(g.succeeded[i].Time)
	}
	return details
}

func (g *group) summary(details Details) string {
	summary := fmt.Sprintf("%s of %s failed.", correlate.Count(len(g.failures), "scale-up"), g.label())
	if len(g.failures) == 0 {
		summary = fmt.Sprintf("The autoscaler would not grow %s, since an earlier scale-up had failed.", g.label())
	}
	if len(details.Pods) > 0 {
		summary += fmt.Sprintf(" %s waited: %s.", correlate.Count(len(details.Pods), "pod"), correlate.List(details.Pods))
	}
	return summary
}

func (g *group) notes(v verdict, explained int, details Details, flags correlate.Flags) []string {
	var notes []string
	if v.error != "" && v.cause != Timeout && v.cause != NeverRegistered {
		notes = append(notes, "The error: "+v.error)
	}
	if explained > 0 && explained < len(g.failures) {
		notes = append(notes, fmt.Sprintf("That explains %d of the %d failures.", explained, len(g.failures)))
	}
	if wait, logged := flags[flagProvisionTime]; logged && (v.cause == Timeout || v.cause == NeverRegistered) {
		notes = append(notes, fmt.Sprintf("The autoscaler gives a node %s to join (--%s).", wait, flagProvisionTime))
	}
	if g.name != "" && slices.ContainsFunc(g.failures, func(f *failure) bool { return f.unnamed }) {
		notes = append(notes, "A failure's record names no group. This is the only one that was in backoff after it.")
	}
	if details.BackoffSeenAt != nil {
		notes = append(notes, "The autoscaler passed the group over for having failed, last at "+correlate.Clock(*details.BackoffSeenAt)+".")
	}
	if details.RecoveredAt != nil {
		return append(notes, "It has recovered: the scale-up of "+correlate.Clock(*details.RecoveredAt)+" succeeded.")
	}
	return append(notes, "No later scale-up of the group is known to have succeeded.")
}

func (g *group) chain() []schema.Link {
	var chain []schema.Link
	told := g.failures[max(0, len(g.failures)-toldFailures):]
	for i, f := range told {
		for _, link := range g.story(f) {
			link.Episode = i + 1
			chain = append(chain, link)
		}
	}
	if n := len(g.backoffs); n > 0 {
		last := g.backoffs[n-1]
		chain = append(chain, schema.Link{
			Time: schema.When(last.Time), What: "The autoscaler passed over " + g.label() + ", which was in backoff",
			Basis: schema.Stated, Evidence: []schema.Evidence{last.Evidence()}, Lane: schema.LaneScaleUps, Episode: len(told) + 1,
		})
	}
	return chain
}

func (g *group) story(f *failure) []schema.Link {
	var links []schema.Link
	v := f.verdict()
	failed := schema.Link{
		Time: schema.When(f.at), What: strings.TrimSuffix("The scale-up failed: "+v.error, ": "),
		Basis: schema.Stated, Evidence: f.evidence, Lane: schema.LaneScaleUps,
	}
	if up := f.scaleUp; up != nil {
		links = append(links, schema.Link{
			Time: schema.When(up.Time), What: strings.TrimSpace(g.label() + " was told to grow " + sizes(up.FromSize, up.ToSize)),
			Basis: schema.Stated, Evidence: up.Evidence(), Lane: schema.LaneScaleUps,
		})
		if len(failed.Evidence) == 0 {
			failed.Evidence = up.Evidence()
		}
	}
	if f.unnamed && g.name != "" {
		failed.Basis = schema.ByTiming
	}
	links = append(links, failed)
	if machine := f.unregistered; machine != nil && v.cause == NeverRegistered {
		links = append(links, schema.Link{
			Time: schema.When(machine.Time), What: machine.Node + " was removed, since it had never joined",
			Basis: schema.ByTiming, Evidence: []schema.Evidence{machine.Evidence()}, Lane: schema.LaneRemovals,
		})
	}
	return links
}
