package schema

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"
)

// IncidentKind names one question that backwake answers.
type IncidentKind string

// The kinds of incident.
const (
	NodeFlapping     IncidentKind = "node-flapping"
	ScaleUpFailed    IncidentKind = "scale-up-failed"
	ScaleDownBlocked IncidentKind = "scale-down-blocked"
	EvictionLoop     IncidentKind = "eviction-loop"
	LBMembership     IncidentKind = "lb-membership"
	HealthCheck      IncidentKind = "health-check"
	HPAScaling       IncidentKind = "hpa-scaling"
	ReplicaScaleDown IncidentKind = "replica-scale-down"
)

// Severity tells a problem from an ordinary action.
type Severity string

// The severities.
const (
	SeverityProblem Severity = "problem"
	SeverityInfo    Severity = "info"
)

// Incident is one explained problem or action.
type Incident struct {
	ID       string       `json:"id"`
	Kind     IncidentKind `json:"kind"`
	Severity Severity     `json:"severity"`
	Cluster  string       `json:"cluster"`
	Subject  string       `json:"subject"`
	// Key tells apart the incidents of a one-off kind on one subject.
	Key string `json:"-"`
	// Start and End are nil when the evidence is undated.
	Start *time.Time `json:"start"`
	End   *time.Time `json:"end"`
	// Title is a headline, such as "Nodes flap in workers".
	Title   string `json:"title"`
	Summary string `json:"summary"`
	Cause   Cause  `json:"cause"`
	// Notes are further sentences: the mechanism, whether it has stopped, and
	// what could not be seen.
	Notes    []string   `json:"notes"`
	RuledOut []RuledOut `json:"ruled_out"`
	Chain    []Link     `json:"chain"`
	Missing  []Missing  `json:"missing"`
	// Fixes are ranked, best first.
	Fixes   []Fix   `json:"fixes"`
	Series  *Series `json:"series,omitempty"`
	Details Details `json:"details"`
}

// Identify gives the id that stays the same as more records arrive.
func (i Incident) Identify() string {
	const idBytes = 5
	sum := sha256.Sum256([]byte(strings.Join([]string{string(i.Kind), i.Cluster, i.Subject, i.Key}, "\x00")))
	return hex.EncodeToString(sum[:idBytes])
}

// Heading is what names and ranks an incident.
type Heading struct {
	ID               string
	Kind             IncidentKind
	Severity         Severity
	Cluster, Subject string
	// Start and Length are zero when the evidence is undated.
	Start  time.Time
	Length time.Duration
}

// Heading gives the incident's.
func (i Incident) Heading() Heading {
	h := Heading{ID: i.ID, Kind: i.Kind, Severity: i.Severity, Cluster: i.Cluster, Subject: i.Subject, Start: *cmp.Or(i.Start, &time.Time{})}
	if i.Start != nil && i.End != nil {
		h.Length = i.End.Sub(*i.Start)
	}
	return h
}

// Details is a kind's own struct, which its correlator defines.
type Details interface {
	// Tables lays the details out for people.
	Tables() []Table
}

// EncodedDetails stands in for a kind's own struct.
type EncodedDetails struct {
	json.RawMessage
	LaidOut []Table
}

// Tables implements Details.
func (d EncodedDetails) Tables() []Table { return d.LaidOut }

// Table is part of an incident's details, ready to print.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]string
}

// CauseType names a cause. Each correlator defines its own.
type CauseType string

// CauseUnknown is the cause when the records do not say.
const CauseUnknown CauseType = "unknown"

// Cause is an incident's answer.
type Cause struct {
	Type       CauseType  `json:"type"`
	Name       string     `json:"name"`
	Confidence Confidence `json:"confidence"`
	// Explanation completes "Cause (proven): ".
	Explanation string `json:"explanation,omitempty"`
}

// Confidence grades a cause.
type Confidence string

// The confidences, from the surest.
const (
	// Proven means that no link rests on timing alone.
	Proven Confidence = "proven"
	// Likely means that one does, but it repeats and no rival fits.
	Likely Confidence = "likely"
	// Suspected means a pattern, and no chain.
	Suspected Confidence = "suspected"
	Unknown   Confidence = "unknown"
)

// RuledOut is a rival cause and the reason that it does not fit.
type RuledOut struct {
	Type CauseType `json:"type"`
	Name string    `json:"name"`
	Why  string    `json:"why"`
}

// Basis grades a link.
type Basis string

// The bases of a link.
const (
	// Stated means that a record says so.
	Stated Basis = "stated"
	// ByOwner means the same UID or owner, in the right order.
	ByOwner Basis = "owner"
	// ByReplay means that the controller's algorithm gives this result.
	ByReplay Basis = "replay"
	// ByTiming means only order and nearness.
	ByTiming Basis = "timing"
)

// Lane is a row of the timeline.
type Lane string

// The lanes of the timeline.
const (
	LaneDeschedulerRuns Lane = "descheduler-runs"
	LaneEvictions       Lane = "evictions"
	LanePods            Lane = "pods"
	LanePreemptions     Lane = "preemptions"
	LaneScaleUps        Lane = "scale-ups"
	LaneNodes           Lane = "nodes"
	LaneRemovals        Lane = "removals"
	LaneReplicas        Lane = "replicas"
	LaneMembers         Lane = "members"
)

// Link is one step of an incident's chain.
type Link struct {
	// Time is nil when the evidence is undated.
	Time     *time.Time `json:"time"`
	What     string     `json:"what"`
	Basis    Basis      `json:"basis"`
	Evidence []Evidence `json:"evidence"`
	Lane     Lane       `json:"lane,omitempty"`
	// Episode numbers the stories in a chain, such as its cycles. Each link
	// follows from the one before it in its episode.
	Episode int `json:"episode"`
}

// Evidence cites one record.
type Evidence struct {
	Origin string `json:"origin" ch:"origin"`
	Text   string `json:"text" ch:"text"`
}

// Missing is evidence that would settle more, and the way to collect it.
type Missing struct {
	What    string `json:"what"`
	Command string `json:"command"`
}

// Fix is a remedy, and the flag or YAML that applies it.
type Fix struct {
	What   string `json:"what"`
	Change string `json:"change"`
}

// Series is a count over time, for a chart.
type Series struct {
	// Lane is LaneNodes, LaneReplicas or LaneMembers.
	Lane   Lane    `json:"lane"`
	Points []Point `json:"points"`
}

// Point is a count that holds from its time until the next point.
type Point struct {
	Time  time.Time `json:"time"`
	Value int       `json:"value"`
}

// When gives a time as a report holds it: in UTC, and nil if it is undated.
func When(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}
