package analysis

import (
	"context"
	"slices"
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
	in := membership.Input{Since: scope.Since}
	furthest, window := scope.Widen(membershipLookback, 0), scope.Window
	if !scope.Since.IsZero() {
		var err error
		if window.Since, err = reader.LBHistoryStart(ctx, furthest, scope.Since, updatesBack); err != nil {
			return correlate.Findings{}, err
		}
		window = window.Widen(causesBack, 0)
	}
	var earlier []schema.Fact
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { in.Operations, err = reader.LBOperations(ctx, window); return err })
	group.Go(func() error {
		return reader.NodesAndServices(ctx, furthest, window.Since, func(sightings []schema.Object) {
			if sightings[0].Ref.Kind == "Node" {
				in.Nodes = append(in.Nodes, state.Build[kube.Node](sightings)...)
			} else {
				in.Services = append(in.Services, state.Build[kube.Service](sightings)...)
			}
		})
	})
	if !window.Since.IsZero() {
		before := queries.Window{Cluster: scope.Cluster, Since: furthest.Since, Until: window.Since.Add(-time.Nanosecond)}
		group.Go(func() (err error) { earlier, err = reader.LastOfNodes(ctx, before, queries.LifeFacts()); return err })
	}
	group.Go(func() (err error) {
		in.Facts = membership.News(reader.StreamFacts(ctx, window, queries.FactFilter{Kinds: membership.FactKinds}, &err))
		return err
	})
	if err := group.Wait(); err != nil {
		return correlate.Findings{}, err
	}
	in.Facts = slices.Insert(in.Facts, 0, earlier...)
	return membership.Correlate(in), nil
}
