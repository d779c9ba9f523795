package analysis

import (
	"context"
	"slices"
	"time"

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
		var rescales []schema.Rescale
		earlier := scope
		earlier.Window = scope.Widen(hpa.Lookback, 0)
		if err := addRescales(ctx, reader, earlier, &rescales); err != nil {
			return found, err
		}
		in, err := loadHPAs(ctx, reader, scope.Window, nil, rescales)
		if err != nil {
			return found, err
		}
		found = hpa.Correlate(in)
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

// loadHPAs reads the evidence on the HPAs of some namespaces, or of all.
func loadHPAs(ctx context.Context, reader *queries.Reader, window queries.Window, namespaces []string, rescales []schema.Rescale) (hpa.Input, error) {
	in := hpa.Input{Since: window.Since, Rescales: rescales}
	window = window.Widen(hpa.Lookback, 0)
	var settings, events []schema.Fact
	var agents manager.Agents
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		in.Workloads, err = scaledWorkloads(groupCtx, reader, window, rescales)
		return err
	})
	group.Go(func() error {
		return reader.HPAs(groupCtx, window, namespaces, func(sightings []schema.Object) {
			in.HPAs, agents = append(in.HPAs, state.Build[kube.HPA](sightings)...), agents.With(sightings)
		})
	})
	group.Go(func() (err error) {
		facts := reader.StreamFacts(groupCtx, window, queries.FactFilter{Kinds: []schema.FactKind{schema.FactHPAProposal, schema.FactHPAFailure}}, &err)
		for fact := range facts {
			in.Add(fact)
		}
		return err
	})
	group.Go(func() (err error) {
		events, err = reader.RescaleEvents(groupCtx, window)
		return err
	})
	group.Go(func() (err error) {
		settings, err = reader.ManagerFacts(groupCtx, window.Cluster, manager.Flags())
		return err
	})
	if err := group.Wait(); err != nil {
		return in, err
	}
	for _, event := range events {
		in.Add(event)
	}
	in.Manager = manager.Read(settings, agents)
	return in, nil
}

// scaledWorkloads reads the snapshots that may name a writer whom no
// rescale does.
func scaledWorkloads(ctx context.Context, reader *queries.Reader, window queries.Window, rescales []schema.Rescale) ([]schema.Object, error) {
	filter := queries.ObjectFilter{Kinds: []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"}, Changes: []schema.Change{schema.ChangeSnapshot}}
	for _, rescale := range rescales {
		if rescale.Workload != "" && (rescale.Actor == "" || rescale.ByHPA()) {
			filter.Names = append(filter.Names, rescale.Workload)
		}
	}
	if slices.Sort(filter.Names); len(filter.Names) == 0 {
		return nil, nil
	}
	filter.Names, window.Since = slices.Compact(filter.Names), time.Time{}
	return reader.Objects(ctx, window, filter)
}
