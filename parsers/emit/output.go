// Package emit collects what the parsers find, and stamps it with where it was
// found.
package emit

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"backwake/schema"
)

// maxEvidenceBytes bounds the text that a fact copies from its record.
const maxEvidenceBytes = 2048

// Context is what the layers around a record say of it.
type Context struct {
	// Time and Slack are the envelope's stamp, if it has one.
	Time  time.Time
	Slack time.Duration
	// Cluster, Emitter and Source are as in schema.Record.
	Cluster string
	Emitter string
	Source  schema.Source
	Level   schema.Level
}

// Output adds rows to a batch. The strings given to it must stay unchanged
// until the batch has been stored.
type Output struct {
	Batch *schema.Batch
	// Next is the position of the next record or reject. Each advances Item.
	Next schema.Position
	// Cluster, if set, overrides what records and envelopes say.
	Cluster string
	// Context fills in what a record leaves empty.
	Context Context
	// Slab is for the rows' strings. Its owner resets it with the batch.
	Slab *Slab

	facts, objects uint32
}

// Record adds a record. The facts and objects that follow belong to it.
func (o *Output) Record(record schema.Record) {
	record.Position = o.take()
	record.Cluster = cmp.Or(o.Cluster, record.Cluster, o.Context.Cluster)
	record.Emitter = cmp.Or(record.Emitter, o.Context.Emitter)
	record.Source = cmp.Or(record.Source, o.Context.Source, schema.SourceLog)
	record.Level = cmp.Or(record.Level, o.Context.Level)
	if record.Time.IsZero() {
		record.Time, record.Slack = o.Context.Time, o.Context.Slack
	}
	o.Batch.Records = append(doubled(o.Batch.Records), record)
	o.facts, o.objects = 0, 0
}

// Fact adds a fact to the last record. Unless the fact has its own, it takes
// the record's time, and the record's message as its text.
func (o *Output) Fact(fact schema.Fact) {
	fact.Sighting = o.sighting(fact.Sighting, o.facts)
	fact.Text = shorten(cmp.Or(fact.Text, o.Last().Message))
	o.Batch.Facts = append(doubled(o.Batch.Facts), fact)
	o.facts++
}

// Object adds an object sighting to the last record.
func (o *Output) Object(object schema.Object) {
	object.Sighting = o.sighting(object.Sighting, o.objects)
	o.Batch.Objects = append(doubled(o.Batch.Objects), object)
	o.objects++
}

// Reject counts input that cannot be read. The reason must not quote it.
func (o *Output) Reject(reason string) {
	o.Batch.Rejects = append(o.Batch.Rejects, schema.Reject{Position: o.take(), Reason: reason})
}

// Last returns the record that was added last.
func (o *Output) Last() *schema.Record {
	return &o.Batch.Records[len(o.Batch.Records)-1]
}

func (o *Output) take() schema.Position {
	position := o.Next
	o.Next.Item++
	return position
}

func (o *Output) sighting(own schema.Sighting, ordinal uint32) schema.Sighting {
	record := o.Last()
	if own.Time.IsZero() {
		own.Time, own.Slack = record.Time, record.Slack
	}
	return schema.Sighting{
		Position: record.Position, Ordinal: ordinal, Cluster: record.Cluster,
		Time: own.Time, Slack: own.Slack,
		Source: record.Source, Format: record.Format, Emitter: record.Emitter,
	}
}

// doubled makes room for a row. Rows are large, and append alone adds only a quarter.
func doubled[R any](rows []R) []R {
	if len(rows) < cap(rows) {
		return rows
	}
	return slices.Grow(rows, len(rows))
}

func shorten(text string) string {
	if len(text) <= maxEvidenceBytes {
		return text
	}
	end := maxEvidenceBytes
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
