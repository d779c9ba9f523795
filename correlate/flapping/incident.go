package flapping

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

func (in *investigation) incident() schema.Incident {
	span, label := in.whole.span(), correlate.GroupLabel(in.name)
	incident := schema.Incident{
		Kind: schema.NodeFlapping, Severity: schema.SeverityProblem, Subject: in.name,
		Start: schema.When(span.From), End: schema.When(span.To),
		Title: "Nodes flap in " + label, Summary: in.summary(),
		Cause:    schema.Cause{Type: in.verdict.Type, Name: in.verdict.Name, Confidence: in.verdict.confidence, Explanation: in.explanation()},
		Notes:    in.notes(),
		RuledOut: in.ruledOut(),
		Chain:    in.chain(),
		Missing:  in.missing(),
		Series:   in.series(),
		Details:  in.details(),
	}
	if len(in.cycles)+len(in.replacements) < 2 {
		incident.Severity, incident.Title = schema.SeverityInfo, "A node came back in "+label
		if len(in.cycles) == 0 {
			incident.Title = "A replacement was replaced in " + label
		}
		return incident
	}
	incident.Fixes = in.fixes()
	return incident
}

func (in *investigation) summary() string {
	if len(in.replacements) > len(in.cycles) {
		return fmt.Sprintf("A node that had come as a replacement was itself replaced %s, after %s.", times(len(in.replacements)), spread(each(in.replacements, replacement.lived)...))
	}
	gaps := spread(each(in.whole.cycles, (*rise).gap)...)
	if len(in.cycles) == 1 {
		return fmt.Sprintf("A node was removed and then needed again %s later.", gaps)
	}
	summary := fmt.Sprintf("A node was removed and then needed again %s, %s later.", times(len(in.whole.cycles)), gaps)
	if in.rhythm.every > 0 {
		which := "Every scale-up"
		if kept := count(in.cycles, func(r *rise) bool { return in.rhythm.holds(r.Time) }); kept < len(in.whole.cycles) {
			which = humanize.Comma(int64(kept)) + " of the scale-ups"
		}
		summary += fmt.Sprintf(" %s came %s after %s.", which, spread(in.rhythm.soonest.Truncate(time.Second), in.rhythm.latest.Truncate(time.Second)), in.rhythm.ticks())
	}
	return summary
}

// explanation completes "Cause (proven): ".
func (in *investigation) explanation() string {
	v := in.verdict
	if len(v.explained) == 0 || !slices.ContainsFunc(v.explained, func(r *rise) bool { return !r.pattern }) {
		return in.conjecture()
	}
	roots := correlate.List(in.roots())
	displaced := func(how string) string { return fmt.Sprintf("%s pods of %s. Their replacements", how, roots) }
	var opening string
	switch v.Type {
	case SizeOwner:
		return fmt.Sprintf("%s keeps shrinking the group through the cloud's API, and the autoscaler grows it again.", cmp.Or(v.Name, "something"))
	case MinSize:
		return "the group keeps falling below its minimum size, and the autoscaler restores it."
	case BriefPending:
		return fmt.Sprintf("new pods of %s wait a few seconds for a volume. The autoscaler takes that for a lack of room.", roots)
	case StuckPending:
		return fmt.Sprintf("the same pods of %s stay pending. Each node that is added for them goes unused, and is removed.", roots)
	case origin.Buffer:
		return fmt.Sprintf("the number of placeholders in %s keeps changing, and nodes follow it.", v.Name)
	case origin.CronJob:
		opening = fmt.Sprintf("CronJob %s. Its pods", v.Name)
	case origin.HPA:
		opening = fmt.Sprintf("HPA %s keeps scaling %s up. The new pods", v.Name, roots)
	case origin.Rescale:
		opening = fmt.Sprintf("%s keeps being scaled up, and not by an HPA. The new pods", v.Name)
	case origin.Rollout:
		opening = fmt.Sprintf("rollouts of %s. The new pods start before the old ones stop, so they", v.Name)
	case origin.Descheduler:
		opening = displaced(describe(v.Cause) + " evicts")
	case origin.ScaleDown:
		opening = displaced("the scale-down itself. The autoscaler drains a node that holds")
	default:
		opening = displaced(describe(v.Cause) + " displaces")
	}
	if victims := in.victims(); len(victims) > 0 {
		return fmt.Sprintf("%s preempt pods of %s, whose own replacements fit nowhere and trigger a scale-up.", opening, correlate.List(victims))
	}
	return opening + " fit nowhere and trigger a scale-up."
}

// conjecture is the explanation when no pod links the cause to the scale-ups.
func (in *investigation) conjecture() string {
	v := in.verdict
	switch {
	case v.Type == Schedule:
		return fmt.Sprintf("something that runs on the schedule %s. These records do not show what.", v.Name)
	case v.Type == schema.CauseUnknown:
		return "the records do not show what made the pods that needed a node."
	case len(in.replacements) > len(in.cycles):
		return "consolidation. It keeps finding a cheaper node than the one that it has just launched."
	case v.Type == origin.Rollout:
		return fmt.Sprintf("rollouts of %s. Each scale-up was for pods of a new ReplicaSet.", v.Name)
	case v.Type == BriefPending:
		return fmt.Sprintf("pods of %s are pending only for seconds, which is enough to trigger a scale-up. The records do not show what made them.", v.Name)
	}
	return fmt.Sprintf("%s. It took a node right before a new one was needed, but no record ties the pending pods to that node.", describe(v.Cause))
}

// describe names a cause within a sentence.
func describe(cause origin.Cause) string {
	switch cause.Type {
	case origin.Descheduler:
		if cause.Name == schema.ActorDescheduler {
			return "the descheduler"
		}
		return "the descheduler (" + cause.Name + ")"
	case origin.CronJob:
		return "CronJob " + cause.Name
	case origin.HPA:
		return "HPA " + cause.Name
	case origin.Rollout:
		return "a rollout of " + cause.Name
	case origin.Rescale, origin.Buffer:
		return "a rescale of " + cause.Name
	case origin.ScaleDown:
		return "the scale-down itself"
	case origin.Consolidation:
		return "consolidation"
	case origin.NodeRotation:
		return "node " + cause.Name
	case origin.SpotReclaim:
		return "the reclaiming of spot instances"
	case origin.ZoneRebalance:
		return "the cloud's zone rebalancing"
	case BriefPending:
		return "briefly pending pods of " + cause.Name
	case StuckPending:
		return "stuck pods of " + cause.Name
	case MinSize:
		return "the group's minimum size"
	}
	return cause.Name
}

// told are the cycles that an incident's sentences describe.
func (in *investigation) told() []*rise {
	if len(in.verdict.explained) > 0 {
		return in.verdict.explained
	}
	return in.cycles
}

// roots are the workloads at which the stories start, the most frequent first.
func (in *investigation) roots() []string {
	return each(in.rootWorkloads(), schema.Ref.Key)
}

func (in *investigation) rootWorkloads() []schema.Ref {
	return correlate.ByFrequency(each(in.told(), func(r *rise) schema.Ref { return r.trace.Root }))
}

// victims are the workloads whose pods were preempted.
func (in *investigation) victims() []string {
	var victims []string
	for _, r := range in.told() {
		victims = append(victims, each(r.trace.Preempted, schema.Ref.Key)...)
	}
	return correlate.ByFrequency(victims)
}

// times gives "once", "twice" or "4 times".
func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return correlate.Count(n, "time")
}
