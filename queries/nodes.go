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

// disruption is an eviction or a preemption. One read gives both, since most of
// its cost is looking up the pods.
type disruption struct {
	schema.Eviction
	Kind     schema.FactKind `ch:"kind"`
	OtherPod string          `ch:"other_pod"`
}

// Evictions reads the evictions view.
func (r *Reader) Evictions(ctx context.Context, window Window) (evictions []schema.Eviction, err error) {
	all, err := Actions[disruption](ctx, r, "disruptions", window)
	for _, d := range all {
		if d.Kind == schema.FactEviction {
			d.ActorPod = d.OtherPod
			evictions = append(evictions, d.Eviction)
		}
	}
	return evictions, err
}

// Preemptions reads the preemptions view.
func (r *Reader) Preemptions(ctx context.Context, window Window) (preemptions []schema.Preemption, err error) {
	all, err := Actions[disruption](ctx, r, "disruptions", window)
	for _, d := range all {
		if d.Kind == schema.FactPreemption {
			preemptions = append(preemptions, schema.Preemption{
				Action: d.Action, Namespace: d.Namespace, Pod: d.Pod, Workload: d.Workload, Node: d.Node, Preemptor: d.OtherPod,
			})
		}
	}
	return preemptions, err
}
