package analysis

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/membership"
	"backwake/correlate/state"
	"backwake/queries"
	"backwake/schema"
	"backwake/schema/kube"
)

const (
	// membershipLookback is how long before the window a removal is looked for. No
	// timer undoes one, so it can stand for weeks, but not through updatesBack updates.
	membershipLookback = 30 * 24 * time.Hour
	updatesBack        = 20
	// causesBack is how long before a change its cause can lie.
	causesBack = 20 * time.Minute
)

func membershipAnalyzer() analyzer {
	// Nodes and Services wake it too: cloud records with no cluster are tied to theirs.
	return analyzer{
		kind:  schema.LBMembership,
		facts: []schema.FactKind{schema.FactLBChange, schema.FactLBSync, schema.FactLBOwner, schema.FactInstance},
		run:   analyzeMembership,
	}
}

func analyzeMembership(ctx context.Context, reader *queries.Reader, scope scope) (correlate.Findings, error) {
	if !scope.hasFacts(schema.FactLBChange, schema.FactLBSync) {
		changes, err := reader.HasFacts(ctx, queries.Window{Since: scope.Since, Until: scope.Until}, schema.FactLBChange)
		if err != nil || !changes {
			return correlate.Findings{}, err
		}
	}
	furthest, window := scope.Widen(membershipLookback, 0), scope.Window
	if !scope.Since.IsZero() {
		var err error
		if window.Since, err = reader.LBHistoryStart(ctx, furthest, scope.Since, updatesBack); err != nil {
			return correlate.Findings{}, err
		}
		window = window.Widen(causesBack, 0)
	}
	in := membership.NewInput(scope.Since, scope.spill)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return reader.LBOperations(ctx, window, in.AddOperation) })
	group.Go(func() error { return addNodesAndServices(ctx, reader, furthest, window.Since, in) })
	group.Go(func() error { return addMembershipFacts(ctx, reader, furthest, window, in) })
	if err := group.Wait(); err != nil {
		return correlate.Findings{}, err
	}
	return membership.Correlate(in, scope.tell), nil
}

func addNodesAndServices(ctx context.Context, reader *queries.Reader, furthest queries.Window, since time.Time, in *membership.Input) error {
	nodes, services := state.Stream[kube.Node]{Use: in.AddNode}, state.Stream[kube.Service]{Use: in.AddService}
	defer services.Flush()
	defer nodes.Flush()
	return reader.NodesAndServices(ctx, furthest, since, func(sighting schema.Object) {
		if sighting.Ref.Kind == "Node" {
			nodes.Add(sighting)
		} else {
			services.Add(sighting)
		}
	})
}

// addMembershipFacts reads a window's facts, after each node's last ones from before it.
func addMembershipFacts(ctx context.Context, reader *queries.Reader, furthest, window queries.Window, in *membership.Input) (err error) {
	if !window.Since.IsZero() {
		before := queries.Window{Cluster: window.Cluster, Since: furthest.Since, Until: window.Since.Add(-time.Nanosecond)}
		earlier, err := reader.LastOfNodes(ctx, before, queries.LifeFacts())
		if err != nil {
			return err
		}
		for _, fact := range earlier {
			in.AddFact(fact)
		}
	}
	for fact := range reader.StreamFacts(ctx, window, queries.FactFilter{Kinds: membership.FactKinds}, &err) {
		in.AddFact(fact)
	}
	return err
}
