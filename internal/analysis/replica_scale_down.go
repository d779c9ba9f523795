package analysis

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/correlate/scaledown"
	"backwake/correlate/story"
	"backwake/queries"
	"backwake/schema"
)

func replicaScaleDownAnalyzer() analyzer {
	return analyzer{
		kind:  schema.ReplicaScaleDown,
		facts: []schema.FactKind{schema.FactReplicaSetScaled, schema.FactExcessPods, schema.FactPodDeleted, schema.FactReplicasSet},
		run:   runScaleDowns,
	}
}

func runScaleDowns(ctx context.Context, reader *queries.Reader, whole scope) (found correlate.Findings, err error) {
	eras, err := reader.Eras(ctx, whole.Window)
	if err != nil {
		return found, err
	}
	var others story.Others
	count := 0
	for _, era := range eras {
		evidence, err := loadScaleDowns(ctx, reader, whole, era)
		if err != nil {
			return found, err
		}
		scaleDowns := slices.DeleteFunc(scaledown.Find(evidence), func(down scaledown.ScaleDown) bool { return !era.Holds(down.Time) })
		incidents, err := explainScaleDowns(ctx, reader, era.Cluster, scaleDowns, evidence.Deletions)
		if err != nil {
			return found, err
		}
		for _, incident := range incidents {
			whole.tell(incident)
		}
		count += len(incidents)
		others.Add(queries.Within(era, evidence.Deletions))
	}
	if count > 0 {
		found.Checked = []string{correlate.Count(count, "scale-down") + " of a ReplicaSet or ReplicationController, for who asked and which pods went."}
	}
	found.Checked = append(found.Checked, others.Sentences()...)
	return found, nil
}

// loadScaleDowns reads the evidence around an era.
func loadScaleDowns(ctx context.Context, reader *queries.Reader, scope scope, era queries.Window) (in scaledown.Evidence, err error) {
	near := scope
	near.Window = era.Widen(scaledown.Reach, scaledown.Reach)
	group, ctx := errgroup.WithContext(ctx)
	if scope.hasPodEnds() {
		group.Go(func() (err error) { in.Deletions, err = loadDeletions(ctx, reader, scope, near.Window); return err })
	}
	if scope.hasFacts(schema.FactReplicaSetScaled) {
		group.Go(func() error {
			return queries.EachAction(ctx, reader, "set_resizes", near.Window, appendTo(&in.Resizes))
		})
	}
	group.Go(func() error { return eachRescale(ctx, reader, near, appendTo(&in.Rescales)) })
	if scope.hasFacts(schema.FactExcessPods) {
		group.Go(func() (err error) {
			in.Excesses, err = reader.Facts(ctx, near.Window, queries.FactFilter{Kinds: []schema.FactKind{schema.FactExcessPods}})
			return err
		})
	}
	err = group.Wait()
	return in, err
}

func eachRescale(ctx context.Context, reader *queries.Reader, scope scope, use func(schema.Rescale)) error {
	if !scope.hasFacts(schema.FactHPARescale, schema.FactReplicasSet, schema.FactReplicaSetScaled) {
		return nil
	}
	return queries.EachAction(ctx, reader, "rescales", scope.Window, use)
}

func appendTo[T any](list *[]T) func(T) {
	return func(item T) { *list = append(*list, item) }
}

// explainScaleDowns reads the pods that were alive around some scale-downs, and replays them.
func explainScaleDowns(ctx context.Context, reader *queries.Reader, cluster string, found []scaledown.ScaleDown, deletions []schema.PodDeletion) ([]schema.Incident, error) {
	if len(found) == 0 {
		return nil, nil
	}
	var sets []schema.Ref
	window := queries.Window{Cluster: cluster, Since: found[0].Time, Until: found[0].Time}
	for _, s := range found {
		sets = append(sets, s.Set)
		window.Since, window.Until = correlate.Earlier(window.Since, s.Time), correlate.Later(window.Until, s.Time)
	}
	var pods scaledown.Pods
	var agents manager.Agents
	var settings []schema.Fact
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { settings, err = reader.ManagerFacts(ctx, cluster, manager.Flags()); return err })
	group.Go(func() error {
		return reader.PodsAlive(ctx, window.Widen(scaledown.Reach, scaledown.Reach), correlate.Distinct(sets), func(sightings []schema.Object) {
			pods.Add(sightings)
			agents = agents.With(sightings...)
		})
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return scaledown.Explain(found, &pods, deletions, manager.Read(settings, agents)), nil
}
