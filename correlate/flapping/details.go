package flapping

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// Details is the details of a node-flapping incident.
type Details struct {
	Cycles []Cycle `json:"cycles"`
	// Replacements are nodes that came as replacements and were soon replaced.
	Replacements []Replacement `json:"replacements"`
	// ScaleUps counts all of the group's, and Explained the cycles that were
	// followed back to the incident's cause.
	ScaleUps  int `json:"scale_ups"`
	Explained int `json:"explained"`
	// PeriodSeconds is the usual time from one scale-up to the next.
	PeriodSeconds *float64 `json:"period_seconds"`
	// Schedule is a cron expression that the scale-ups keep to.
	Schedule *string `json:"schedule"`
	// Placeholders and Evicted are workloads, as "namespace/name". Evicted are
	// those whose evictions the incident explains.
	Placeholders []string `json:"placeholders"`
	Evicted      []string `json:"evicted"`
	// WastedNodeMinutes runs from scale-up to removal, over the added nodes that
	// ran only DaemonSet pods or placeholders.
	WastedNodeMinutes *float64 `json:"wasted_node_minutes"`
	// QuietSeconds is the logged time since the last cycle.
	QuietSeconds float64 `json:"quiet_seconds"`
}

// Cycle is a removal and the scale-up that undid it.
type Cycle struct {
	RemovedAt   time.Time         `json:"removed_at"`
	RemovedNode *string           `json:"removed_node"`
	ScaledUpAt  time.Time         `json:"scaled_up_at"`
	NodeGroup   string            `json:"node_group"`
	FromSize    *int32            `json:"from_size"`
	ToSize      *int32            `json:"to_size"`
	GapSeconds  float64           `json:"gap_seconds"`
	Cause       schema.CauseType  `json:"cause"`
	CauseName   string            `json:"cause_name"`
	Confidence  schema.Confidence `json:"confidence"`
}

// Replacement is a node that came as a replacement and was soon replaced itself.
type Replacement struct {
	Node         string    `json:"node"`
	JoinedAt     time.Time `json:"joined_at"`
	ReplacedAt   time.Time `json:"replaced_at"`
	LivedSeconds float64   `json:"lived_seconds"`
}

func (in *investigation) details() Details {
	details := Details{
		Cycles: in.cycleRows(), Replacements: []Replacement{}, ScaleUps: in.scaleUps, Explained: len(in.verdict.explained),
		Placeholders: in.placeholders(), Evicted: in.evicted(), QuietSeconds: seconds(in.quiet()),
	}
	for _, r := range in.replacements {
		details.Replacements = append(details.Replacements, Replacement{r.node.name, r.node.joined.Time.UTC(), r.node.removal.Time.UTC(), seconds(r.lived())})
	}
	if period := in.period(); period > 0 {
		details.PeriodSeconds = new(seconds(period))
	}
	if cron := in.cron(); cron != "" {
		details.Schedule = &cron
	}
	if waste := in.waste(); waste.known > 0 {
		details.WastedNodeMinutes = new(waste.minutes())
	}
	return details
}

func (in *investigation) cycleRows() []Cycle {
	repeats := map[origin.Cause]bool{}
	for _, alike := range byCause(in.rises) {
		repeats[alike[0].trace.Cause] = count(alike, (*rise).linked) > 1
	}
	rows := make([]Cycle, len(in.whole.cycles))
	unfollowed := len(rows) - len(in.cycles)
	for i, r := range in.whole.cycles {
		removal, cause := r.removal(), r.trace.Cause
		rows[i] = Cycle{
			RemovedAt: removal.Time.UTC(), ScaledUpAt: r.Time.UTC(), NodeGroup: in.name, FromSize: r.FromSize, ToSize: r.ToSize,
			GapSeconds: seconds(r.gap()), Cause: cmp.Or(cause.Type, schema.CauseUnknown), CauseName: cause.Name, Confidence: r.confidence(repeats[cause]),
		}
		if removal.Node != "" {
			rows[i].RemovedNode = &removal.Node
		}
		if !cause.Known() && i >= unfollowed && in.rhythm.holds(r.Time) {
			rows[i].Cause, rows[i].CauseName, rows[i].Confidence = Schedule, in.rhythm.cron(), schema.Suspected
		}
	}
	return rows
}

// period is the usual time between scale-ups, in whole ticks if they keep to a schedule.
func (in *investigation) period() time.Duration {
	var intervals []time.Duration
	for i := 1; i < len(in.rises); i++ {
		if len(in.rises[i].after) > 0 && len(in.cycles) > 1 {
			intervals = append(intervals, in.rises[i].Time.Sub(in.rises[i-1].Time))
		}
	}
	return correlate.Median(intervals).Round(cmp.Or(in.rhythm.period(), time.Second))
}

