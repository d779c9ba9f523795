package queries

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// LBOperations reads the operations on load balancers' members, in order of time.
func (r *Reader) LBOperations(ctx context.Context, window Window, use func(schema.LBOperation)) error {
	return EachAction(ctx, r, "lb_operations", window, use)
}

// HealthCheckEdits reads the writes to cloud health checks, in order of time.
func (r *Reader) HealthCheckEdits(ctx context.Context, window Window) ([]schema.HealthCheckEdit, error) {
	return Actions[schema.HealthCheckEdit](ctx, r, "health_check_edits", window)
}

// LBHistoryStart gives the time, from the window's start on, at which to take up the history
// of the load balancers that change after since. That of each reaches back over so many
// updates of all its members, which leave no earlier change standing, or else to its first.
func (r *Reader) LBHistoryStart(ctx context.Context, window Window, since time.Time, updates int) (time.Time, error) {
	type row struct {
		Start time.Time `ch:"start"`
	}
	// Cloud records may belong to any cluster. The records of one update share a minute. The cloud
	// and a controller name a load balancer differently, so its first record may be any of the other's.
	window.Cluster = AllClusters
	rows, err := Select[row](ctx, r, `WITH {from:DateTime64(9)} AS changing
		SELECT least(changing, ifNull(minOrNullIf(reach, changes), changing), ifNull(minOrNullIf(first, if(in_cloud, log_is_short, cloud_is_short)), changing)) AS start
		FROM (
			SELECT format = 'cloud' AS in_cloud, min(time) AS first, max(time) >= changing AS changes,
			       arrayReverseSort(groupUniqArrayIf(toStartOfMinute(time), reason = 'set' AND outcome = 'succeeded' AND time < changing)) AS minutes,
			       length(minutes) < {updates:UInt32} AS is_short, if(is_short, first, toDateTime64(minutes[{updates:UInt32}], 9, 'UTC')) AS reach,
			       max(changes AND is_short AND in_cloud) OVER () AS cloud_is_short, max(changes AND is_short AND NOT in_cloud) OVER () AS log_is_short
			FROM fact_copies_in(kinds = ['lb-change'], `+WindowCall+`)
			GROUP BY cluster, in_cloud, group_name, namespace, name)`,
		window.Args(clickhouse.Named("from", timeText(since)), clickhouse.Named("updates", updates))...)
	if err != nil {
		return since, fmt.Errorf("look back over load balancers' updates: %w", err)
	}
	return rows[0].Start, nil
}

// LastOfNodes gives the last fact of each kind about each node, with the last group that any names. They cite no record.
func (r *Reader) LastOfNodes(ctx context.Context, window Window, kinds []schema.FactKind) ([]schema.Fact, error) {
	facts, err := r.SelectFacts(ctx, `SELECT kind, node, max(seen.time) AS time, argMaxIf(seen.group_name, seen.time, seen.group_name != '') AS group_name
		FROM fact_copies_in(kinds = {kinds:Array(String)}, `+WindowCall+`) AS seen WHERE node != '' GROUP BY kind, node ORDER BY time, kind, node`,
		window.Args(clickhouse.Named("kinds", texts(kinds)))...)
	if err != nil {
		return nil, fmt.Errorf("read the last facts of nodes: %w", err)
	}
	return facts, nil
}

// NodesAndServices reads the window's writes to the Nodes and Services that were there at
// since or later, without the many to their status; and all snapshots, whose times say little.
// They come in order of kind, name and time.
func (r *Reader) NodesAndServices(ctx context.Context, window Window, since time.Time, use func(schema.Object)) error {
	// The subquery finds which times hold any, which spares reading the rest.
	const query = `WITH (
			SELECT (groupArrayIf(name, stands), minIf(made, stands), minIf(first_listed, listed), max(last_listed)) FROM (
				WITH change = 'snapshot' AS is_snapshot, NOT is_snapshot AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)} AS written,
				     {from:DateTime64(9)} AS start
				SELECT name, max(is_snapshot) AS listed, minIf(time, is_snapshot) AS first_listed, maxIf(time, is_snapshot) AS last_listed,
				       maxIf(time, written AND change = 'delete') < maxIf(time, written) OR max(written AND time >= start) AS stands,
				       if(max(written AND time <= start), maxIf(time, written AND change = 'create' AND time <= start), start) AS made
				FROM object_copies_in(kinds = ['Node', 'Service'], cluster = {cluster:String}, since = '1970-01-01', until = '2262-01-01')
				WHERE subresource = '' GROUP BY kind, namespace, name)
		) AS held
		SELECT * FROM objects_in(kinds = ['Node', 'Service'], cluster = {cluster:String}, since = '1970-01-01', until = '2262-01-01')
		WHERE subresource = '' AND (change = 'snapshot' AND time BETWEEN held.3 AND held.4
		   OR time BETWEEN greatest(held.2, {since:DateTime64(9)}) AND {until:DateTime64(9)} AND name IN (SELECT arrayJoin(held.1)))`
	if err := r.byName(ctx, use, query, window.Args(clickhouse.Named("from", timeText(since)))...); err != nil {
		return fmt.Errorf("read Nodes and Services: %w", err)
	}
	return nil
}

// StandingObjects reads the sightings, but for writes to subresources, of the
// objects in some namespaces whose last sighting is not of their deletion.
func (r *Reader) StandingObjects(ctx context.Context, window Window, kinds, namespaces []string) ([]schema.Object, error) {
	query := "SELECT * FROM objects_in(kinds = {kinds:Array(String)}, " + WindowCall + `)
		WHERE namespace IN {namespaces:Array(String)} AND subresource = ''
		QUALIFY argMax(change, time) OVER (PARTITION BY kind, namespace, name) != 'delete'`
	objects, err := r.SelectObjects(ctx, query, window.Args(clickhouse.Named("kinds", kinds), clickhouse.Named("namespaces", namespaces))...)
	if err != nil {
		return nil, fmt.Errorf("read standing objects: %w", err)
	}
	return objects, nil
}
