package schema

import "time"

// Search selects records.
type Search struct {
	Filter Filter
	// Since and Until are zero where the search has no such bound.
	Since, Until time.Time
}

// FilterOp says how a filter tests a record.
type FilterOp int

// The tests of a filter.
const (
	// FilterAll holds if every part does, and so if there is none.
	FilterAll FilterOp = iota
	// FilterAny holds if any part does.
	FilterAny
	// FilterNone holds if no part does.
	FilterNone
	// FilterMatch holds if Field matches Pattern.
	FilterMatch
)

// Filter is a condition on a record.
type Filter struct {
	Op    FilterOp
	Parts []Filter
	Field SearchField
	// Pattern is literal but for *, which stands for any run of characters.
	Pattern string
}

// SearchField is what a pattern is matched against.
type SearchField string

// The fields of a search.
const (
	// FieldText is any part of the message.
	FieldText SearchField = "text"

	// These are whole names that the message mentions.
	FieldNode      SearchField = "node"
	FieldPod       SearchField = "pod"
	FieldNamespace SearchField = "namespace"
	FieldGroup     SearchField = "group"

	// These are the record's own.
	FieldSource  SearchField = "source"
	FieldLevel   SearchField = "level"
	FieldCluster SearchField = "cluster"
	FieldEmitter SearchField = "emitter"
	FieldCaller  SearchField = "caller"
	FieldOrigin  SearchField = "origin"
)
