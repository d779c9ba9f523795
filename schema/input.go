package schema

import "time"

// Input describes a file or a Kafka partition. Its rows show in the views only
// once it has been committed, so an import that is cut short changes nothing.
type Input struct {
	// ID covers the content and the choices made in reading it.
	ID InputID `ch:"id"`
	// Digest covers the content alone. Committing an input replaces the
	// earlier readings of the same digest.
	Digest uint64 `ch:"digest"`
	// Path is slash-separated; origins cite its shortest unambiguous ending.
	Path string `ch:"path"`
	// Stream marks a Kafka partition, which grows after it is committed.
	Stream bool `ch:"stream"`
	// Partial marks a file of which some records have been forgotten. Its
	// tallies may be out of date.
	Partial    bool      `ch:"partial"`
	Bytes      uint64    `ch:"bytes"`
	ImportedAt time.Time `ch:"imported_at"`
	// Assumptions are sentences for the report, such as the year chosen.
	Assumptions []string `ch:"assumptions"`
	// Tallies count the input's records. A stream's only name its clusters.
	Tallies  []Tally `ch:"tallies"`
	Rejected uint64  `ch:"rejected"`
}

// Tally counts an input's records of one cluster and source.
type Tally struct {
	Cluster string `ch:"cluster"`
	Source  Source `ch:"source"`
	Records uint64 `ch:"records"`
	// Undated counts the records that have no time. From and To span the others.
	Undated uint64    `ch:"undated"`
	From    time.Time `ch:"from"`
	To      time.Time `ch:"to"`
}

// Plus adds another tally's records to t's.
func (t Tally) Plus(other Tally) Tally {
	t.Records, t.Undated = t.Records+other.Records, t.Undated+other.Undated
	if t.From.IsZero() || !other.From.IsZero() && other.From.Before(t.From) {
		t.From = other.From
	}
	if other.To.After(t.To) {
		t.To = other.To
	}
	return t
}

// CountRecords adds up the records of the tallies.
func CountRecords(tallies []Tally) (count uint64) {
	for _, tally := range tallies {
		count += tally.Records
	}
	return count
}
