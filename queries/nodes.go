package queries

import (
	"context"
	"fmt"
	"time"

	"backwake/schema"
)

// LongestScaleUp is how long after a scale-up a result can still be its own.
const LongestScaleUp = time.Hour

// ScaleUps reads the scale_ups view.
func (r *Reader) ScaleUps(ctx context.Context, window Window) ([]schema.ScaleUp, error) {
	return Actions[schema.ScaleUp](ctx, r, "scale_ups", window)
}

// NodeRemovals reads the node_removals view.
func (r *Reader) NodeRemovals(ctx context.Context, window Window) ([]schema.NodeRemoval, error) {
	return Actions[schema.NodeRemoval](ctx, r, "node_removals", window)
}

// LifeFacts are the kinds of fact that tell of a node's life.
func LifeFacts() []schema.FactKind {
	return []schema.FactKind{schema.FactNodeAdded, schema.FactNodeGone, schema.FactInstance}
}

// NodeRemovalsWithoutLives is NodeRemovals for a store that holds no LifeFacts, as one
// of an autoscaler's log alone does. It takes a fifth less time to plan.
func (r *Reader) NodeRemovalsWithoutLives(ctx context.Context, window Window) ([]schema.NodeRemoval, error) {
	noLives := standIn{"node_lives", "SELECT '' AS cluster, '' AS node, toDateTime64(0, 9, 'UTC') AS after, '' AS label, '' AS adder"}
	return Actions[schema.NodeRemoval](ctx, r, "node_removals", window, noLives)
}

// RemovalBlockers reads the removal_blockers view: every span that reaches into the window.
func (r *Reader) RemovalBlockers(ctx context.Context, window Window) ([]schema.RemovalBlocker, error) {
	// A span would show in every slice that it reaches into.
	blockers, err := Select[schema.RemovalBlocker](ctx, r, actionsQuery("removal_blockers"), window.Args()...)
	if err != nil {
		return nil, fmt.Errorf("read removal_blockers: %w", err)
	}
	return blockers, nil
}

// DeschedulerRuns reads the descheduler_runs view.
func (r *Reader) DeschedulerRuns(ctx context.Context, window Window) ([]schema.DeschedulerRun, error) {
	return Actions[schema.DeschedulerRun](ctx, r, "descheduler_runs", window)
}
