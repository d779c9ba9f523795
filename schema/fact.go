package schema

import (
	"encoding/json"
	"time"
)

// FactKind says what a fact tells of. Each constant documents the fields that
// its facts fill.
type FactKind string

// The facts that any source can give.
const (
	// FactEvent is one sighting of a Kubernetes Event: Object, Related, Reason,
	// Actor (the reporter), Key (the Event's name), To (its count), Text (its
	// message). Outcome is OutcomeFailed for a Warning.
	FactEvent FactKind = "event"
	// FactFlag is a flag logged at start-up: Key (without dashes) and Reason
	// (its value).
	FactFlag FactKind = "flag"
	// FactVersion is a component's version: Actor and Reason (the version).
	FactVersion FactKind = "version"
)

// Outcome is how an action ended. It is empty when the record does not say.
type Outcome string

// The outcomes of an action.
const (
	OutcomeSucceeded Outcome = "succeeded"
	OutcomeFailed    Outcome = "failed"
	OutcomeDryRun    Outcome = "dry-run"
)

// Fact is one thing that one record says. Several facts usually tell of the
// same action; the views merge them.
type Fact struct {
	Sighting
	Kind FactKind
	// Object is what the fact is about, and Related a second party to it.
	Object, Related Ref
	Node            string
	// Group is a node group or pool, or a load balancer.
	Group   string
	Actor   string
	Reason  string
	Outcome Outcome
	// From, To and Max are sizes; nil when the record does not give them.
	From, To, Max *int32
	// Names lists pods as "namespace/name", nodes or members.
	Names []string
	// Key is the identity that the source gave the action, such as an audit
	// or operation ID.
	Key string
	// Detail holds what the other fields cannot, as the JSON of a struct that
	// the kind names.
	Detail string
	// Text is what a report quotes as evidence.
	Text string
}

// Sighting says where and when a fact or an object was seen.
type Sighting struct {
	Position
	// Ordinal tells apart the facts, or the objects, of one record.
	Ordinal uint32
	Cluster string
	// Time and Slack are as in Record.
	Time    time.Time
	Slack   time.Duration
	Source  Source
	Format  Format
	Emitter string
	// Origin is the citation, such as "ca.log:41". Only reads fill it.
	Origin string
}

// Evidence cites the record behind the fact.
func (f Fact) Evidence() Evidence {
	return Evidence{Origin: f.Origin, Text: f.Text}
}

// Action gives the fact as an action that only it tells of.
func (f Fact) Action() Action {
	return Action{Time: f.Time, Slack: f.Slack, Cited: Quoted{f.Evidence()}}
}

// EncodeDetail renders a kind's detail struct for Fact.Detail.
func EncodeDetail[T any](detail T) string {
	text, _ := json.Marshal(detail) // Detail structs hold only plain values.
	return string(text)
}

// DetailOf reads a fact's detail. A fact without one gives the zero value.
func DetailOf[T any](f Fact) T {
	var detail T
	_ = json.Unmarshal([]byte(f.Detail), &detail) // EncodeDetail wrote it, or it is empty.
	return detail
}
