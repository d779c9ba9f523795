-- Evictions and preemptions together, with NULL for what is not known.
SELECT gone.cluster AS cluster, gone.time AS time, slack, nullIf(pod_namespace, '') AS namespace, pod, nullIf(pod_workload, '') AS workload,
       -- Before descheduler 0.24 only the subtotal that follows names the node.
       nullIf(if(pod_node = '' AND gone.strategy LIKE '%NodeUtilization' AND toFloat64(subtotal.at) - toFloat64(gone.time) < 60, subtotal.emptied, pod_node), '') AS node,
       nullIf(doer, '') AS actor, nullIf(other, '') AS other_pod, nullIf(gone.strategy, '') AS strategy, cited, kind
FROM pod_disruptions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS gone
ASOF LEFT JOIN (
    SELECT cluster, time AS at, min(node) AS emptied
    FROM facts_in(kinds = ['node-evicted'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)} + INTERVAL 1 MINUTE)
    GROUP BY cluster, time
) AS subtotal ON gone.cluster = subtotal.cluster AND gone.time <= subtotal.at
