package queries

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
	"backwake/schema/kube"
)

// A pod, ReplicaSet or Job counts as the name that it was generated from, so the
// list grows with the cluster's workloads and not with its history.
const namesQuery = `
WITH (kind, name) -> multiIf(
        kind IN ('Node', 'NodeClaim'), ('node', name),
        kind = 'Namespace', ('ns', name),
        kind IN ('Pod', 'ReplicaSet', 'Job'), ('workload', replaceRegexpOne(replaceRegexpOne(name, {pod:String}, ''), {owner:String}, '')),
        kind IN ('Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'HorizontalPodAutoscaler', 'Service', 'Ingress'), ('workload', name),
        kind = 'Event', ('', ''),
        ('name', name)) AS named
SELECT DISTINCT entry.1 AS kind, entry.2 AS text
FROM (
    SELECT arrayJoin(arrayConcat(
        [('cluster', toString(cluster)), ('ns', namespace), ('ns', related_namespace), ('node', node), ('group', group_name), ('account', actor),
         named(object_kind, name), named(related_kind, related_name)],
        arrayMap(listed -> named(if(position(listed, '/') > 0, 'Pod', 'Node'), listed), names))) AS entry
    FROM (SELECT DISTINCT cluster, namespace, related_namespace, node, group_name, actor, object_kind, name, related_kind, related_name, names FROM fact_rows)
    UNION ALL
    SELECT arrayJoin([('cluster', toString(cluster)), ('ns', namespace), ('node', node), ('account', actor), named(object_kind, name), named(owner_kind, owner_name)])
    FROM (SELECT DISTINCT cluster, namespace, node, actor, kind AS object_kind, name, owner_kind, owner_name FROM object_rows)
    UNION ALL
    SELECT ('cluster', arrayJoin(tallies.cluster)) FROM inputs
)
WHERE text != ''`

// Names lists every name in the store, in no order. It takes no window, since
// a line in any window may mention any of them.
func (r *Reader) Names(ctx context.Context) ([]schema.Name, error) {
	names, err := Select[schema.Name](ctx, r, namesQuery,
		clickhouse.Named("pod", kube.PodSuffix), clickhouse.Named("owner", kube.HashSuffix+"|"+kube.ScheduleSuffix))
	if err != nil {
		return nil, fmt.Errorf("read the names to redact: %w", err)
	}
	return names, nil
}
