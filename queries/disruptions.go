package queries

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"backwake/schema"
)

// Disruptions are evictions and preemptions in order of time. Three views are made
// of them, and most of the cost is looking up their pods, so a report reads them once.
type Disruptions iter.Seq[Disruption]

// Disruption is an eviction or a preemption.
type Disruption struct {
	schema.Eviction
	Kind schema.FactKind `ch:"kind"`
	// OtherPod is the evicting controller's own pod, or the preemptor.
	OtherPod string `ch:"other_pod"`
}

// Disruptions reads those of a window.
func (r *Reader) Disruptions(ctx context.Context, window Window, use func(Disruption)) error {
	return EachAction(ctx, r, "disruptions", window, use)
}

// Evictions gives the rows of the evictions view.
func (all Disruptions) Evictions(window Window) (evictions []schema.Eviction) {
	for d := range all {
		if d.Kind == schema.FactEviction && window.Holds(d.Time) {
			d.ActorPod = d.OtherPod
			evictions = append(evictions, d.Eviction)
		}
	}
	return evictions
}

// Preemptions gives the rows of the preemptions view.
func (all Disruptions) Preemptions(window Window) (preemptions []schema.Preemption) {
	for d := range all {
		if d.Kind == schema.FactPreemption && window.Holds(d.Time) {
			preemptions = append(preemptions, schema.Preemption{
				Action: d.Action, Namespace: d.Namespace, Pod: d.Pod, Workload: d.Workload, Node: d.Node, Preemptor: d.OtherPod,
			})
		}
	}
	return preemptions
}

// DeletionsReach is how far around its window pod_deletions looks.
const DeletionsReach = time.Hour

// deletionsQuery reads pod_deletions over the disruptions that are sent with it.
func deletionsQuery() string {
	return actionsQuery("pod_deletions", standIn{"disruptions", "SELECT * FROM sent WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}"})
}

// PodDeletions reads the pod_deletions view, given the disruptions within its reach.
func (r *Reader) PodDeletions(ctx context.Context, window Window, known Disruptions) ([]schema.PodDeletion, error) {
	deletions, err := inSlices(ctx, r, deletionsQuery(), window, func(query string, part Window) ([]schema.PodDeletion, error) {
		sent, err := known.table(part.Widen(DeletionsReach, DeletionsReach))
		if err != nil {
			return nil, err
		}
		return Select[schema.PodDeletion](clickhouse.Context(ctx, clickhouse.WithExternalTable(sent)), r, query, part.Args()...)
	})
	if err != nil {
		return nil, fmt.Errorf("read pod_deletions: %w", err)
	}
	return deletions, nil
}

// table gives those of a window as rows to send with a query.
func (all Disruptions) table(window Window) (*ext.Table, error) {
	table, err := ext.NewTable("sent",
		ext.Column("cluster", "String"), ext.Column("time", "DateTime64(9, 'UTC')"), ext.Column("slack", "Int64"), ext.Column("kind", "String"),
		ext.Column("namespace", "String"), ext.Column("pod", "String"), ext.Column("workload", "String"), ext.Column("node", "String"),
		ext.Column("actor", "String"), ext.Column("other_pod", "String"), ext.Column("strategy", "String"),
		ext.Column("cited", "Array(Tuple(origin String, text String))"))
	for d := range all {
		if err != nil || !window.Holds(d.Time) {
			continue
		}
		var cited [][]any
		for _, evidence := range d.Evidence() {
			cited = append(cited, []any{evidence.Origin, evidence.Text})
		}
		err = table.Append(d.Cluster, Storable(d.Time), int64(d.Slack), string(d.Kind),
			d.Namespace, d.Pod, d.Workload, d.Node, d.Actor, d.OtherPod, d.Strategy, cited)
	}
	return table, err
}
