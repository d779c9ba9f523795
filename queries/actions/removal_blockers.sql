-- One row per span in which one reason kept one node. An autoscaler repeats a reason every 5 minutes, so
-- 20 minutes of silence end a span; a repeated Event has no times between its first and its last.
--
--   reason      kube-system pod, local storage, not safe to evict, not replicated, disruption budget, do not disrupt, …
--   pod         as the record names it: namespace/name or a bare name
--   namespace   the pod's, where any record gives it
--   until       when it was last seen
SELECT span.cluster AS cluster, first.1 AS time, first.2 AS slack, node, nullIf(pool, '') AS node_group, reason,
       nullIf(if(span.namespace = '', span.name, concat(span.namespace, '/', span.name)), '') AS pod,
       nullIf(multiIf(span.namespace != '', span.namespace, reason = 'kube-system pod', 'kube-system', known_namespace), '') AS namespace,
       nullIf(last.1, toDateTime64(0, 9, 'UTC')) AS until, actor,
       CAST(arrayDistinct([first.3, last.2]), 'Array(Tuple(origin String, text String))') AS cited
FROM (
    SELECT cluster, node, reason, namespace, name, actor, max(group_name) AS pool, min((time, slack, cite)) AS first, max((time, cite)) AS last
    FROM (
        SELECT *, maxIf(time, starts) OVER (PARTITION BY cluster, node, reason, namespace, name ORDER BY time) AS began
        FROM (
            SELECT *, toFloat64(time) - toFloat64(lagInFrame(time) OVER (PARTITION BY cluster, node, reason, namespace, name ORDER BY time))
                          > if(format = 'event', 30 * 86400, 20 * 60) AS starts
            FROM facts_in(kinds = ['removal-blocked'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)})
        )
    )
    GROUP BY cluster, node, reason, namespace, name, actor, began
    HAVING last.1 >= {since:DateTime64(9)}
) AS span
LEFT JOIN pod_namespaces_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS bare
    ON span.cluster = bare.cluster AND span.name = bare.pod