// cron is the culprit's own schedule if it has one, or else the one that the scale-ups show.
func (in *investigation) cron() string {
	if schedule, found := in.culpritSchedule(); found && schedule.Cron != "" {
		return schedule.Cron
	}
	if in.rhythm.every > 0 {
		return in.rhythm.cron()
	}
	return ""
}

func (in *investigation) culpritSchedule() (origin.Schedule, bool) {
	for _, schedule := range in.Schedules() {
		if schedule.Name == in.verdict.Name && (in.verdict.Type == origin.CronJob || in.verdict.Type == origin.Descheduler) {
			return schedule, true
		}
	}
	return origin.Schedule{}, false
}

// span runs from the first removal to the last scale-up or replacement.
func (g *group) span() schema.Span {
	times := make([]time.Time, 0, 2*(len(g.cycles)+len(g.replacements)))
	for _, r := range g.cycles {
		times = append(times, r.removal().Time, r.Time)
	}
	for _, r := range g.replacements {
		times = append(times, r.up.Time, r.node.removal.Time)
	}
	return schema.Span{From: slices.MinFunc(times, time.Time.Compare), To: slices.MaxFunc(times, time.Time.Compare)}
}

func (in *investigation) quiet() time.Duration { return max(0, in.loggedUntil().Sub(in.span().To)) }

func (in *investigation) placeholders() []string {
	var owners []schema.Ref
	for _, r := range in.rises {
		owners = append(owners, r.trace.Owners...)
	}
	names := []string{}
	for _, owner := range correlate.Distinct(owners) {
		if in.IsPlaceholder(owner) {
			names = append(names, in.WorkloadOf(owner).Key())
		}
	}
	return sorted(names)
}

func (in *investigation) evicted() []string {
	names := []string{}
	for _, r := range in.rises {
		for _, eviction := range r.trace.Evictions {
			names = append(names, in.evictedWorkload(eviction))
		}
	}
	return sorted(names)
}

func (c *cluster) evictedWorkload(eviction schema.Eviction) string {
	return c.workloadOf(schema.Ref{Kind: "Pod", Namespace: eviction.Namespace, Name: eviction.Pod}).Key()
}

// waste is the time that added nodes spent unused.
type waste struct {
	// known counts the nodes whose use is known, and idle those that had none.
	known, idle int
	total       time.Duration
}

func (w waste) minutes() float64 { return math.Round(w.total.Minutes()*10) / 10 }

func (in *investigation) waste() waste {
	var w waste
	for _, r := range in.rises {
		for _, node := range r.added {
			if node.use != useUnknown {
				w.known++
			}
			if node.use == useNone {
				w.idle++
				w.total += node.removal.Time.Sub(r.Time)
			}
		}
	}
	return w
}

// Tables lays out the cycles and the replacements.
func (d Details) Tables() []schema.Table {
	cycles := schema.Table{Columns: []string{"removed", "node", "back", "after", "size", "cause"}}
	for _, c := range d.Cycles {
		row := []string{correlate.Clock(c.RemovedAt), *cmp.Or(c.RemovedNode, new("")), c.ScaledUpAt.Format(time.TimeOnly), inWords(c.GapSeconds), "", string(c.Cause)}
		if c.FromSize != nil && c.ToSize != nil {
			row[4] = fmt.Sprintf("%d → %d", *c.FromSize, *c.ToSize)
		}
		cycles.Rows = append(cycles.Rows, row)
	}
	if len(correlate.GroupBy(d.Cycles, func(c Cycle) schema.CauseType { return c.Cause })) == 1 {
		withoutCause := func(row []string) []string { return row[:len(row)-1] }
		cycles.Columns, cycles.Rows = withoutCause(cycles.Columns), each(cycles.Rows, withoutCause)
	}
	replacements := schema.Table{Title: "Replacements that were replaced", Columns: []string{"joined", "node", "replaced", "after"}}
	for _, r := range d.Replacements {
		replacements.Rows = append(replacements.Rows, []string{correlate.Clock(r.JoinedAt), r.Node, r.ReplacedAt.Format(time.TimeOnly), inWords(r.LivedSeconds)})
	}
	return []schema.Table{cycles, replacements}
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

func inWords(seconds float64) string {
	return correlate.Duration(time.Duration(seconds * float64(time.Second)))
}
