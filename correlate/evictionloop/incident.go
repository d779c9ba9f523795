package evictionloop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// Descheduler is the cause of every loop; the cause's name is the strategy.
const Descheduler schema.CauseType = "descheduler"

// Details is the details of an eviction-loop incident.
type Details struct {
	// Runs are those of every streak, and Streak the length of the longest.
	Runs      []Run `json:"runs"`
	Streak    int   `json:"streak"`
	Evictions int   `json:"evictions"`
	// Strategies are the most used first.
	Strategies []string `json:"strategies"`
	// PeriodSeconds is the usual time between the runs of the longest streak.
	PeriodSeconds float64 `json:"period_seconds"`
	// QuietRuns counts the runs since the last one in Runs.
	QuietRuns int `json:"quiet_runs"`
}

// Run is what one run evicted of the workload.
type Run struct {
	Time  time.Time `json:"time"`
	Pods  []string  `json:"pods"`
	Nodes []string  `json:"nodes"`
}

// Tables lays out the runs.
func (d Details) Tables() []schema.Table {
	table := schema.Table{Columns: []string{"run", "evicted", "from"}}
	for _, run := range d.Runs {
		table.Rows = append(table.Rows, []string{correlate.Clock(run.Time), strconv.Itoa(len(run.Pods)), cmp.Or(correlate.List(run.Nodes), "not logged")})
	}
	return []schema.Table{table}
}

func (l loop) incident(runs []schema.DeschedulerRun, everyRunSeen bool) schema.Incident {
	rounds := slices.Concat(l.streaks...)
	last := rounds[len(rounds)-1]
	details := l.details(rounds, len(runs)-1-last.index)
	var strategy string
	if len(details.Strategies) > 0 {
		strategy = details.Strategies[0]
	}
	incident := schema.Incident{
		Kind: schema.EvictionLoop, Severity: schema.SeverityProblem, Subject: l.workload.Key(),
		Start: schema.When(rounds[0].Time), End: schema.When(last.End),
		Title: "The descheduler keeps evicting " + l.workload.Key(),
		Summary: fmt.Sprintf("Pods of %s were evicted in %d descheduler runs in a row, about every %s: %s in all.", l.workload.Key(),
			details.Streak, correlate.Duration(time.Duration(details.PeriodSeconds)*time.Second), correlate.Count(details.Evictions, "eviction")),
		Cause:   schema.Cause{Type: Descheduler, Name: strategy, Confidence: schema.Proven, Explanation: explain(strategy)},
		Notes:   notes(details),
		Chain:   l.chain(),
		Fixes:   l.fixes(strategy),
		Details: details,
	}
	if !everyRunSeen {
		incident.Cause.Confidence = schema.Likely
		incident.Notes = append(incident.Notes, "Only runs that evicted something were seen, so quiet ones may lie between them.")
	}
	if !everyRunSeen || strategy == "" {
		incident.Missing = []schema.Missing{{What: "The descheduler's log shows every run and names the strategy.", Command: correlate.Collect(correlate.CollectLogs)}}
	}
	return incident
}

func (l loop) details(rounds []round, quietRuns int) Details {
	longest := slices.MaxFunc(l.streaks, func(a, b []round) int { return cmp.Compare(len(a), len(b)) })
	details := Details{Streak: len(longest), PeriodSeconds: period(longest).Seconds(), QuietRuns: quietRuns}
	var strategies []string
	for _, r := range rounds {
		run := Run{Time: r.Time.UTC()}
		for _, e := range r.evictions {
			run.Pods, run.Nodes, strategies = append(run.Pods, e.Pod), append(run.Nodes, e.Node), append(strategies, e.Strategy)
		}
		run.Nodes = correlate.ByFrequency(run.Nodes)
		details.Runs, details.Evictions = append(details.Runs, run), details.Evictions+len(run.Pods)
	}
	details.Strategies = correlate.ByFrequency(strategies)
	return details
}

func period(streak []round) time.Duration {
	gaps := make([]time.Duration, len(streak)-1)
	for i := range gaps {
		gaps[i] = streak[i+1].Time.Sub(streak[i].Time)
	}
	return correlate.Median(gaps).Round(time.Second)
}

