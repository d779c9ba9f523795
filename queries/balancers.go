package queries

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// LBOperations reads the operations on load balancers' members, in order of time.
func (r *Reader) LBOperations(ctx context.Context, window Window) ([]schema.LBOperation, error) {
	return Actions[schema.LBOperation](ctx, r, "lb_operations", window)
}

// HealthCheckEdits reads the writes to cloud health checks, in order of time.
func (r *Reader) HealthCheckEdits(ctx context.Context, window Window) ([]schema.HealthCheckEdit, error) {
	return Actions[schema.HealthCheckEdit](ctx, r, "health_check_edits", window)
}

// NodesAndServices reads the window's writes to Nodes and Services, without the
// many to their status, and their snapshots, whose times say little.
func (r *Reader) NodesAndServices(ctx context.Context, window Window) ([]schema.Object, error) {
	const query = `SELECT * FROM objects_in(kinds = ['Node', 'Service'], cluster = {cluster:String}, since = '1970-01-01', until = '2262-01-01')
		WHERE subresource = '' AND (change = 'snapshot' OR time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)})`
	objects, err := r.SelectObjects(ctx, query, window.Args()...)
	if err != nil {
		return nil, fmt.Errorf("read Nodes and Services: %w", err)
	}
	return objects, nil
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
