-- One row per pod that was evicted through the API. Dry runs and refusals are left out.
--
--   workload    the Deployment, CronJob or other owner, in the pod's namespace; by generated name unless a record gives the owner
--   actor       descheduler, cluster-autoscaler, karpenter or an account
--   actor_pod   the caller's own pod, where the audit log names it
--   strategy    the descheduler's plugin, by its current name
SELECT cluster, time, slack, namespace, pod, workload, node, actor, other_pod AS actor_pod, strategy, cited
FROM disruptions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE kind = 'eviction'
