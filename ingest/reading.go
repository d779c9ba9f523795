package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"backwake/parsers/clock"
	"backwake/parsers/emit"
	"backwake/parsers/frame"
	"backwake/schema"
)

// reading is one content, the choices made for it, and what it turned out to hold.
type reading struct {
	// file is the copy that is read.
	file         *file
	id           schema.InputID
	choice       clock.Choice
	context      emit.Context
	captureName  string
	captureGiven bool
	// stored is set if the store has this reading already.
	stored *schema.Input

	// framed is set once the content has been read, and intact if it was unchanged.
	framed, intact bool
	usedAges       bool

	mutex    sync.Mutex
	used     clock.Use
	tallies  Tallies
	rejected uint64
	// reasons has the first line that was rejected for each.
	reasons map[string]uint64
}

// count adds some of the reading's rows to its totals.
func (r *reading) count(records []schema.Record, rejects []schema.Reject, used clock.Use) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.used = clock.Use{Year: r.used.Year || used.Year, Zone: r.used.Zone || used.Zone}
	r.tallies.Add(records)
	r.rejected += uint64(len(rejects))
	for _, reject := range rejects {
		if first, met := r.reasons[reject.Reason]; !met || reject.Line < first {
			if r.reasons == nil {
				r.reasons = map[string]uint64{}
			}
			r.reasons[reject.Reason] = reject.Line
		}
	}
}

// firstRejects returns the first reject for each reason that is a limit, or that
// is not one.
func (r *reading) firstRejects(pastLimit bool) []schema.Reject {
	var rejects []schema.Reject
	for _, reason := range slices.Sorted(maps.Keys(r.reasons)) {
		if frame.PastLimit(reason) == pastLimit {
			rejects = append(rejects, schema.Reject{Position: schema.Position{Input: r.id, Line: r.reasons[reason]}, Reason: reason})
		}
	}
	return rejects
}

// usable reports whether the reading is to be committed. One that gave nothing
// but a refusal leaves no trace.
func (r *reading) usable() bool {
	return r.stored != nil || r.intact && (len(r.tallies) > 0 || len(r.firstRejects(true)) == 0)
}

func (r *reading) input() schema.Input {
	if r.stored != nil {
		return *r.stored
	}
	assumptions := r.choice.Assumptions(r.used)
	if r.usedAges && !r.captureGiven {
		from := r.captureName
		if r.file.shift != 0 {
			from = "the time at which they fit the dated records"
		}
		assumptions = append(assumptions, fmt.Sprintf("Ages such as 5m were counted back from %s, %s. Use --captured-at to change it.",
			from, r.file.agesFrom().UTC().Format(time.RFC3339)))
	}
	return schema.Input{
		ID: r.id, Digest: r.file.digest, Bytes: uint64(r.file.size),
		Assumptions: assumptions, Tallies: r.tallies.Sorted(), Rejected: r.rejected,
	}
}

// problems completes a sentence for each part of the file that was refused.
func (f *file) problems() []string {
	var reasons []string
	if f.damage != nil {
		reasons = append(reasons, explain(f.damage))
	}
	r := f.reading
	if r == nil || r.stored != nil {
		return reasons
	}
	if !r.intact {
		return append(reasons, changed)
	}
	for _, reject := range r.firstRejects(true) {
		next := "Check that it is the file you meant."
		if len(r.tallies) > 0 {
			next = "The rest of the file was read."
		}
		reasons = append(reasons, fmt.Sprintf("is refused at line %d: %s. %s", reject.Line, reject.Reason, next))
	}
	return reasons
}

// Tallies counts records by cluster and source.
type Tallies map[tallyKey]*schema.Tally

type tallyKey struct {
	cluster string
	source  schema.Source
}

// Add counts records. It keeps none of their strings.
func (t *Tallies) Add(records []schema.Record) {
	var tally *schema.Tally
	for i := range records {
		record := &records[i]
		if tally == nil || tally.Source != record.Source || tally.Cluster != record.Cluster {
			tally = t.of(record)
		}
		tally.Records++
		if record.Time.Unix() <= 0 {
			tally.Undated++
			continue
		}
		if record.Time.Before(tally.From) || tally.From.IsZero() {
			tally.From = record.Time
		}
		if record.Time.After(tally.To) {
			tally.To = record.Time
		}
	}
}

func (t *Tallies) of(record *schema.Record) *schema.Tally {
	tally := (*t)[tallyKey{record.Cluster, record.Source}]
	if tally == nil {
		if *t == nil {
			*t = Tallies{}
		}
		key := tallyKey{strings.Clone(record.Cluster), schema.Source(strings.Clone(string(record.Source)))}
		tally = &schema.Tally{Cluster: key.cluster, Source: key.source}
		(*t)[key] = tally
	}
	return tally
}

// Sorted lists the counts by cluster, then source.
func (t *Tallies) Sorted() []schema.Tally {
	sorted := make([]schema.Tally, 0, len(*t))
	for _, tally := range *t {
		sorted = append(sorted, *tally)
	}
	slices.SortFunc(sorted, func(a, b schema.Tally) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Source, b.Source))
	})
	return sorted
}
