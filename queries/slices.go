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

// ofKindsInWindow selects rows of fact_rows to count. It takes in copies, and those of no cluster.
const ofKindsInWindow = `kind IN {kinds:Array(String)} AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
	AND ({cluster:String} = '*' OR cluster IN ({cluster:String}, ''))`

// inSmallBlocks ends a query with a long result, of which the driver holds a few blocks at once.
const inSmallBlocks = " SETTINGS max_block_size = 4096"

// inSlices joins the actions that read gives for each slice of a query's window.
func inSlices[T any, Row ActionRow[T]](ctx context.Context, r *Reader, query string, window Window, read func(string, Window) ([]T, error)) ([]T, error) {
	parts, err := r.slicesFor(ctx, query, window)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 {
		return read(query, window)
	}
	rows := make([][]T, len(parts))
	for i, part := range parts {
		if rows[i], err = read(query+inSmallBlocks, part); err != nil {
			return nil, err
		}
		if err := packEvidence[T, Row](rows[i]); err != nil {
			return nil, err
		}
	}
	return slices.Concat(rows...), nil
}

// Eras cuts a window into parts, each with as many ends of pods as memory holds with ease.
func (r *Reader) Eras(ctx context.Context, window Window) ([]Window, error) {
	if r.isSmall() {
		return []Window{window}, nil
	}
	// An end costs memory for the whole life of its pod.
	const erasPerSlice = 3
	return r.slicesOf(ctx, kindsIn(deletionsQuery()), window, max(sliceFacts/erasPerSlice, 1))
}

// slicesFor cuts a window by the kinds of fact that an actionsQuery reads.
func (r *Reader) slicesFor(ctx context.Context, query string, window Window) ([]Window, error) {
	if r.isShort(window) {
		return []Window{window}, nil
	}
	return r.slicesOf(ctx, kindsIn(query), window, sliceFacts)
}

func kindsIn(query string) (kinds []string) {
	for _, list := range kindsRead.FindAllStringSubmatch(query, -1) {
		for _, kind := range quotedKind.FindAllStringSubmatch(list[1], -1) {
			kinds = append(kinds, kind[1])
		}
	}
	return kinds
}

// step is a sliceStep of time that holds facts.
type step struct {
	Start time.Time `ch:"start"`
	Facts uint64    `ch:"facts"`
}

func (r *Reader) steps(ctx context.Context, kinds []string, window Window) ([]step, error) {
	return Select[step](ctx, r, fmt.Sprintf(`SELECT toStartOfInterval(time, INTERVAL %d MILLISECOND) AS start, count() AS facts FROM fact_rows
		WHERE %s GROUP BY start ORDER BY start`, sliceStep.Milliseconds(), ofKindsInWindow), window.Args(clickhouse.Named("kinds", kinds))...)
}

// slicesOf cuts a window so that each part holds about so many facts of some kinds.
func (r *Reader) slicesOf(ctx context.Context, kinds []string, window Window, facts uint64) ([]Window, error) {
	steps, err := r.steps(ctx, kinds, window)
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

// LatestFacts moves a window's start, if it must, so that it holds about so many facts of some kinds.
func (r *Reader) LatestFacts(ctx context.Context, window Window, kinds []schema.FactKind, most uint64) (Window, error) {
	if r.isSmall() {
		return window, nil
	}
	steps, err := r.steps(ctx, texts(kinds), window)
	if err != nil {
		return window, fmt.Errorf("count facts: %w", err)
	}
	var held uint64
	for i, step := range slices.Backward(steps) {
		if held += step.Facts; held >= most && i > 0 {
			window.Since = step.Start
			break
		}
	}
	return window, nil
}

// Latest moves a window's start, if it must, so that it holds at most about so many
// of the actions that some kinds of fact tell of.
func (r *Reader) Latest(ctx context.Context, window Window, kinds []schema.FactKind, most uint64) (Window, error) {
	if len(kinds) == 0 || r.isShort(window) {
		return window, nil
	}
	type overflow struct {
		End time.Time `ch:"end"`
	}
	// The facts of one action name one pod, or else one node, or else a group in one minute.
	full, err := Select[overflow](ctx, r, `SELECT toDateTime64(hour + INTERVAL 1 HOUR, 9, 'UTC') AS end FROM (
			SELECT toStartOfHour(time) AS hour, uniq(kind, multiIf(name != '', name, node != '', node, concat(group_name, toString(toMinute(time))))) AS actions
			FROM fact_rows WHERE `+ofKindsInWindow+` GROUP BY hour)
		QUALIFY sum(actions) OVER (ORDER BY hour DESC) > {most:UInt64} AND hour < max(hour) OVER () ORDER BY hour DESC LIMIT 1`,
		window.Args(clickhouse.Named("kinds", texts(kinds)), clickhouse.Named("most", most))...)
	if err != nil {
		return window, fmt.Errorf("count actions: %w", err)
	}
	if len(full) > 0 {
		window.Since = full[0].End
	}
	return window, nil
}

// isShort reports whether a window is read whole, without counting its facts.
func (r *Reader) isShort(window Window) bool {
	return r.isSmall() || !window.Since.IsZero() && cmp.Or(window.Until, time.Now()).Sub(window.Since) < 24*sliceStep
}

// isSmall reports whether the store needs no slices. Only a snapshot's reads are ever cut.
func (r *Reader) isSmall() bool {
	s := r.snapshot
	if s == nil {
		return true
	}
	var records uint64
	for _, input := range s.inputs {
		records += schema.CountRecords(input.Tallies)
	}
	return records < sliceFacts && !slices.ContainsFunc(s.inputs, func(input heldInput) bool { return input.Stream })
}
