-- One row per eviction or preemption that took place: not a dry run, and not an intent that was then refused.
--
-- A generated name is one pod for ever. A StatefulSet's pod can go again, so its records are split by UID or by
-- a gap of 30 s; of 3 minutes while an eviction is being retried. The name patterns are those of schema/kube.
--
--   other   the preemptor, or the evicting controller's own pod
WITH '[bcdfghjklmnpqrstvwxz2456789]' AS random,
     '-(?:[23][0-9]{7}|1[4-7][0-9]{8})' AS schedule
SELECT cluster, kind, first.1 AS time, first.2 AS slack, pod_namespace, name AS pod,
       if(stated_node != '', stated_node, placed_on) AS pod_node, doer, strategy, other,
       if(owner.2 != '', owner.2, replaceRegexpOne(name, concat('(', schedule, ')-[0-9]{1,4}-', random, '{5}$|-', random, '{5}$|-[0-9]{1,4}$'), '\\1')) AS owner_name,
       multiIf(owner_name = name AND owner.2 = '', '',
               owner.1 IN ('', 'Job') AND match(owner_name, concat(schedule, '$')), replaceRegexpOne(owner_name, concat(schedule, '$'), ''),
               owner.1 IN ('', 'ReplicaSet'), replaceRegexpOne(owner_name, concat('-', random, '{6,10}$'), ''),
               owner_name) AS pod_workload,
       CAST(arrayMap(c -> c.2, cites), 'Array(Tuple(origin String, text String))') AS cited
FROM (
    SELECT attempt.1 AS cluster, attempt.2 AS kind, attempt.3 AS pod_namespace, attempt.4 AS name,
           argMin((time, slack), rank) AS first, max(pod_owner) AS owner,
           argMinIf(node, rank, node != '') AS stated_node, argMin(last_node, rank) AS placed_on,
           argMin(actor, (refused, actor NOT IN ('descheduler', 'cluster-autoscaler', 'karpenter'), rank)) AS doer,
           argMinIf(reason, rank, reason != '' AND NOT refused) AS strategy,
           argMinIf(other_pod, rank, other_pod != '' AND NOT refused) AS other,
           groupArraySortedIf(20)((rank, cite), NOT refused) AS cites
    FROM (
        SELECT *, (cluster, kind, pod_namespace, name, countIf(starts) OVER (PARTITION BY cluster, kind, pod_namespace, name ORDER BY late, refused, cite)) AS attempt,
               (refused, intent, early = 0, slack, time, cite) AS rank
        FROM (
            SELECT *, outcome = 'failed' AS refused, kind = 'eviction' AND outcome = '' AS intent,
                   toFloat64(time) AS early, early + slack / 1e9 AS late, early - max(late) OVER before AS gap,
                   anyLastIf(uid, uid != '') OVER before AS last_uid,
                   multiIf(intent AND anyLast(refused) OVER before, gap > 2,
                           match(name, concat('-', random, '{5}$')), false,
                           uid != '' AND last_uid != '' AND gap BETWEEN 2 AND 3600 AND uid = last_uid, false,
                           uid != '' AND last_uid != '' AND uid != last_uid AND gap > 2, true,
                           gap > if(anyLast(refused OR intent) OVER before, 180, 30)) AS starts
            FROM (
                SELECT *,
                       maxIf((toString(related_kind), related_name), kind = 'pod-created') OVER (PARTITION BY cluster, pod_namespace, name) AS pod_owner,
                       -- A namesake may be bound within the moment, so bindings count 3 s late, and a drain 3 s early.
                       anyLastIf(node, kind NOT IN ('eviction', 'preemption') AND node != '')
                           OVER (PARTITION BY cluster, pod_namespace, name ORDER BY toFloat64(time) + multiIf(kind = 'node-removal', -3, kind IN ('eviction', 'preemption'), 0, 3), node) AS last_node,
                       multiIf(related_name != '', if(related_namespace = '', related_name, concat(related_namespace, '/', related_name)),
                               related_uid = '', '',
                               maxIf(concat(pod_namespace, '/', name), kind != 'preemption') OVER (PARTITION BY cluster, if(kind = 'preemption', related_uid, uid))) AS other_pod
                FROM (
                    SELECT * EXCEPT (pod, own_namespace), pod AS name, groupUniqArrayIf(2)(own_namespace, own_namespace != '') OVER (PARTITION BY cluster, pod) AS namespaces,
                           if(own_namespace = '' AND length(namespaces) = 1, namespaces[1], own_namespace) AS pod_namespace
                    FROM pod_mentions_in(named_by = ['eviction', 'preemption'], cluster = {cluster:String},
                                         since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 1 HOUR)
                )
            )
            WHERE kind IN ('eviction', 'preemption') AND outcome != 'dry-run'
            WINDOW before AS (PARTITION BY cluster, kind, pod_namespace, name ORDER BY late, refused, cite ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        )
    )
    GROUP BY attempt
    HAVING countIf(NOT refused AND NOT intent) > 0 OR countIf(refused) = 0
)
WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
