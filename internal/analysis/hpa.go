package analysis

import (
	"context"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/correlate/manager"
	"backwake/correlate/state"
	"backwake/queries"
	"backwake/schema"
	"backwake/schema/kube"
)

func hpaAnalyzer() analyzer {
	return analyzer{
		kind:    schema.HPAScaling,
		facts:   []schema.FactKind{schema.FactHPARescale, schema.FactHPAFailure},
		objects: append(hpa.WatchedKinds(), hpa.Kind),
		run:     runHPAs,
	}
}

func runHPAs(ctx context.Context, reader *queries.Reader, scope scope) (found correlate.Findings, err error) {
	if scope.hasHPAs() {
		in, earlier := hpa.NewInput(scope.Since, scope.spill), scope
		earlier.Window = scope.Widen(hpa.Lookback, 0)
		if err := eachRescale(ctx, reader, earlier, in.AddRescale); err != nil {
			return found, err
		}
		if err := loadHPAs(ctx, reader, scope.Window, nil, in); err != nil {
			return found, err
		}
		found = hpa.Correlate(in, scope.tell)
	}
	// Only a window with an open start holds undated rows.
	if scope.Since.IsZero() && scope.hasObjects(hpa.WatchedKinds()...) {
		var watches []schema.Watch
		watches, err = reader.Watches(ctx, scope.Window, hpa.WatchedKinds())
		found.Incidents = append(found.Incidents, hpa.Watches(watches)...)
	}
	return found, err
}

func (s scope) hasHPAs() bool {
	return s.hasFacts(schema.FactHPARescale, schema.FactHPAFailure) || s.hasObjects(hpa.Kind)
}

// loadHPAs adds to the rescales the other evidence on the HPAs of some namespaces, or of all.
func loadHPAs(ctx context.Context, reader *queries.Reader, window queries.Window, namespaces []string, in *hpa.Input) error {
	window = window.Widen(hpa.Lookback, 0)
	var settings []schema.Fact
	var agents manager.Agents
	group, ctx := errgroup.WithContext(ctx)
	if names := in.WantedWorkloads(); len(names) > 0 {
		group.Go(func() (err error) {
			in.Workloads, err = reader.Objects(ctx, queries.Window{Cluster: window.Cluster, Until: window.Until}, queries.ObjectFilter{
				Kinds: []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"}, Names: names, Changes: []schema.Change{schema.ChangeSnapshot},
			})
			return err
		})
	}
	group.Go(func() error {
		versions := state.Stream[kube.HPA]{Use: in.AddVersion}
		defer versions.Flush()
		return reader.HPAs(ctx, window, namespaces, func(sighting schema.Object) {
			versions.Add(sighting)
			agents = agents.With(sighting)
		})
	})
	group.Go(func() (err error) {
		for fact := range reader.StreamFacts(ctx, window, queries.FactFilter{Kinds: []schema.FactKind{schema.FactHPAProposal, schema.FactHPAFailure}}, &err) {
			in.AddSync(fact)
		}
		return err
	})
	group.Go(func() error { return reader.RescaleEvents(ctx, window, in.AddEvent) })
	group.Go(func() (err error) {
		settings, err = reader.ManagerFacts(ctx, window.Cluster, manager.Flags())
		return err
	})
	err := group.Wait()
	in.Manager = manager.Read(settings, agents)
	return err
}
