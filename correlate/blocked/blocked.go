// Package blocked says which pods keep nodes from being removed, and what frees them.
package blocked

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// problemAfter is how long a pod must keep a node before that is a problem.
const problemAfter = 30 * time.Minute

// History is what the correlator reads. Every list is in order of time.
type History struct {
	Blockers []schema.RemovalBlocker
	// NodeFacts are FactNodeUnneeded, FactNodeGone and FactNodeRemoval facts, or
	// nil. They are gone over once, and only if a pod keeps a node.
	NodeFacts iter.Seq[schema.Fact]
	Flags     correlate.Flags
}

// Correlate gives an incident for each workload whose pods keep a node.
func Correlate(history History) correlate.Findings {
	var holds []hold
	for _, blocker := range history.Blockers {
		if _, known := reasons[blocker.Reason]; known && blocker.Pod != "" {
			holds = append(holds, newHold(blocker))
		}
	}
	if len(holds) > 0 && history.NodeFacts != nil {
		addFacts(holds, history.NodeFacts)
	}
	var findings correlate.Findings
	for _, alike := range correlate.GroupBy(holds, func(h hold) string { return h.workload.Key() }) {
		findings.Incidents = append(findings.Incidents, incident(alike, history.Flags))
	}
	if len(holds) == 0 && len(history.Blockers) > 0 {
		findings.Checked = []string{fmt.Sprintf("Blocked scale-downs: no record names a pod that keeps an otherwise removable node. The view removal_blockers has the other reasons: %s.",
			correlate.List(tally(history.Blockers)))}
	}
	return findings
}

// tally gives "minimum size (2 nodes)" for each reason.
func tally(blockers []schema.RemovalBlocker) []string {
	var told []string
	for _, alike := range correlate.GroupBy(blockers, func(b schema.RemovalBlocker) schema.Blocker { return b.Reason }) {
		nodes := correlate.GroupBy(alike, func(b schema.RemovalBlocker) string { return b.Node })
		told = append(told, fmt.Sprintf("%s (%s)", alike[0].Reason, correlate.Count(len(nodes), "node")))
	}
	return told
}

// hold is one pod keeping one node.
type hold struct {
	schema.RemovalBlocker
	pod, workload schema.Ref
	// unneeded is the node's timer that the pod reset, and removal the node's end.
	unneeded, removal *schema.Fact
}

func newHold(blocker schema.RemovalBlocker) hold {
	h := hold{RemovalBlocker: blocker, pod: schema.ParseRef("Pod", blocker.Pod)}
	h.pod.Namespace = blocker.Namespace
	h.workload = h.pod
	if owner, generated := kube.OwnerOfPod(h.pod); generated {
		h.workload = kube.WorkloadOf(owner)
	}
	return h
}

// addFacts shows each fact to the holds of its node that are near it in time.
func addFacts(holds []hold, facts iter.Seq[schema.Fact]) {
	near, next := map[string][]*hold{}, 0
	for fact := range facts {
		for ; next < len(holds) && !fact.Time.Before(holds[next].Time.Add(-problemAfter)); next++ {
			if h := &holds[next]; !h.Time.IsZero() {
				near[h.Node] = append(near[h.Node], h)
			}
		}
		if len(near[fact.Node]) == 0 {
			continue
		}
		near[fact.Node] = slices.DeleteFunc(near[fact.Node], func(h *hold) bool { return fact.Time.After(h.Until.Add(time.Hour)) })
		for _, h := range near[fact.Node] {
			switch {
			case fact.Kind == schema.FactNodeUnneeded && fact.Time.Before(h.Time):
				h.unneeded = &fact
			case fact.Kind != schema.FactNodeUnneeded && fact.Outcome != schema.OutcomeFailed && fact.Time.After(h.Until):
				h.removal = cmp.Or(h.removal, &fact)
			}
		}
	}
}

func (h hold) length() time.Duration { return h.Until.Sub(h.Time) }

// isProblem is false for Karpenter, which reports such a pod on a busy node too.
func (h hold) isProblem() bool { return h.length() >= problemAfter && h.Actor != schema.ActorKarpenter }

// Details is the details of a scale-down-blocked incident.
type Details struct {
	// Blockers are the longest first.
	Blockers []Blocker `json:"blockers"`
	// BlockedNodeMinutes adds up the time for which they were seen.
	BlockedNodeMinutes float64 `json:"blocked_node_minutes"`
}

// Blocker is one pod keeping one node. Its times are nil if the records are undated.
type Blocker struct {
	Node    string         `json:"node"`
	Pod     string         `json:"pod"`
	Reason  schema.Blocker `json:"reason"`
	Since   *time.Time     `json:"since"`
	Until   *time.Time     `json:"until"`
	Seconds float64        `json:"seconds"`
}

func detailsOf(holds []hold) Details {
	var details Details
	var total time.Duration
	for _, h := range holds {
		total += h.length()
		details.Blockers = append(details.Blockers, Blocker{
			Node: h.Node, Pod: h.pod.Key(), Reason: h.Reason,
			Since: schema.When(h.Time), Until: schema.When(h.Until), Seconds: h.length().Round(time.Second).Seconds(),
		})
	}
	details.BlockedNodeMinutes = total.Round(time.Minute).Minutes()
	return details
}

// Tables lays out the blockers.
func (d Details) Tables() []schema.Table {
	table := schema.Table{Columns: []string{"node", "pod", "reason", "since", "for"}}
	for _, b := range d.Blockers {
		row := []string{b.Node, b.Pod, string(b.Reason), correlate.Clock(*cmp.Or(b.Since, new(time.Time))), "seen once"}
		if b.Seconds > 0 {
			row[4] = correlate.Duration(time.Duration(b.Seconds) * time.Second)
		}
		table.Rows = append(table.Rows, row)
	}
	return []schema.Table{table}
}

func longestFirst(holds []hold) []hold {
	return slices.SortedStableFunc(slices.Values(holds), func(a, b hold) int { return cmp.Compare(b.length(), a.length()) })
}
