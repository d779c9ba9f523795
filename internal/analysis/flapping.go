package analysis

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/flapping"
	"backwake/correlate/flapping/origin"
	"backwake/queries"
	"backwake/schema"
	"backwake/schema/kube"
)

func flappingAnalyzer() analyzer {
	return analyzer{
		kind: schema.NodeFlapping,
		facts: []schema.FactKind{
			schema.FactScaleUp, schema.FactNodeRemoval,
			// These show an autoscaler at work, so that its silence is worth reporting.
			schema.FactVersion, schema.FactNodeUnneeded, schema.FactRemovalBlocked, schema.FactPodPending,
		},
		holds: []schema.FactKind{schema.FactScaleUp, schema.FactNodeRemoval},
		run: func(ctx context.Context, reader *queries.Reader, scope scope) (correlate.Findings, error) {
			loader := flappingLoader{reader, scope, scope.aroundCycles()}
			flaps, err := loader.flaps(ctx)
			if err != nil {
				return correlate.Findings{}, err
			}
			evidence, err := loader.evidence(ctx, flaps.Wanted())
			if err != nil {
				return correlate.Findings{}, err
			}
			return flaps.Explain(evidence), nil
		},
	}
}

// aroundCycles reaches the removal before the first scale-up, and the scale-up
// before that. Whoever else reads a view over it shares the flapping analyzer's read.
func (s scope) aroundCycles() queries.Window { return s.Widen(s.beforeCycles(), s.CycleWindow) }

func (s scope) beforeCycles() time.Duration { return 2*s.CycleWindow + origin.Lookback }

type flappingLoader struct {
	reader *queries.Reader
	scope  scope
	window queries.Window
}

// readFacts starts a read, unless it is known to find nothing.
func (l flappingLoader) readFacts(ctx context.Context, group *errgroup.Group, into *[]schema.Fact, filter queries.FactFilter) {
	if l.scope.mayHold(filter.Kinds...) {
		group.Go(func() (err error) { *into, err = l.reader.FirstFacts(ctx, l.window, filter); return err })
	}
}

func (l flappingLoader) flaps(ctx context.Context) (flapping.Flaps, error) {
	history := flapping.History{Selected: schema.Span{From: l.scope.Since, To: l.scope.Until}, CycleWindow: l.scope.CycleWindow}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { history.ScaleUps, err = l.reader.ScaleUps(groupCtx, l.window); return err })
	removals := l.reader.NodeRemovals
	if !l.scope.mayHold(queries.LifeFacts()...) {
		removals = l.reader.NodeRemovalsWithoutLives
	}
	group.Go(func() (err error) { history.Removals, err = removals(groupCtx, l.window); return err })
	if err := group.Wait(); err != nil {
		return flapping.Flaps{}, err
	}
	var err error
	if l.scope.mayHold(flapping.NodeFacts()...) {
		history.Facts = l.reader.StreamFacts(ctx, l.window, queries.FactFilter{Kinds: flapping.NodeFacts()}, &err)
	}
	flaps := flapping.Find(history)
	return flaps, err
}

func (l flappingLoader) evidence(ctx context.Context, wanted flapping.Wanted) (flapping.Evidence, error) {
	evidence := flapping.Evidence{Placeholders: l.scope.Placeholders, Sources: map[schema.Source]schema.Span{}}
	for _, source := range l.scope.Sources {
		evidence.Sources[source.Source] = schema.Span{From: source.From, To: source.To}
	}
	if len(wanted.Around) == 0 {
		return evidence, nil
	}
	l.window.Since = correlate.Later(l.window.Since, wanted.Since)
	var settings, stirrings, bindings, pods []schema.Fact
	group, groupCtx := errgroup.WithContext(ctx)
	l.readActions(groupCtx, group, &evidence)
	l.readSettings(groupCtx, group, &settings, &evidence.Objects)
	l.readFacts(groupCtx, group, &stirrings, queries.FactFilter{Kinds: origin.WorkloadFacts(), Around: wanted.Around})
	if len(wanted.Nodes) > 0 {
		l.readFacts(groupCtx, group, &bindings, queries.FactFilter{Kinds: []schema.FactKind{schema.FactPodScheduled}, Nodes: wanted.Nodes})
	}
	if err := group.Wait(); err != nil {
		return evidence, err
	}

	// Only now is it known whose pods matter, which in a large cluster is few.
	if owners := ownerPrefixes(wanted.Pods, evidence.Preemptions, slices.Concat(stirrings, bindings)); len(owners) > 0 {
		group, groupCtx = errgroup.WithContext(ctx)
		l.readFacts(groupCtx, group, &pods, queries.FactFilter{Kinds: origin.PodFacts(), NamePrefixes: owners, Around: wanted.Around})
		if err := group.Wait(); err != nil {
			return evidence, err
		}
	}
	evidence.Facts = slices.Concat(settings, stirrings, pods, bindings)
	slices.SortStableFunc(evidence.Facts, func(a, b schema.Fact) int { return a.Time.Compare(b.Time) })
	return evidence, nil
}

func (l flappingLoader) readActions(ctx context.Context, group *errgroup.Group, into *flapping.Evidence) {
	if l.scope.mayHold(schema.FactDeschedulerRun) {
		group.Go(func() (err error) { into.Runs, err = l.reader.DeschedulerRuns(ctx, l.window); return err })
	}
	group.Go(func() error {
		disruptions, err := l.scope.disruptions.within(ctx, l.reader, l.window)
		into.Evictions, into.Preemptions = disruptions.Evictions(l.window), disruptions.Preemptions(l.window)
		return err
	})
}

// readSettings reads what holds until it is changed, and so may be of any age.
func (l flappingLoader) readSettings(ctx context.Context, group *errgroup.Group, facts *[]schema.Fact, objects *[]schema.Object) {
	ever := queries.Window{Cluster: l.window.Cluster}
	if kinds := []schema.FactKind{schema.FactFlag, schema.FactHPATarget}; l.scope.mayHold(kinds...) {
		group.Go(func() (err error) { *facts, err = l.reader.LatestSettings(ctx, ever, kinds); return err })
	}
	if !l.scope.IsOpen() || l.scope.hasObjects(flapping.ObjectKinds()...) {
		group.Go(func() (err error) {
			*objects, err = l.reader.LatestSpecs(ctx, ever, flapping.ObjectKinds())
			return err
		})
	}
}

// ownerPrefixes gives the starts of the names of every pod that a story can pass through.
func ownerPrefixes(pods []schema.Ref, preemptions []schema.Preemption, facts []schema.Fact) []string {
	for _, preemption := range preemptions {
		pods = append(pods, schema.ParseRef("Pod", preemption.Preemptor))
	}
	for _, fact := range facts {
		if fact.Object.Kind == "Pod" {
			pods = append(pods, fact.Object)
		}
	}
	var prefixes []string
	for _, pod := range pods {
		if pod.Name != "" {
			prefixes = append(prefixes, kube.WorkloadOf(origin.Stem(pod)).Name)
		}
	}
	return correlate.Distinct(prefixes)
}
