package flapping

import (
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// missing gives the commands that would settle a cause that is not proven.
func (in *investigation) missing() []schema.Missing {
	if in.verdict.confidence == schema.Proven {
		return nil
	}
	goal := "prove the cause"
	if len(in.verdict.explained) == 0 {
		goal = "find the cause"
	}
	missing := []schema.Missing{{
		What:    fmt.Sprintf("To %s, collect events, objects and whole logs within an hour of a scale-up (events expire).", goal),
		Command: correlate.Collect(correlate.CollectEvents, correlate.CollectObjects, correlate.CollectLogs),
	}}
	if in.has(schema.SourceEvents) && !in.has(schema.SourceAudit) {
		missing = append(missing, schema.Missing{
			What:    "A list of events folds repeats and drops some. Watch them through a cycle or two, or add the API server's audit log.",
			Command: "kubectl get events -A -o json --watch > events-watch.json",
		})
	}
	unsigned := func(r *rise) bool { return r.removal().Mode == "" }
	if count(in.cycles, unsigned)*2 > len(in.cycles) && in.has(schema.SourceAutoscaler) {
		missing = append(missing, cloudActivity(in.name))
	}
	return missing
}

func cloudActivity(group string) schema.Missing {
	return schema.Missing{
		What:    "If the autoscaler's log is whole, something else removed nodes of " + group + ". The cloud's own log says what; on AWS:",
		Command: "aws cloudtrail lookup-events --lookup-attributes AttributeKey=EventSource,AttributeValue=autoscaling.amazonaws.com > cloudtrail.json",
	}
}

// rejoins counts the nodes that joined soon after a removal, if no source would show their scale-ups.
func (f Flaps) rejoins(c *cluster) int {
	if slices.ContainsFunc(autoscalerSources, c.has) {
		return 0
	}
	return f.rejoined
}

func removalTime(removal schema.NodeRemoval) time.Time { return removal.Time }

// missing asks for what shows why nodes joined, or who shrank a group that no removal did.
func (f Flaps) missing(c *cluster) []schema.Missing {
	var missing []schema.Missing
	if f.rejoins(c) > 0 {
		missing = append(missing, schema.Missing{
			What:    "To see whether nodes flap, add the events and the autoscaler's log.",
			Command: correlate.Collect(correlate.CollectEvents, correlate.CollectLogs),
		})
	}
	for _, g := range f.groups {
		if g.shrinks > 1 {
			missing = append(missing, cloudActivity(g.name))
		}
	}
	return missing
}

// checked says what was looked at, and what was found of it.
func (f Flaps) checked(c *cluster) []string {
	ups := count(f.history.ScaleUps, func(up schema.ScaleUp) bool { return f.history.selects(up.Time) })
	removals := count(f.history.Removals, func(removal schema.NodeRemoval) bool { return f.history.selects(removal.Time) })
	looked := fmt.Sprintf("Node flapping: %s and %s", correlate.Count(ups, "scale-up"), correlate.Count(removals, "node removal"))
	cycles := 0
	var checked []string
	for _, g := range f.groups {
		cycles += len(g.cycles)
		if g.shrinks > 1 {
			checked = append(checked, fmt.Sprintf("Node flapping: %s was smaller at a scale-up than the last one had left it %s, with no removal on record.", g.name, times(g.shrinks)))
		}
	}
	switch rejoins := f.rejoins(c); {
	case rejoins > 0:
		looked = fmt.Sprintf("Node flapping cannot be ruled out: %s joined within %s of a removal, and these records show no autoscaler's scale-ups.",
			correlate.Count(rejoins, "node"), correlate.Duration(f.history.CycleWindow))
	case ups+removals == 0 && !slices.ContainsFunc(autoscalerSources, c.has):
		// With no autoscaler's records, silence shows nothing.
		return nil
	case ups+removals == 0:
		looked = "Node flapping: the autoscaler's records show no scale-up and no node removal."
	case cycles == 0:
		looked += fmt.Sprintf("; no removal was followed by a scale-up of its group within %s.", correlate.Duration(f.history.CycleWindow))
	default:
		looked += fmt.Sprintf(", which make %s.", correlate.Count(cycles, "cycle"))
	}
	return append([]string{looked}, checked...)
}