func notes(details Details) []string {
	var notes []string
	var nodes []string
	for _, run := range details.Runs {
		nodes = append(nodes, run.Nodes...)
	}
	if distinct := correlate.ByFrequency(nodes); len(distinct) > 0 && 2*len(distinct) <= len(nodes) {
		notes = append(notes, "The evictions keep coming from "+correlate.List(distinct)+".")
	}
	if len(details.Strategies) > 1 {
		notes = append(notes, "It was also evicted by "+correlate.List(details.Strategies[1:])+".")
	}
	if details.QuietRuns > 0 {
		return append(notes, fmt.Sprintf("The streak has ended; %s came after it.", correlate.Count(details.QuietRuns, "run")))
	}
	return append(notes, "It was still going on in the last run on record.")
}

// chain tells the last runs of the last streak.
func (l loop) chain() []schema.Link {
	streak := l.streaks[len(l.streaks)-1]
	var chain []schema.Link
	for i, r := range streak[len(streak)-loopRuns:] {
		var pods []string
		var evidence []schema.Evidence
		for _, e := range r.evictions {
			pods, evidence = append(pods, e.Pod), append(evidence, e.Evidence()[0])
		}
		chain = append(chain, schema.Link{
			Time: schema.When(r.Time), What: "The descheduler ran", Basis: schema.Stated,
			Evidence: r.Evidence()[:1], Lane: schema.LaneDeschedulerRuns, Episode: i + 1,
		}, schema.Link{
			Time: schema.When(r.evictions[0].Time), What: "It evicted " + correlate.List(pods), Basis: schema.Stated,
			Evidence: evidence, Lane: schema.LaneEvictions, Episode: i + 1,
		})
	}
	return chain
}

// strategies says why each one does not settle, and what ends that.
var strategies = map[string]struct{ why, remedy string }{
	"RemoveDuplicates": {
		"finds replicas sharing a node in every run, so evicting them does not spread them.",
		"Give the pods room on other nodes and a spread constraint. Before 0.20 it evicts whenever replicas outnumber nodes, so upgrade.",
	},
	"LowNodeUtilization": {
		"takes the pods off busy nodes in every run, and the nodes do not even out.",
		"Raise targetThresholds, or check that the pods may run on the nodes that count as underused.",
	},
	"HighNodeUtilization": {
		"takes the pods off quiet nodes in every run, and the nodes do not empty.",
		"Make the scheduler pack: score with MostAllocated, or use the optimize-utilization profile on GKE.",
	},
	"PodLifeTime": {
		"finds pods past their maximum age in every run.",
		"Raise maxPodLifeTimeSeconds, unless this turnover is what you want.",
	},
	"RemovePodsHavingTooManyRestarts": {
		"finds restarting pods in every run, so a new pod does not cure them.",
		"Fix what makes the containers restart.",
	},
	"RemoveFailedPods": {"finds failed pods in every run.", "Fix what makes the pods fail."},
}

func explain(strategy string) string {
	switch known, ok := strategies[strategy]; {
	case ok:
		return "the descheduler's " + strategy + " " + known.why
	case strings.HasPrefix(strategy, "RemovePodsViolating"):
		return "the descheduler's " + strategy + " finds the rule broken in every run, so the scheduler does not place the new pods within it."
	case strategy != "":
		return "the descheduler's " + strategy + " picks these pods in every run."
	}
	return "the descheduler picks these pods in every run. The records do not name the strategy."
}

func (l loop) fixes(strategy string) []schema.Fix {
	var fixes []schema.Fix
	if known, ok := strategies[strategy]; ok {
		fixes = append(fixes, schema.Fix{What: known.remedy})
	}
	if strategy != "" && l.workload.Namespace != "" {
		fixes = append(fixes, schema.Fix{
			What:   fmt.Sprintf("Keep %s out of the namespace %s. In the descheduler's policy:", strategy, l.workload.Namespace),
			Change: correlate.SpareNamespace(strategy, l.workload.Namespace),
		})
	}
	return append(fixes, schema.Fix{
		What:   "Evict only pods that fit on another node, and none that are under an hour old (from 0.31). In the descheduler's policy:",
		Change: "pluginConfig:\n- name: DefaultEvictor\n  args:\n    nodeFit: true\n    minPodAge: 1h",
	})
}
