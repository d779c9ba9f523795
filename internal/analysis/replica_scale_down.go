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
	"backwake/schema/kube"
)

// scaleDownsPerRead bounds how many pods are in memory at once.
const scaleDownsPerRead = 1000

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
	for _, era := range eras {
		evidence, err := loadScaleDowns(ctx, reader, whole, era)
		if err != nil {
			return found, err
		}
		scaleDowns := slices.DeleteFunc(scaledown.Find(evidence), func(down scaledown.ScaleDown) bool { return !era.Holds(down.Time) })
		incidents, err := explainScaleDowns(ctx, reader, era, scaleDowns, evidence.Deletions)
		if err != nil {
			return found, err
		}
		found.Incidents = append(found.Incidents, incidents...)
		others.Add(queries.Within(era, evidence.Deletions))
	}
	if len(found.Incidents) > 0 {
		found.Checked = []string{correlate.Count(len(found.Incidents), "scale-down") + " of a ReplicaSet or ReplicationController, for who asked and which pods went."}
	}
	found.Checked = append(found.Checked, others.Sentences()...)
	return found, nil
}

// loadScaleDowns reads the evidence around an era. The views with few rows are read once for the whole scope.
func loadScaleDowns(ctx context.Context, reader *queries.Reader, scope scope, era queries.Window) (in scaledown.Evidence, err error) {
	all, near := scope, era.Widen(scaledown.Reach, scaledown.Reach)
	all.Window = scope.Widen(scaledown.Reach, scaledown.Reach)
	group, ctx := errgroup.WithContext(ctx)
	if scope.hasPodEnds() {
		group.Go(func() (err error) { in.Deletions, err = loadDeletions(ctx, reader, scope, near); return err })
	}
	group.Go(func() error {
		return addActions(ctx, reader, all, "set_resizes", &in.Resizes, schema.FactReplicaSetScaled)
	})
	group.Go(func() error { return addRescales(ctx, reader, all, &in.Rescales) })
	if scope.hasFacts(schema.FactExcessPods) {
		group.Go(func() (err error) {
			in.Excesses, err = reader.Facts(ctx, near, queries.FactFilter{Kinds: []schema.FactKind{schema.FactExcessPods}})
			return err
		})
	}
	err = group.Wait()
	in.Resizes, in.Rescales = queries.Within(near, in.Resizes), queries.Within(near, in.Rescales)
	return in, err
}

func addRescales(ctx context.Context, reader *queries.Reader, scope scope, into *[]schema.Rescale) error {
	return addActions(ctx, reader, scope, "rescales", into, schema.FactHPARescale, schema.FactReplicasSet, schema.FactReplicaSetScaled)
}

// explainScaleDowns reads the pods of each batch of scale-downs, and replays them.
func explainScaleDowns(ctx context.Context, reader *queries.Reader, window queries.Window, found []scaledown.ScaleDown, deletions []schema.PodDeletion) ([]schema.Incident, error) {
	if len(found) == 0 {
		return nil, nil
	}
	settings, err := reader.ManagerFacts(ctx, window, manager.Flags())
	if err != nil {
		return nil, err
	}
	var incidents []schema.Incident
	for batch := range slices.Chunk(found, scaleDownsPerRead) {
		var namespaces, prefixes []string
		window.Since, window.Until = batch[0].Time, batch[0].Time
		for _, s := range batch {
			namespaces, prefixes = append(namespaces, s.Set.Namespace), append(prefixes, kube.PodPrefix(kube.WorkloadOf(s.Set).Name))
			if s.Time.Before(window.Since) {
				window.Since = s.Time
			} else if s.Time.After(window.Until) {
				window.Until = s.Time
			}
		}
		pods, err := reader.PodsAlive(ctx, window.Widen(scaledown.Reach, scaledown.Reach), slices.Compact(namespaces), slices.Compact(prefixes))
		if err != nil {
			return nil, err
		}
		incidents = append(incidents, scaledown.Explain(batch, scaledown.Pods{Sightings: pods, Deletions: deletions, Manager: manager.Read(settings, pods)})...)
	}
	return incidents, nil
}
