package queries

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// TallyColumns aggregates records into the counts and times of a schema.Tally.
const TallyColumns = "count() AS records, countIf(time = toDateTime64(0, 9)) AS undated, minIf(time, time > toDateTime64(0, 9)) AS `from`, max(time) AS `to`"

// SourceCounts counts the records in a window, by cluster and source. It reads
// only those of the inputs whose own tallies do not answer.
func (r *Reader) SourceCounts(ctx context.Context, window Window) ([]schema.Tally, error) {
	r, err := r.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var tallies []schema.Tally
	var unread []uint64
	for _, input := range r.snapshot.inputs {
		if input.Stream || input.Partial || input.Overlaps || slices.ContainsFunc(input.Tallies, window.cuts) {
			unread = append(unread, input.ID)
			continue
		}
		for _, tally := range input.Tallies {
			tally.Cluster = cmp.Or(tally.Cluster, r.snapshot.index.SoleCluster)
			if window.Holds(tally.To) && (window.Cluster == AllClusters || window.Cluster == tally.Cluster) {
				tallies = append(tallies, tally)
			}
		}
	}
	if len(unread) > 0 {
		read, err := Select[schema.Tally](ctx, r,
			"SELECT cluster, source, "+TallyColumns+" FROM records_in("+WindowCall+") WHERE input IN {unread:Array(UInt64)} GROUP BY cluster, source"+
				// The filters are on the key, so they may come before the merging of copies.
				" SETTINGS optimize_move_to_prewhere_if_final = 1",
			window.Args(clickhouse.Named("unread", unread))...)
		if err != nil {
			return nil, fmt.Errorf("count records: %w", err)
		}
		tallies = append(tallies, read...)
	}
	return addUp(tallies), nil
}

// cuts reports whether the window may hold some of a tally's records, but not all.
func (w Window) cuts(tally schema.Tally) bool {
	first := tally.From
	if tally.Undated > 0 {
		first = time.Time{}
	}
	inside := w.Holds(first) && w.Holds(tally.To)
	outside := tally.To.Before(w.Since) || !w.Until.IsZero() && first.After(w.Until)
	return !inside && !outside
}

// addUp gives one tally for each cluster and source, in order.
func addUp(tallies []schema.Tally) []schema.Tally {
	sums := map[[2]string]schema.Tally{}
	for _, tally := range tallies {
		key := [2]string{tally.Cluster, string(tally.Source)}
		sums[key] = tally.Plus(sums[key])
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b schema.Tally) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Source, b.Source))
	})
}

// Inventory says what a store holds, so that a report reads no more than that.
type Inventory struct {
	// Kinds lists the kinds of fact and of object in the window.
	Kinds []ClusterKind `ch:"kinds"`
	// Rejected and Assumptions cover the whole store.
	Rejected    uint64 `ch:"rejected"`
	Assumptions []string
}

// ClusterKind is a kind of fact or of object that a cluster has.
type ClusterKind struct {
	Cluster string `ch:"cluster"`
	Kind    string `ch:"kind"`
}

// Inventory looks at what a window holds.
func (r *Reader) Inventory(ctx context.Context, window Window) (Inventory, error) {
	r, err := r.Snapshot(ctx)
	if err != nil {
		return Inventory{}, err
	}
	rows, err := Select[Inventory](ctx, r, `
		WITH (SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index) AS known
		SELECT CAST(arraySort(groupUniqArray((home, toString(kind)))), 'Array(Tuple(cluster String, kind String))') AS kinds,
		       (SELECT uniqExact(input, line, item) FROM reject_rows WHERE input IN known.1) AS rejected
		FROM (
		    SELECT if(cluster = '', known.3, toString(cluster)) AS home, kind FROM (
		        SELECT DISTINCT cluster, kind, input FROM fact_rows WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
		        UNION ALL
		        SELECT DISTINCT cluster, kind, input FROM object_rows WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)})
		    WHERE input IN known.1 AND {cluster:String} IN ('*', home))`, window.Args()...)
	if err != nil {
		return Inventory{}, fmt.Errorf("look at the store: %w", err)
	}
	held := rows[0]
	for _, input := range r.snapshot.inputs {
		held.Assumptions = append(held.Assumptions, input.Assumptions...)
	}
	slices.Sort(held.Assumptions)
	held.Assumptions = slices.Compact(held.Assumptions)
	return held, nil
}

// Inputs reads the committed inputs, one for each path.
func (r *Reader) Inputs(ctx context.Context) ([]schema.Input, error) {
	inputs, err := Select[schema.Input](ctx, r, "SELECT * FROM input_rows FINAL ORDER BY path, imported_at, id")
	if err != nil {
		return nil, fmt.Errorf("read inputs: %w", err)
	}
	return inputs, nil
}
