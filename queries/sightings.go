package queries

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// FirstFacts reads facts as Facts does, but thins out what is told of a pod
// again and again: of its being pending or bound, it keeps each actor's first
// word in every five minutes.
func (r *Reader) FirstFacts(ctx context.Context, window Window, filter FactFilter) ([]schema.Fact, error) {
	var where conditions
	where.among("node", filter.Nodes)
	where.namedLike(filter.NamePrefixes)
	window = where.around(window, filter.Around)
	where.args = append(where.args, clickhouse.Named("kinds", texts(filter.Kinds)))
	query := fmt.Sprintf(`SELECT * EXCEPT cite FROM facts_in(kinds = {kinds:Array(String)}, %s) WHERE %s
		ORDER BY time, kind, namespace, name, node, source, text, origin
		LIMIT 1 BY kind, namespace, name, node, actor, to_size,
		           if(kind IN ('%s', '%s', '%s'), (toDateTime64(toStartOfFiveMinutes(time), 9, 'UTC'), toString(slack > 0)), (time, origin))`,
		WindowCall, &where, schema.FactPodPending, schema.FactPodNominated, schema.FactPodScheduled)
	if !r.isShort(window) {
		query += inSmallBlocks
	}
	facts, err := r.SelectFacts(ctx, query, window.Args(where.args...)...)
	if err != nil {
		return nil, fmt.Errorf("read facts: %w", err)
	}
	return facts, nil
}

// LatestSettings reads the last fact of each kind, object and key, such as each
// of the autoscaler's flags.
func (r *Reader) LatestSettings(ctx context.Context, window Window, kinds []schema.FactKind) ([]schema.Fact, error) {
	// The subquery spares merging the copies of all the earlier ones.
	query := fmt.Sprintf(`SELECT * EXCEPT cite FROM facts_in(kinds = {kinds:Array(String)}, %[1]s)
		WHERE %[2]s AND time IN (
			SELECT max(time) FROM fact_rows WHERE kind IN {kinds:Array(String)} AND time <= {until:DateTime64(9)} AND %[2]s
			GROUP BY cluster, input, source, kind, namespace, name, key)
		ORDER BY time DESC, kind, namespace, name, key, reason, related_name LIMIT 1 BY kind, namespace, name, key`,
		WindowCall, fmt.Sprintf("source NOT IN ('%s', '%s')", schema.SourceScheduler, schema.SourceControllerManager))
	facts, err := r.SelectFacts(ctx, query, window.Args(clickhouse.Named("kinds", texts(kinds)))...)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	return facts, nil
}

// LatestSpecs reads the last few sightings of each object of some kinds, but for
// writes of their status: enough to know how they were left.
func (r *Reader) LatestSpecs(ctx context.Context, window Window, kinds []string) ([]schema.Object, error) {
	// The subquery spares reading the bodies of all the earlier ones.
	query := fmt.Sprintf(`SELECT * FROM objects_in(kinds = {kinds:Array(String)}, %[1]s) WHERE subresource = '' AND (namespace, name, time) IN (
			SELECT namespace, name, arrayJoin(arraySlice(arrayReverseSort(groupUniqArray(time)), 1, 3))
			FROM object_copies_in(kinds = {kinds:Array(String)}, %[1]s) WHERE subresource = '' GROUP BY kind, namespace, name, change)
		ORDER BY time DESC, kind, namespace, name, change, actor, body LIMIT 3 BY kind, namespace, name, change`, WindowCall)
	objects, err := r.SelectObjects(ctx, query, window.Args(clickhouse.Named("kinds", kinds))...)
	if err != nil {
		return nil, fmt.Errorf("read objects: %w", err)
	}
	return objects, nil
}

// DateLandmarks finds those of the landmarks for which a record states a time. It
// may give others of the same names too.
func (r *Reader) DateLandmarks(ctx context.Context, marks []schema.Landmark) ([]schema.DatedLandmark, error) {
	var kinds, names []string
	for _, mark := range marks {
		kinds, names = append(kinds, string(mark.Kind)), append(names, mark.Name)
	}
	// It passes over facts_in, which first sorts out every age in the store.
	query := fmt.Sprintf(`SELECT kind, if(kind = '%s', node, name) AS subject, min(time) AS first
		FROM fact_rows
		WHERE kind IN {kinds:Array(String)} AND input IN (SELECT id FROM inputs)
		  AND slack <= 1e9 AND toUnixTimestamp64Nano(time) > 0 AND subject IN {names:Array(String)}
		GROUP BY kind, subject ORDER BY kind, subject`, schema.FactNodeRemoval)
	slices.Sort(kinds)
	dated, err := Select[schema.DatedLandmark](ctx, r, query, clickhouse.Named("kinds", slices.Compact(kinds)), clickhouse.Named("names", names))
	if err != nil {
		return nil, fmt.Errorf("compare the inputs' times: %w", err)
	}
	return dated, nil
}
