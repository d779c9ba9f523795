package analysis

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/correlate/scaledown"
	"backwake/correlate/story"
	"backwake/queries"
	"backwake/schema"
	"backwake/schema/kube"
)

// Why tells one object's story, followed by the incidents that it touches.
func Why(ctx context.Context, reader *queries.Reader, window queries.Window, subject schema.Ref) (schema.Report, error) {
	reader, err := reader.Snapshot(ctx)
	if err != nil {
		return schema.Report{}, err
	}
	place, err := locate(ctx, reader, window, subject)
	if err != nil {
		return schema.Report{}, err
	}
	in, held, err := loadLife(ctx, reader, place)
	if err != nil {
		return schema.Report{}, err
	}
	// A first telling shows which of the other correlators have a part.
	behind, err := incidentsBehind(ctx, reader, held, in, story.Tell(in))
	if err != nil {
		return schema.Report{}, err
	}
	in.Incidents = append(in.Incidents, behind...)
	told := story.Tell(in)
	told.Incident.Notes = append(told.Incident.Notes, place.notes...)
	report := schema.Report{Version: schema.ReportVersion, Coverage: coverage(held.Sources, held.inventory)}
	addFindings(&report, correlate.Findings{Incidents: append([]schema.Incident{told.Incident}, told.Touched...)}, place.window.Cluster, false)
	sortIncidents(report.Incidents[1:])
	return report, nil
}

// holdings is what a window holds.
type holdings struct {
	scope
	inventory queries.Inventory
}

// takeStock finds the kinds in one cluster's window. It leaves the sources uncounted.
func takeStock(ctx context.Context, reader *queries.Reader, window queries.Window) (held holdings, err error) {
	held.scope = scope{Window: window, Settings: Settings{CycleWindow: DefaultCycleWindow}, present: map[string]bool{}}
	held.inventory, err = reader.Inventory(ctx, window)
	for _, kind := range held.inventory.Kinds {
		held.present[kind.Kind] = true
	}
	held.scope = held.sharingDisruptions()
	return held, err
}

// loadLife reads an object's recent turns and its birth, and the incidents that are likely to bear on it.
func loadLife(ctx context.Context, reader *queries.Reader, place located) (story.Input, holdings, error) {
	birth, recent := story.Input{Subject: place.Ref}, story.Input{Subject: place.Ref}
	held, err := takeStock(ctx, reader, place.window)
	if err != nil {
		return recent, held, err
	}
	counted := held.scope
	var flaps []schema.Incident
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		recent.Incidents, err = analyzeOnly(ctx, reader, held.scope, kindsOf[place.Kind])
		return err
	})
	group.Go(func() error { return loadStory(ctx, reader, held.scope, held.reachesWorkloads(place.Kind), &recent) })
	group.Go(func() (err error) {
		counted.Sources, err = reader.SourceCounts(ctx, place.window)
		if err == nil && place.Kind != story.KindService && counted.hasFacts(schema.FactScaleUp, schema.FactGroupResized, schema.FactNodeRemoval) {
			flaps, err = analyzeOnly(ctx, reader, counted, []schema.IncidentKind{schema.NodeFlapping})
		}
		return err
	})
	if place.birth != nil && (place.Kind == story.KindPod || place.Kind == story.KindNode) {
		group.Go(func() error {
			then, err := takeStock(ctx, reader, *place.birth)
			if err != nil {
				return err
			}
			// Of a node's first minutes, only what brought it is wanted.
			return loadStory(ctx, reader, then.scope, place.Kind == story.KindPod || then.hasFacts(schema.FactScaleUp), &birth)
		})
	}
	err = group.Wait()
	held.Sources, held.Earlier, recent.Incidents = counted.Sources, flaps, append(recent.Incidents, flaps...)
	return birth.Then(recent), held, err
}

// kindsOf has the incidents that are part of every story of a kind of object.
var kindsOf = map[string][]schema.IncidentKind{
	story.KindService: {schema.LBMembership, schema.HealthCheck},
	story.KindNode:    {schema.LBMembership},
}

