package queries

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// A view takes the engine some kilobytes for each fact that it merges, so a long
// history is read a slice of time at once.

// sliceFacts is a variable so that tests can cut a short history.
var sliceFacts uint64 = 150_000

// sliceStep is the least that a slice spans.
var sliceStep = time.Hour

var (
	kindsRead  = regexp.MustCompile(`kind IN \(\[([^\]]*)\]\)`)
	quotedKind = regexp.MustCompile(`'([^']*)'`)
)

// citedInFull is how many of a view's latest actions cite all of their records. The
// earlier ones cite one, since records' text would be most of a long report's memory.
var citedInFull = 10_000

// inSlices joins the actions that read gives for each slice of a query's window.
func inSlices[T any](ctx context.Context, r *Reader, query string, window Window, read func(Window) ([]T, error)) ([]T, error) {
	parts, err := r.slicesOf(ctx, query, window, sliceFacts)
	rows := make([][]T, len(parts))
	later := 0
	for i := len(parts) - 1; i >= 0 && err == nil; i-- {
		rows[i], err = read(parts[i])
		later += len(rows[i])
		for old := range min(later-citedInFull, len(rows[i])) {
			if action, ok := any(&rows[i][old]).(interface{ Abridge() }); ok {
				action.Abridge()
			}
		}
	}
	return slices.Concat(rows...), err
}

// eraFacts is how many facts about pods make an era. It is a variable for tests.
var eraFacts uint64 = 400_000

// Eras cuts a window into parts, each with as many ends of pods as memory holds with ease.
func (r *Reader) Eras(ctx context.Context, window Window) ([]Window, error) {
	return r.slicesOf(ctx, actionsQuery("pod_deletions"), window, eraFacts)
}

// slicesOf cuts a window so that each part holds about so many of the facts that a query reads.
func (r *Reader) slicesOf(ctx context.Context, query string, window Window, facts uint64) ([]Window, error) {
	if r.snapshot == nil || r.snapshot.isSmall() || !window.Since.IsZero() && cmp.Or(window.Until, time.Now()).Sub(window.Since) < 24*sliceStep {
		return []Window{window}, nil
	}
	var kinds []string
	for _, list := range kindsRead.FindAllStringSubmatch(inline(query), -1) {
		for _, kind := range quotedKind.FindAllStringSubmatch(list[1], -1) {
			kinds = append(kinds, kind[1])
		}
	}
	type step struct {
		Start time.Time `ch:"start"`
		Facts uint64    `ch:"facts"`
	}
	steps, err := Select[step](ctx, r, fmt.Sprintf(`SELECT toStartOfInterval(time, INTERVAL %d MILLISECOND) AS start, count() AS facts FROM fact_rows
		WHERE kind IN {kinds:Array(String)} AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)} AND ({cluster:String} = '*' OR cluster IN ({cluster:String}, ''))
		GROUP BY start ORDER BY start`, sliceStep.Milliseconds()), window.Args(clickhouse.Named("kinds", kinds))...)
	var parts []Window
	var held uint64
	for _, step := range steps {
		if held >= facts {
			parts = append(parts, Window{window.Cluster, window.Since, step.Start.Add(-time.Nanosecond)})
			window.Since, held = step.Start, 0
		}
		held += step.Facts
	}
	return append(parts, window), err
}

// isSmall reports whether the store is known to need no slices.
func (s *snapshot) isSmall() bool {
	var records uint64
	for _, input := range s.inputs {
		records += schema.CountRecords(input.Tallies)
	}
	return records < sliceFacts && !slices.ContainsFunc(s.inputs, func(input heldInput) bool { return input.Stream })
}
