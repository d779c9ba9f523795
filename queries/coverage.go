package queries

import (
	"context"
	"fmt"
	"time"

	"backwake/schema"
)

// SourceCount counts the records of one source in one cluster.
type SourceCount struct {
	Cluster string        `ch:"cluster"`
	Source  schema.Source `ch:"source"`
	Records uint64        `ch:"records"`
	// From and To are zero when every record is undated.
	From time.Time `ch:"first"`
	To   time.Time `ch:"last"`
}

// SourceCounts counts the records in a window, by cluster and source.
func (r *Reader) SourceCounts(ctx context.Context, window Window) ([]SourceCount, error) {
	counts, err := Select[SourceCount](ctx, r, `
		SELECT cluster, source, count() AS records, minIf(time, time > toDateTime64(0, 9)) AS first, max(time) AS last
		FROM records_in(`+WindowCall+`) GROUP BY cluster, source ORDER BY cluster, source`, window.Args()...)
	if err != nil {
		return nil, fmt.Errorf("count records: %w", err)
	}
	return counts, nil
}

// Inventory says what a store holds, so that a report reads no more than that.
type Inventory struct {
	// Kinds lists the kinds of fact and of object in the window.
	Kinds []ClusterKind `ch:"kinds"`
	// Rejected and Assumptions cover the whole store.
	Rejected    uint64   `ch:"rejected"`
	Assumptions []string `ch:"assumptions"`
}

// ClusterKind is a kind of fact or of object that a cluster has.
type ClusterKind struct {
	Cluster string `ch:"cluster"`
	Kind    string `ch:"kind"`
}

// Inventory looks at what a window holds.
func (r *Reader) Inventory(ctx context.Context, window Window) (Inventory, error) {
	rows, err := Select[Inventory](ctx, r, `
		WITH (SELECT (ids, names, sole_cluster, restated) FROM input_index) AS known
		SELECT CAST(arraySort(groupUniqArray((home, toString(kind)))), 'Array(Tuple(cluster String, kind String))') AS kinds,
		       (SELECT uniqExact(input, line, item) FROM reject_rows WHERE input IN known.1) AS rejected,
		       (SELECT arraySort(groupUniqArrayArray(assumptions)) FROM inputs) AS assumptions
		FROM (
		    SELECT if(cluster = '', known.3, toString(cluster)) AS home, kind FROM (
		        SELECT DISTINCT cluster, kind, input FROM fact_rows WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
		        UNION ALL
		        SELECT DISTINCT cluster, kind, input FROM object_rows WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)})
		    WHERE input IN known.1 AND {cluster:String} IN ('*', home))`, window.Args()...)
	if err != nil {
		return Inventory{}, fmt.Errorf("look at the store: %w", err)
	}
	return rows[0], nil
}

// Inputs reads the committed inputs, one for each path.
func (r *Reader) Inputs(ctx context.Context) ([]schema.Input, error) {
	inputs, err := Select[schema.Input](ctx, r, "SELECT * FROM input_rows FINAL ORDER BY path, imported_at, id")
	if err != nil {
		return nil, fmt.Errorf("read inputs: %w", err)
	}
	return inputs, nil
}