// loadStory fills the input with a scope's actions. It reads no view whose facts the scope lacks.
func loadStory(ctx context.Context, reader *queries.Reader, held scope, withWorkloads bool, in *story.Input) error {
	window := held.Window
	var evidence scaledown.Evidence
	group, ctx := errgroup.WithContext(ctx)
	if withWorkloads {
		group.Go(func() (err error) { evidence, err = loadScaleDowns(ctx, reader, held, window); return err })
	}
	group.Go(func() error { return addFacts(ctx, reader, window, in) })
	cycles := held
	cycles.Window = cycles.aroundCycles()
	var scaleUps []schema.ScaleUp
	var removals []schema.NodeRemoval
	group.Go(func() error { return addActions(ctx, reader, cycles, "scale_ups", &scaleUps, schema.FactScaleUp) })
	group.Go(func() error {
		return addActions(ctx, reader, cycles, "node_removals", &removals, schema.FactNodeRemoval)
	})
	if subject := in.Subject; subject.Kind != story.KindNode {
		group.Go(func() (err error) {
			in.Objects, err = reader.Objects(ctx, window, queries.ObjectFilter{Kinds: []string{subject.Kind}, Namespaces: []string{subject.Namespace}, Names: []string{subject.Name}})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	in.ScaleUps, in.Removals = queries.Within(window, scaleUps), queries.Within(window, removals)
	in.Rescales, in.Resizes, in.Deletions, in.ScaleDowns = evidence.Rescales, evidence.Resizes, evidence.Deletions, scaledown.Find(evidence)
	return nil
}

// reachesWorkloads reports whether the story of a kind of object can come to a workload's size.
func (s scope) reachesWorkloads(kind string) bool {
	switch kind {
	case story.KindService:
		return s.hasFacts(schema.FactNodeRemoval)
	case story.KindNode:
		return s.hasPodEnds() || s.hasFacts(schema.FactScaleUp)
	}
	return true
}

// addActions reads a view, if the scope has any of the facts that it is made of.
func addActions[T any, Row queries.ActionRow[T]](ctx context.Context, reader *queries.Reader, scope scope, view string, into *[]T, kinds ...schema.FactKind) error {
	if !scope.hasFacts(kinds...) {
		return nil
	}
	actions, err := queries.Actions[T, Row](ctx, reader, view, scope.Window)
	*into = append(*into, actions...)
	return err
}

func addFacts(ctx context.Context, reader *queries.Reader, window queries.Window, in *story.Input) (err error) {
	prefix := in.Subject.Name
	if owner, ok := kube.OwnerOfPod(in.Subject); ok && in.Subject.Kind == story.KindPod {
		prefix = owner.Name
	}
	in.Facts, err = reader.StoryFacts(ctx, window, story.FactKinds(), prefix)
	return err
}

// incidentsBehind runs the correlators that can explain a story's turns.
func incidentsBehind(ctx context.Context, reader *queries.Reader, held holdings, in story.Input, told story.Story) ([]schema.Incident, error) {
	var scaling, others []schema.Incident
	group, ctx := errgroup.WithContext(ctx)
	slices.SortStableFunc(told.ScaleDowns, scaledown.Compare)
	// Those at its birth are read apart, without all the pods that came between.
	ends := correlate.GroupBy(told.ScaleDowns, func(s scaledown.ScaleDown) bool { return s.Time.Add(scaledown.Reach).Before(held.Since) })
	replays := make([][]schema.Incident, len(ends))
	for i, scaleDowns := range ends {
		group.Go(func() (err error) {
			replays[i], err = explainScaleDowns(ctx, reader, held.Cluster, scaleDowns, in.Deletions)
			return err
		})
	}
	if held.hasHPAs() && (told.Has(schema.LaneReplicas) || !slices.Contains([]string{story.KindPod, story.KindNode, story.KindService}, in.Subject.Kind)) {
		group.Go(func() error {
			var namespaces []string
			if in.Subject.Namespace != "" && in.Subject.Kind != story.KindService {
				namespaces = []string{in.Subject.Namespace}
			}
			evidence := hpa.NewInput(held.Since, held.spill)
			for _, rescale := range in.Rescales {
				evidence.AddRescale(rescale)
			}
			err := loadHPAs(ctx, reader, held.Window, namespaces, evidence)
			hpa.Correlate(evidence, appendTo(&scaling))
			return err
		})
	}
	group.Go(func() (err error) {
		others, err = analyzeOnly(ctx, reader, held.scope, kindsBehind(in.Subject, told))
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(scaling, slices.Concat(replays...), others), nil
}

// analyzeOnly runs the analyzers of some kinds in turn. Unlike in a report, one
// that runs last sees only these others' incidents, and the scope's earlier ones.
func analyzeOnly(ctx context.Context, reader *queries.Reader, scope scope, kinds []schema.IncidentKind) ([]schema.Incident, error) {
	known := len(scope.Earlier)
	scope.tell = appendTo(&scope.Earlier)
	for _, analyzer := range analyzers() {
		if slices.Contains(kinds, analyzer.kind) && (scope.hasFacts(analyzer.facts...) || scope.hasObjects(analyzer.objects...)) {
			found, err := analyzer.run(ctx, reader, scope)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", analyzer.kind, err)
			}
			scope.Earlier = append(scope.Earlier, found.Incidents...)
		}
	}
	return scope.Earlier[known:], nil
}

// kindsBehind lists the further incidents about nodes that a story can be part of.
func kindsBehind(subject schema.Ref, told story.Story) []schema.IncidentKind {
	isNode, isPod := subject.Kind == story.KindNode, subject.Kind == story.KindPod
	var kinds []schema.IncidentKind
	for kind, possible := range map[schema.IncidentKind]bool{
		schema.ScaleUpFailed:    told.WaitedInVain,
		schema.LBMembership:     told.Has(schema.LaneRemovals) && !isNode,
		schema.ScaleDownBlocked: (isNode || isPod) && !told.Has(schema.LaneRemovals),
		schema.EvictionLoop:     !isNode && !isPod && told.Has(schema.LaneEvictions),
	} {
		if possible && subject.Kind != story.KindService {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
