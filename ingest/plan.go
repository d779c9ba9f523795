package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"backwake/parsers"
	"backwake/parsers/clock"
	"backwake/schema"
)

// readable lists the files that hold text, the oldest first: of several copies,
// that one has the time nearest to the capture.
func (f *finder) readable() []*file {
	var files []*file
	for _, source := range f.sources {
		for _, file := range source.files {
			if file.skip == nil && file.size > 0 {
				files = append(files, file)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.path, b.path)) })
	return files
}

// plan decides how each distinct content among files is read, beside all that were
// given, and returns the readings that the store does not have yet.
func plan(files, all []*file, stored []schema.Input, options Options) []*reading {
	inStore := map[schema.InputID]*schema.Input{}
	for i, input := range stored {
		// Reading again repeats the refusals of one, and restores what was forgotten of another.
		if input.Rejected == 0 && !input.Partial {
			inStore[input.ID] = &stored[i]
		}
	}
	var fresh []*reading
	given := clock.Given{
		Year: options.Year, Zone: options.Zone,
		Others: mergedSpans(all, func(f *file) clock.Span { return f.clues.Known() }),
		Listed: mergedSpans(all, func(f *file) clock.Span { return clock.Span{From: f.latestObject, To: f.latestObject} }),
	}
	byDigest := map[uint64]*reading{}
	for _, file := range files {
		if file.reading = byDigest[file.digest]; file.reading != nil {
			continue
		}
		file.reading = newReading(file, given, options)
		byDigest[file.digest] = file.reading
		if file.reading.stored = inStore[file.reading.id]; file.reading.stored == nil {
			fresh = append(fresh, file.reading)
		}
	}
	return fresh
}

// mergedSpans returns a span of each file that has one, merged so that there are few.
func mergedSpans(files []*file, spanOf func(*file) clock.Span) []clock.Span {
	var spans, merged []clock.Span
	for _, file := range files {
		if span := spanOf(file); !span.From.IsZero() {
			spans = append(spans, span)
		}
	}
	slices.SortFunc(spans, func(a, b clock.Span) int { return a.From.Compare(b.From) })
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.From.Sub(merged[last].To) < 24*time.Hour {
			merged[last].Add(span.To)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func newReading(of *file, given clock.Given, options Options) *reading {
	r := &reading{file: of, context: contextOf(of.path), captureName: "the file's date"}
	if r.captureGiven = !options.CapturedAt.IsZero(); r.captureGiven {
		r.captureName = "--captured-at"
	} else if of.piped {
		r.captureName = "the time of reading"
	}
	given.CaptureName = r.captureName
	r.choice = of.clues.Resolve(given)

	key := fmt.Sprintln(parsers.Version, of.digest, options.Cluster, options.Year, options.Zone == nil, options.Zone, options.CapturedAt.Unix())
	if of.clues.Yearless() {
		key += fmt.Sprintln(r.choice.Until.Unix())
	}
	if of.usesAges {
		key += fmt.Sprintln(of.agesFrom().UnixNano())
	}
	r.id = schema.InputID(xxh3.HashString(key))
	return r
}
