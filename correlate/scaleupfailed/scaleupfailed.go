// Package scaleupfailed says why a node group was told to grow and did not.
package scaleupfailed

import (
	"fmt"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// History is what the correlator reads. Every list is in order of time.
type History struct {
	ScaleUps []schema.ScaleUp
	// Results are FactScaleUpResult facts, and Backoffs FactScaleUpBackoff ones.
	Results, Backoffs []schema.Fact
	// Unregistered are the FactNodeRemoval facts of machines that never became nodes.
	Unregistered []schema.Fact
	// Statuses are FactGroupStatus facts.
	Statuses []schema.Fact
	Flags    correlate.Flags
}

// Correlate gives an incident for each group that failed to grow or was in backoff.
func Correlate(history History) correlate.Findings {
	var findings correlate.Findings
	for _, group := range groupsOf(history) {
		findings.Incidents = append(findings.Incidents, group.incident(history.Flags))
	}
	if len(findings.Incidents) == 0 {
		findings.Checked = []string{"Failed scale-ups: no error, timeout or backoff is on record."}
		findings.Checked = append(findings.Checked, awaited(history.Statuses)...)
	}
	return findings
}

// awaited tells of the groups whose last status shows fewer nodes than were asked for.
func awaited(statuses []schema.Fact) []string {
	var told []string
	for _, ofGroup := range correlate.GroupBy(statuses, func(status schema.Fact) string { return status.Group }) {
		last := ofGroup[len(ofGroup)-1]
		if registered := schema.DetailOf[schema.GroupStatus](last).Registered; registered != nil && last.To != nil && *registered < *last.To {
			told = append(told, fmt.Sprintf("Failed scale-ups: %s was still waiting at %s, with %d of %d nodes registered. That is a failure only after --%s.",
				correlate.GroupLabel(last.Group), correlate.Clock(last.Time), *registered, *last.To, flagProvisionTime))
		}
	}
	return told
}

// Details is the details of a scale-up-failed incident.
type Details struct {
	Failures []Failure `json:"failures"`
	// BackoffSeenAt is when the group was last passed over for having failed.
	BackoffSeenAt *time.Time `json:"backoff_seen_at"`
	// RecoveredAt is the first scale-up that succeeded after the last failure.
	RecoveredAt *time.Time `json:"recovered_at"`
	// Pods are those that waited for the nodes, as "namespace/name".
	Pods []string `json:"pods"`
}

// Failure is one attempt that failed.
type Failure struct {
	Time       *time.Time       `json:"time"`
	ScaledUpAt *time.Time       `json:"scaled_up_at"`
	FromSize   *int32           `json:"from_size"`
	ToSize     *int32           `json:"to_size"`
	Cause      schema.CauseType `json:"cause"`
	Error      string           `json:"error"`
}

// Tables lays out the failures.
func (d Details) Tables() []schema.Table {
	table := schema.Table{Columns: []string{"failed", "after", "size", "cause"}}
	for _, f := range d.Failures {
		row := []string{correlate.Clock(time.Time{}), "", sizes(f.FromSize, f.ToSize), string(f.Cause)}
		if f.Time != nil {
			row[0] = correlate.Clock(*f.Time)
		}
		if f.Time != nil && f.ScaledUpAt != nil {
			row[1] = correlate.Duration(max(0, f.Time.Sub(*f.ScaledUpAt)))
		}
		table.Rows = append(table.Rows, row)
	}
	return []schema.Table{table}
}

func sizes(from, to *int32) string {
	switch {
	case to == nil:
		return ""
	case from == nil:
		return fmt.Sprintf("→ %d", *to)
	}
	return fmt.Sprintf("%d → %d", *from, *to)
}
