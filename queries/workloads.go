package queries

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// ManagerFacts reads the controller manager's starts, and the given flags of
// any program where they change. They cite no record.
func (r *Reader) ManagerFacts(ctx context.Context, cluster string, flags []string) ([]schema.Fact, error) {
	window := Window{Cluster: cluster}
	query := fmt.Sprintf(`SELECT kind, time, source, format, actor, key, reason FROM fact_copies_in(kinds = ['flag', 'version'], %s)
		WHERE format != 'audit' AND (key IN {flags:Array(String)} OR kind = 'version' AND actor = '%s')
		QUALIFY kind = 'version' OR (key, reason) != lagInFrame((key, reason)) OVER (PARTITION BY source, key ORDER BY time, reason)`,
		WindowCall, schema.ActorControllerManager)
	facts, err := remembered(r, fmt.Sprint("flags ", flags), window, func() ([]schema.Fact, error) {
		return r.SelectFacts(ctx, query, window.Args(clickhouse.Named("flags", flags))...)
	})
	if err != nil {
		return nil, fmt.Errorf("read the controller manager's flags: %w", err)
	}
	return facts, nil
}

// HPAs reads the sightings of HPAs in the window, and of each the last before
// it and any snapshot after it, which may be all that shows its spec. They come
// in order of name and time.
func (r *Reader) HPAs(ctx context.Context, window Window, namespaces []string, use func(schema.Object)) error {
	var where conditions
	where.among("namespace", namespaces)
	query := fmt.Sprintf(`SELECT * FROM objects_in(kinds = ['HorizontalPodAutoscaler'], cluster = {cluster:String}, since = '1970-01-01', until = '2262-01-01')
		WHERE %[1]s AND (time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)} OR (namespace, name, time) IN (
			SELECT namespace, name, arrayJoin([maxIf(time, time < {since:DateTime64(9)}), minIf(time, time > {until:DateTime64(9)} AND change = 'snapshot')])
			FROM object_rows WHERE kind = 'HorizontalPodAutoscaler' AND %[1]s GROUP BY cluster, namespace, name))`, &where)
	if err := r.byName(ctx, use, query, window.Args(where.args...)...); err != nil {
		return fmt.Errorf("read HPAs: %w", err)
	}
	return nil
}

// RescaleEvents reads the sightings of HPAs' Events, whose counts tell of steps
// that have no time of their own.
func (r *Reader) RescaleEvents(ctx context.Context, window Window, use func(schema.Fact)) error {
	query := fmt.Sprintf(`SELECT * EXCEPT cite FROM facts_in(kinds = ['event'], %s)
		WHERE reason = 'SuccessfulRescale' AND format = 'event' ORDER BY time, origin, text`, WindowCall)
	if err := Each(ctx, r, func(row factRow) error { use(row.fact()); return nil }, query+inSmallBlocks, window.Args()...); err != nil {
		return fmt.Errorf("read the Events of HPAs: %w", err)
	}
	return nil
}

// Watches reads the tables in which a workload's size changes. It passes over
// objects_in, which merges equal rows and so loses their order.
func (r *Reader) Watches(ctx context.Context, window Window, kinds []string) ([]schema.Watch, error) {
	const query = `WITH (SELECT (ids, names, sole_cluster) FROM input_index) AS known
		SELECT toString(kind) AS its_kind, namespace, name,
		       (arrayCompact(row -> row.2, arraySort(groupUniqArray((line, JSONExtract(body, 'spec', 'replicas', 'Int32'))))) AS changes).2 AS sizes,
		       arrayMap(row -> concat(file, ':', toString(row.1)), changes) AS origins
		FROM object_rows
		WHERE kind IN {kinds:Array(String)} AND time = toDateTime64(0, 9, 'UTC') AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
		  AND {cluster:String} = if(cluster = '', known.3, toString(cluster)) AND (transform(input, known.1, known.2, '') AS file) != ''
		  AND JSONHas(body, 'partial') AND JSONHas(body, 'spec', 'replicas')
		GROUP BY kind, namespace, name, file
		ORDER BY its_kind, namespace, name, length(sizes) DESC, file
		LIMIT 1 BY its_kind, namespace, name`
	watches, err := Select[schema.Watch](ctx, r, query, window.Args(clickhouse.Named("kinds", kinds))...)
	if err != nil {
		return nil, fmt.Errorf("read the watches of workloads: %w", err)
	}
	return watches, nil
}
