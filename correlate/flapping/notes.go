package flapping

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// notes gives the mechanism, the cost, whether it goes on, and the doubts.
func (in *investigation) notes() []string {
	notes := []string{
		in.rivalNote(), in.leadNote(), in.suspectsNote(), in.mechanismNote(), in.wasteNote(),
		in.stoppedNote(), in.shareNote(), in.groupNote(),
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func (in *investigation) rivalNote() string {
	if len(in.verdict.rivals) == 0 {
		return ""
	}
	contested := count(in.verdict.explained, func(r *rise) bool { return len(r.trace.Rivals) > 0 })
	return fmt.Sprintf("In %s, %s made pods at the same moment and would explain them as well. The records cannot say whose pods needed the node.",
		correlate.Count(contested, "cycle"), correlate.List(each(in.verdict.rivals, describe)))
}

// leadNote says where the trail ends, when it reaches no cause.
func (in *investigation) leadNote() string {
	roots := in.rootWorkloads()
	switch {
	case len(in.verdict.explained) > 0 || len(roots) == 0:
		return ""
	case len(in.victims()) > 0 && !slices.Contains(in.victims(), roots[0].Key()):
		return fmt.Sprintf("New pods of %s preempted pods of %s. No record shows why they were made.", correlate.List(in.roots()), correlate.List(in.victims()))
	case slices.Contains(in.placeholders(), roots[0].Key()):
		return fmt.Sprintf("The scale-ups were for placeholders of %s. Those only pass a need on: something evicted or preempted them first.", roots[0].Key())
	}
	return fmt.Sprintf("The scale-ups were for pods of %s. No record shows why they were made.", correlate.List(in.roots()))
}

// suspectsNote names what acted just before the scale-ups, without blaming it.
func (in *investigation) suspectsNote() string {
	if in.verdict.Type != Schedule && in.verdict.Type != schema.CauseUnknown {
		return ""
	}
	var suspects []string
	if near := in.deschedulerNearby(); near.cycles > 0 {
		suspects = append(suspects, fmt.Sprintf("the descheduler evicted pods of %s before %d of them", correlate.List(near.workloads), near.cycles))
	}
	for _, schedule := range in.Schedules() {
		if in.verdict.Type == Schedule && schedule.Cron == in.verdict.Name && !schedule.Suspended {
			suspects = append(suspects, "CronJob "+schedule.Name+" has that schedule")
		}
	}
	if len(suspects) == 0 {
		return ""
	}
	return "Near the scale-ups, but not linked to them by any record: " + correlate.List(suspects) + "."
}

// waits gives how long the triggering pods were pending, in the cycles where
// they all went to old nodes, if that is most of the cycles that tell.
func (in *investigation) waits() []time.Duration {
	var waits []time.Duration
	used := 0
	for _, r := range in.told() {
		if slices.ContainsFunc(r.added, func(node *addedNode) bool { return node.use == useReal }) {
			used++
		} else if settled := in.settled(r); len(settled) > 0 && len(settled) == len(r.trace.Triggers) {
			waits = append(waits, slices.Max(each(settled, func(b origin.Binding) time.Duration { return b.Waited })))
		}
	}
	if used >= len(waits) {
		return nil
	}
	return waits
}

func (in *investigation) mechanismNote() string {
	waits := in.waits()
	if len(waits) == 0 {
		return in.lifetimeNote()
	}
	note := fmt.Sprintf("The need passes quickly: the pending pods found room on the old nodes after %s", correlate.Duration(correlate.Median(waits)))
	switch in.verdict.Type {
	case origin.Descheduler, origin.Eviction:
		note = fmt.Sprintf("Evicted pods hold their room until they have stopped, so the pending pods waited %s and then fitted on the old nodes", correlate.Duration(correlate.Median(waits)))
	case origin.Rollout:
		note += ", as the old pods stopped"
	}
	var boots []time.Duration
	for _, r := range in.told() {
		for _, node := range r.added {
			if !node.ready.IsZero() {
				boots = append(boots, node.ready.Sub(r.Time))
			}
		}
	}
	if boot := correlate.Median(boots); boot > correlate.Median(waits) {
		return fmt.Sprintf("%s. A new node took %s to be ready, so it came too late to be used.", note, correlate.Duration(boot))
	}
	return note + "."
}

// lifetimeNote reads the time from each scale-up to the next removal against the autoscaler's timer.
func (in *investigation) lifetimeNote() string {
	const slowBoot = 5 * time.Minute
	var lives []time.Duration
	for i, r := range in.rises {
		if i > 0 && len(r.after) > 0 && r.removal().Mode == schema.RemovalEmpty && r.removal().Actor != schema.ActorKarpenter {
			lives = append(lives, r.removal().Time.Sub(in.rises[i-1].Time))
		}
	}
	unneeded := in.timer(flagUnneededTime, defaultUnneededTime)
	if len(lives) < 2 || in.waste().known > 0 || slices.Min(lives) < unneeded || slices.Max(lives) > unneeded+slowBoot {
		return ""
	}
	return fmt.Sprintf("An empty node went %s after each scale-up. That is a boot plus the %s that the autoscaler waits (%s), so the new node was used briefly or not at all.",
		spread(lives...), correlate.Duration(unneeded), in.flagInForce(flagUnneededTime))
}

// flagInForce says whether a flag's value is the cluster's own.
func (c *cluster) flagInForce(flag string) string {
	if _, logged := c.flags[flag]; logged {
		return "--" + flag
	}
	return "the default --" + flag
}

func (in *investigation) wasteNote() string {
	switch waste := in.waste(); {
	case waste.known == 0:
		return ""
	case waste.idle == 0:
		return "The added nodes did run real pods, so the cost is the wait for a node each time."
	default:
		return fmt.Sprintf("%s ran nothing but DaemonSet pods or placeholders: %s node-minutes wasted.",
			correlate.Count(waste.idle, "added node"), humanize.CommafWithDigits(waste.minutes(), 1))
	}
}

func (in *investigation) stoppedNote() string {
	var since string
	if schedule, found := in.culpritSchedule(); found && schedule.Deleted {
		since = fmt.Sprintf(" CronJob %s has been deleted (%s).", schedule.Name, schedule.Origin)
	} else if schedule.Suspended {
		since = fmt.Sprintf(" CronJob %s is suspended (%s); resuming it will bring this back.", schedule.Name, schedule.Origin)
	}
	period, quiet := in.period(), in.quiet()
	every := "every " + correlate.Duration(period)
	if in.rhythm.every == 0 {
		every = "about " + every
	}
	switch {
	case period == 0:
		return strings.TrimSpace(since)
	// One beat may be missed by chance, unless the cause is known to be off.
	case quiet > 2*period, since != "" && quiet > period:
		return fmt.Sprintf("It has stopped: it came %s, and the last %s of the log has no cycle.%s", every, correlate.Duration(quiet), since)
	case since != "":
		return "The records end too soon to show that it has stopped." + since
	case quiet < time.Second:
		return fmt.Sprintf("It comes %s, and had not stopped when the records end.", every)
	}
	return fmt.Sprintf("It comes %s. The records end %s after the last cycle, so nothing shows that it has stopped.", every, correlate.Duration(quiet))
}

func (in *investigation) shareNote() string {
	if len(in.cycles) == 0 {
		return ""
	}
	var parts []string
	if cycles := len(in.whole.cycles); in.scaleUps > cycles {
		share := fmt.Sprintf("%s of the group's %s undid a removal", humanize.Comma(int64(cycles)), correlate.Count(in.scaleUps, "scale-up"))
		if cycles*3 <= in.scaleUps {
			share += ", which may be the ordinary churn of a busy group"
		}
		parts = append(parts, share+".")
	} else if in.scaleUps > 1 {
		parts = append(parts, fmt.Sprintf("All %d of the group's scale-ups undid a removal.", in.scaleUps))
	}
	if len(in.cycles) < len(in.whole.cycles) {
		parts = append(parts, fmt.Sprintf("Only the %s cycles since %s were followed back, and the other notes are of those; use --until for earlier ones.",
			humanize.Comma(int64(len(in.cycles))), correlate.Clock(in.span().From)))
	}
	v, explains := in.verdict, "The cause explains"
	if !v.chained() {
		explains = "The suspect fits"
	}
	if len(v.explained) == len(in.cycles) && len(in.cycles) > 1 {
		parts = append(parts, explains+" every cycle.")
	} else if len(v.explained) > 0 && len(in.cycles) > 1 {
		parts = append(parts, fmt.Sprintf("%s %d of the %d cycles.", explains, len(v.explained), len(in.cycles)))
	}
	if len(v.alike) > 0 {
		parts = append(parts, fmt.Sprintf("%d more cannot be followed that far back, but agree as far as they go.", len(v.alike)))
	}
	if len(v.others) > 0 {
		parts = append(parts, "Other causes: "+correlate.List(each(v.others, func(alike []*rise) string {
			return fmt.Sprintf("%s (%s)", describe(alike[0].trace.Cause), correlate.Count(len(alike), "cycle"))
		}))+".")
	}
	return strings.Join(parts, " ")
}

func (in *investigation) groupNote() string {
	strays := count(in.cycles, func(r *rise) bool { return r.removal().NodeGroup == "" })
	if strays == 0 {
		return ""
	}
	return fmt.Sprintf("No record gives the group of %s. Such a removal is paired with the next scale-up of any group.", correlate.Count(strays, "removed node"))
}
