-- The workloads that lose the most pods to preemption
--
--   namespace=*   only these namespaces
--   top=20        how many rows to give
SELECT cluster, namespace, workload, count() AS preemptions, argMax(preemptor, (time, pod)) AS latest_preemptor, max(time) AS latest
FROM preemptions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE ifNull(namespace, '') LIKE {namespace:String}
GROUP BY cluster, namespace, workload
ORDER BY preemptions DESC, cluster, namespace, workload
LIMIT {top:UInt32}
