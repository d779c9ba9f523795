package schema

import "time"

// ReportVersion is the version of the JSON report, which only gains fields.
const ReportVersion = 1

// Report is what every report format renders.
type Report struct {
	Version   int        `json:"version"`
	Coverage  Coverage   `json:"coverage"`
	Incidents []Incident `json:"incidents"`
	// Checked says in sentences what was looked at, so that a quiet cluster
	// can be told from missing evidence.
	Checked []string `json:"checked"`
	// Missing is evidence that no one incident asks for.
	Missing []Missing `json:"missing"`
}

// Listed copies a list so that its JSON is never null.
func Listed[T any](items []T) []T { return append([]T{}, items...) }

// Coverage says what a report was made from.
type Coverage struct {
	// Records leaves out the unrecognized ones.
	Records      uint64           `json:"records"`
	Unrecognized uint64           `json:"unrecognized"`
	Rejected     uint64           `json:"rejected"`
	Sources      []SourceCoverage `json:"sources"`
	Assumptions  []string         `json:"assumptions"`
}

// SourceCoverage counts the records of one source.
type SourceCoverage struct {
	Source  Source `json:"source"`
	Records uint64 `json:"records"`
	// From and To are nil when every record is undated.
	From *time.Time `json:"from"`
	To   *time.Time `json:"to"`
}
