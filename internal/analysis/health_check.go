package analysis

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/healthcheck"
	"backwake/correlate/state"
	"backwake/queries"
	"backwake/schema"
	"backwake/schema/kube"
)

func healthCheckAnalyzer() analyzer {
	return analyzer{
		kind:    schema.HealthCheck,
		facts:   []schema.FactKind{schema.FactHealthCheck, schema.FactIngressError},
		objects: []string{"Ingress", "BackendConfig"},
		run: func(ctx context.Context, reader *queries.Reader, scope scope) (correlate.Findings, error) {
			in, err := loadHealthChecks(ctx, reader, scope.Window)
			return healthcheck.Correlate(in), err
		},
	}
}

// SimulateHealthChecks reports what GKE would make of every Ingress in a store.
func SimulateHealthChecks(ctx context.Context, reader *queries.Reader) (schema.Report, error) {
	inventory, err := reader.Inventory(ctx, queries.Everything)
	if err != nil {
		return schema.Report{}, err
	}
	counts, err := reader.SourceCounts(ctx, queries.Everything)
	if err != nil {
		return schema.Report{}, err
	}
	report := schema.Report{Version: schema.ReportVersion, Coverage: coverage(counts, inventory)}
	scopes := scopes(Options{Window: queries.Everything}, inventory, counts)
	for _, scope := range scopes {
		in, err := loadHealthChecks(ctx, reader, scope.Window)
		if err != nil {
			return schema.Report{}, err
		}
		in.OnGKE = true
		addFindings(&report, healthcheck.Correlate(in), scope.Cluster, len(scopes) > 1)
	}
	sortIncidents(report.Incidents)
	return report, nil
}

var templateKinds = []string{"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController", "Rollout"}

// loadHealthChecks reads the objects as they were at the window's end. A check
// keeps what it was created with, so its edits are read from the beginning.
func loadHealthChecks(ctx context.Context, reader *queries.Reader, window queries.Window) (healthcheck.Input, error) {
	var (
		in      healthcheck.Input
		objects []schema.Object
		history = queries.Window{Cluster: window.Cluster, Until: window.Until}
	)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { in.Edits, err = reader.HealthCheckEdits(groupCtx, history); return err })
	group.Go(func() (err error) {
		in.Errors, err = reader.Facts(groupCtx, window, queries.FactFilter{Kinds: []schema.FactKind{schema.FactIngressError}})
		return err
	})
	group.Go(func() (err error) {
		objects, err = reader.Objects(groupCtx, history, queries.ObjectFilter{Kinds: []string{"Ingress", "Service", "BackendConfig"}})
		return err
	})
	if err := group.Wait(); err != nil {
		return in, err
	}
	in.Ingresses = standing[kube.Ingress](&in, objects, "Ingress")
	in.Services = standing[kube.Service](&in, objects, "Service")
	in.Configs = standing[kube.BackendConfig](&in, objects, "BackendConfig")
	if len(in.Services) == 0 {
		return in, nil
	}

	namespaces := []string{""}
	for _, service := range in.Services {
		namespaces = append(namespaces, service.Ref.Namespace)
	}
	objects, err := reader.StandingObjects(ctx, history, append(templateKinds, "Pod"), slices.Compact(namespaces))
	in.Pods, in.Workloads = standing[kube.Pod](&in, objects, "Pod"), standing[kube.Workload](&in, objects, templateKinds...)
	return in, err
}

// standing gives the last state of the objects of some kinds that still exist. A
// manifest without a namespace is in the default one. One with a mistyped field goes
// into the input's own list.
func standing[T any](in *healthcheck.Input, objects []schema.Object, kinds ...string) []healthcheck.Cited[T] {
	// kubectl's text leaves out ports and probes, which would pass for having none.
	objects = slices.DeleteFunc(objectsOfKinds(objects, kinds...), schema.Object.Partial)
	for i := range objects {
		objects[i].Ref.Namespace = cmp.Or(objects[i].Ref.Namespace, "default")
	}
	var cited []healthcheck.Cited[T]
	for _, life := range state.Build[T](objects) {
		switch last := life.Last(); {
		case !last.Whole || last.Deleted:
		case last.Mistyped != "":
			in.Mistyped = append(in.Mistyped, healthcheck.Cited[string]{Ref: life.Ref, Object: last.Mistyped, Evidence: last.Evidence()})
		default:
			cited = append(cited, healthcheck.Cited[T]{Ref: life.Ref, Object: last.Object, Evidence: last.Evidence()})
		}
	}
	return cited
}

func objectsOfKinds(objects []schema.Object, kinds ...string) []schema.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object schema.Object) bool { return !slices.Contains(kinds, object.Ref.Kind) })
}
