package queries

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// conditions builds a WHERE clause whose values all travel as parameters.
type conditions struct {
	clauses []string
	args    []any
}

// add fills each %s of the clause with one parameter of the given type.
func (c *conditions) add(clause, parameterType string, value any) {
	name := fmt.Sprintf("p%d", len(c.args))
	c.clauses = append(c.clauses, strings.ReplaceAll(clause, "%s", "{"+name+":"+parameterType+"}"))
	c.args = append(c.args, clickhouse.Named(name, value))
}

// among requires one of the values in the column, unless there are none.
func (c *conditions) among(column string, values []string) {
	if len(values) > 0 {
		c.add(column+" IN %s", "Array(String)", values)
	}
}

// maxSpans bounds the size of a query; beyond it the nearest spans are joined.
const maxSpans = 2000

// around requires a time in one of the spans, and narrows the window to them.
func (c *conditions) around(window Window, spans []schema.Span) Window {
	if len(spans) == 0 {
		return window
	}
	spans = mergeSpans(spans, 0)
	for gap := time.Minute; len(spans) > maxSpans; gap *= 2 {
		spans = mergeSpans(spans, gap)
	}
	// The edges alternate between a start and the first instant after its end,
	// and roundDown finds a time's edge by binary search.
	edges, starts := []int64{-1}, make([]int64, len(spans))
	for i, span := range spans {
		starts[i] = Storable(span.From).UnixNano()
		edges = append(edges, starts[i], Storable(span.To).UnixNano()+1)
	}
	c.args = append(c.args, clickhouse.Named("edges", edges), clickhouse.Named("starts", starts))
	c.clauses = append(c.clauses, "roundDown(toUnixTimestamp64Nano(time), {edges:Array(Int64)}) IN {starts:Array(Int64)}")

	if first := spans[0].From; first.After(window.Since) {
		window.Since = first
	}
	if last := Storable(spans[len(spans)-1].To); window.Until.IsZero() || last.Before(window.Until) {
		window.Until = last
	}
	return window
}

func (c *conditions) String() string {
	return strings.Join(append([]string{"1"}, c.clauses...), " AND ")
}

// mergeSpans sorts spans and joins those that are at most gap apart.
func mergeSpans(spans []schema.Span, gap time.Duration) []schema.Span {
	sorted := slices.SortedFunc(slices.Values(spans), func(a, b schema.Span) int { return a.From.Compare(b.From) })
	merged := sorted[:1]
	for _, span := range sorted[1:] {
		last := &merged[len(merged)-1]
		switch {
		case span.From.After(last.To.Add(gap + time.Nanosecond)):
			merged = append(merged, span)
		case span.To.After(last.To):
			last.To = span.To
		}
	}
	return merged
}

func texts[S ~string](values []S) []string {
	plain := make([]string, len(values))
	for i, value := range values {
		plain[i] = string(value)
	}
	return plain
}
