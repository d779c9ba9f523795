// Package evictionloop finds workloads that the descheduler evicts run after run.
package evictionloop

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// loopRuns is how many runs in a row make a loop.
const loopRuns = 3

// History is what the correlator reads. Every list is in order of time.
type History struct {
	Runs      []schema.DeschedulerRun
	Evictions []schema.Eviction
	// Jobs are FactJobCreated facts. The descheduler's show the runs that
	// evicted nothing, where its log is missing.
	Jobs iter.Seq[schema.Fact]
	// Logged says that the descheduler's own log was read.
	Logged bool
	// Explained are the workloads, as "namespace/name", that another incident tells of.
	Explained []string
}

// Correlate gives an incident for each workload that was evicted in three runs in a row.
func Correlate(history History) correlate.Findings {
	var findings correlate.Findings
	starts := jobStarts(history)
	var evictions []*schema.Eviction
	for i, e := range history.Evictions {
		if e.Actor == schema.ActorDescheduler && !e.Time.IsZero() {
			evictions = append(evictions, &history.Evictions[i])
		}
	}
	repeated := false
	for _, alike := range correlate.GroupBy(evictions, workloadOf) {
		l := loop{workload: workloadOf(alike[0]), streaks: streaksOf(roundsOf(alike, history.Runs), starts)}
		if len(l.streaks) == 0 {
			continue
		}
		repeated = true
		if !slices.Contains(history.Explained, l.workload.Key()) {
			findings.Incidents = append(findings.Incidents, l.incident(history.Runs, history.Logged || len(starts) > 0))
		}
	}
	if !repeated && len(history.Runs) > 0 {
		findings.Checked = []string{fmt.Sprintf("Eviction loops: %s with %s; no workload was evicted in %d runs in a row.",
			correlate.Count(len(history.Runs), "descheduler run"), correlate.Count(len(evictions), "eviction"), loopRuns)}
	}
	return findings
}

// workloadOf takes a pod without a known owner as its own workload.
func workloadOf(e *schema.Eviction) schema.Ref {
	if e.Workload == "" {
		return schema.Ref{Namespace: e.Namespace, Name: e.Pod}
	}
	return schema.Ref{Namespace: e.Namespace, Name: e.Workload}
}

// loop is one workload's streaks of runs.
type loop struct {
	workload schema.Ref
	streaks  [][]round
}

// round is the evictions of one workload in one run.
type round struct {
	*schema.DeschedulerRun
	// index is the run's place among all runs.
	index     int
	evictions []*schema.Eviction
}

func roundsOf(evictions []*schema.Eviction, runs []schema.DeschedulerRun) []round {
	var rounds []round
	for _, e := range evictions {
		latest := e.Time.Add(e.Slack + correlate.Disorder)
		index := sort.Search(len(runs), func(i int) bool { return runs[i].Time.After(latest) }) - 1
		if index < 0 {
			continue
		}
		if len(rounds) == 0 || rounds[len(rounds)-1].index != index {
			rounds = append(rounds, round{DeschedulerRun: &runs[index], index: index})
		}
		last := &rounds[len(rounds)-1]
		last.evictions = append(last.evictions, e)
	}
	return rounds
}

// streaksOf keeps the stretches of rounds that no other run comes between.
func streaksOf(rounds []round, jobStarts []time.Time) [][]round {
	var streaks [][]round
	start := 0
	for end := 1; end <= len(rounds); end++ {
		if end < len(rounds) && rounds[end].follows(rounds[end-1], jobStarts) {
			continue
		}
		if end-start >= loopRuns {
			streaks = append(streaks, rounds[start:end])
		}
		start = end
	}
	return streaks
}

// follows allows for one Job since the previous run: this run's own.
func (r round) follows(previous round, jobStarts []time.Time) bool {
	between := schema.Span{From: previous.End.Add(previous.Slack + correlate.Disorder), To: r.Time.Add(r.Slack)}
	return r.index == previous.index+1 && len(correlate.Between(jobStarts, func(t time.Time) time.Time { return t }, between)) <= 1
}

// jobStarts gives when each of the descheduler's Jobs was first seen. They are
// known by their name, or by a pod of theirs having called for an eviction.
func jobStarts(history History) []time.Time {
	callers := map[string]bool{}
	for _, e := range history.Evictions {
		if job, ok := kube.OwnerOfPod(schema.ParseRef("Pod", e.ActorPod)); ok && e.Actor == schema.ActorDescheduler {
			callers[kube.WorkloadOf(job).Name] = true
		}
	}
	var starts []time.Time
	seen := map[string]bool{}
	for job := range history.Jobs {
		if key := job.Object.Key(); !seen[key] && (strings.Contains(job.Object.Name, "descheduler") || callers[kube.WorkloadOf(job.Object).Name]) {
			starts, seen[key] = append(starts, job.Time), true
		}
	}
	return starts
}
