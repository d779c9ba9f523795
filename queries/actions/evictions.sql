-- One row per pod that was evicted through the API. Dry runs and refusals are left out.
--
--   workload    the Deployment, CronJob or other owner, in the pod's namespace; by generated name unless a record gives the owner
--   actor       descheduler, cluster-autoscaler, karpenter or an account
--   actor_pod   the caller's own pod, where the audit log names it
--   strategy    the descheduler's plugin, by its current name
SELECT evicted.cluster AS cluster, evicted.time AS time, slack, nullIf(pod_namespace, '') AS namespace, pod, nullIf(pod_workload, '') AS workload,
       -- Before 0.24 only the subtotal that follows names the node.
       nullIf(if(pod_node = '' AND evicted.strategy LIKE '%NodeUtilization' AND toFloat64(subtotal.at) - toFloat64(evicted.time) < 60, subtotal.emptied, pod_node), '') AS node,
       nullIf(doer, '') AS actor, nullIf(other, '') AS actor_pod, nullIf(evicted.strategy, '') AS strategy, cited
FROM pod_disruptions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS evicted
ASOF LEFT JOIN (
    SELECT cluster, time AS at, min(node) AS emptied
    FROM facts_in(kinds = ['node-evicted'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)} + INTERVAL 1 MINUTE)
    GROUP BY cluster, time
) AS subtotal ON evicted.cluster = subtotal.cluster AND evicted.time <= subtotal.at
WHERE kind = 'eviction'
