package queries

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
	"backwake/schema/kube"
)

// coarseClocks allows for a pod's own times, which are whole seconds by another clock than its set's record.
const coarseClocks = time.Minute

// PodsAlive reads the whole history of the pods that can have been alive in the
// window, however long ago they last changed. They are those of some ReplicaSets or
// ReplicationControllers and of their siblings, and are given out as by ObjectsByName.
func (r *Reader) PodsAlive(ctx context.Context, window Window, sets []schema.Ref, use func([]schema.Object)) error {
	var namespaces, workloads, prefixes []string
	for _, set := range sets {
		workload := kube.WorkloadOf(set).Name
		namespaces, workloads, prefixes = append(namespaces, set.Namespace), append(workloads, workload), append(prefixes, kube.PodPrefix(workload))
	}
	namespaces = distinct(namespaces)
	lives, err := r.livesOfSets(ctx, window, sets, namespaces, distinct(workloads))
	if err != nil {
		return fmt.Errorf("read sets: %w", err)
	}
	var where conditions
	where.among("namespace", namespaces)
	where.namedLike(distinct(prefixes))
	type pods struct {
		Names []string  `ch:"names"`
		First time.Time `ch:"first"`
		Last  time.Time `ch:"last"`
	}
	// A pod that is older than its set is patched when the set adopts it. A name may be drawn twice.
	query := fmt.Sprintf(`SELECT groupUniqArray(name) AS names, min(if(adopted, toDateTime64(0, 9, 'UTC'), its_first)) AS first, max(its_last) AS last FROM (
		SELECT name, min(time) AS its_first, max(time) AS its_last, max(change = 'patch') AND NOT max(change = 'create' AND subresource = '' AS born) AS adopted
		FROM object_copies_in(kinds = ['Pod'], cluster = {cluster:String}, since = '1970-01-01', until = {until:DateTime64(9)})
		WHERE %s AND (time >= {since:DateTime64(9)} OR time = toDateTime64(0, 9, 'UTC')) GROUP BY namespace, name
		HAVING maxIf(time, born AND time <= {to:DateTime64(9)}) > maxIf(time, change = 'delete' AND time < {from:DateTime64(9)} AS gone)
		    OR NOT max(gone) AND NOT max(born AND time > {to:DateTime64(9)}))`, &where)
	alive, err := Select[pods](ctx, r, query, lives.Widen(coarseClocks, 0).Args(append(where.args,
		clickhouse.Named("from", timeText(window.Since)), clickhouse.Named("to", timeText(window.end())))...)...)
	if err != nil {
		return fmt.Errorf("read pods: %w", err)
	}
	if len(alive[0].Names) == 0 {
		return nil
	}
	return r.ObjectsByName(ctx, Window{window.Cluster, alive[0].First, alive[0].Last}, ObjectFilter{Kinds: []string{"Pod"}, Namespaces: namespaces, Names: alive[0].Names}, use)
}

// livesOfSets gives the time in which the pods of some workloads' sets of a window can
// be seen: from when the oldest set was made until all are made anew. An end that is
// not on record stays open. The workloads are in order.
func (r *Reader) livesOfSets(ctx context.Context, window Window, sets []schema.Ref, namespaces, workloads []string) (Window, error) {
	var where conditions
	where.among("namespace", namespaces)
	where.namedLike(workloads)
	type life struct {
		Namespace string    `ch:"namespace"`
		Name      string    `ch:"name"`
		Made      time.Time `ch:"made"`
		Remade    time.Time `ch:"remade"`
	}
	query := fmt.Sprintf(`WITH change = 'create' AND subresource = '' AS makes, {since:DateTime64(9)} AS since, {until:DateTime64(9)} AS until
		SELECT namespace, name, minIf(time, makes AND time > until) AS remade,
		       if(minIf(time, makes) = min(time) AND min(time) > since, min(time), maxIf(time, makes AND time <= since)) AS made
		FROM object_copies_in(kinds = ['ReplicaSet', 'ReplicationController'], cluster = {cluster:String}, since = '1970-01-01', until = '2262-01-01')
		WHERE %s GROUP BY namespace, name
		HAVING made <= until AND NOT (maxIf(time, change = 'delete' AND time < since) > made AND max(time) < since)`, &where)
	lives, err := Select[life](ctx, r, query, window.Args(where.args...)...)
	seen := map[[2]string]bool{}
	span := Window{window.Cluster, window.Since, window.end()}
	for _, life := range lives {
		if _, wanted := slices.BinarySearch(workloads, kube.WorkloadOf(schema.Ref{Kind: "ReplicaSet", Name: life.Name}).Name); !wanted {
			continue
		}
		seen[[2]string{life.Namespace, life.Name}] = true
		if life.Made.Before(span.Since) {
			span.Since = life.Made
		}
		if life.Remade.IsZero() || !span.Until.IsZero() && life.Remade.After(span.Until) {
			span.Until = life.Remade
		}
	}
	if slices.ContainsFunc(sets, func(set schema.Ref) bool { return !seen[[2]string{set.Namespace, set.Name}] }) {
		return Window{Cluster: window.Cluster}, err
	}
	return span, err
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
