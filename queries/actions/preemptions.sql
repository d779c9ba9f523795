-- One row per pod that the scheduler deleted to make room.
--
--   workload    as in evictions
--   preemptor   the pod that took its place, as namespace/name; the audit log alone does not say
SELECT cluster, time, slack, namespace, pod, workload, node, other_pod AS preemptor, cited
FROM disruptions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE kind = 'preemption'
