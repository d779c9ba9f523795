-- The workloads that lose the most pods to eviction
--
--   namespace=*   only these namespaces
--   top=20        how many rows to give
SELECT cluster, namespace, workload, count() AS evictions, arraySort(groupUniqArray(actor)) AS actors, max(time) AS latest
FROM evictions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE ifNull(namespace, '') LIKE {namespace:String}
GROUP BY cluster, namespace, workload
ORDER BY evictions DESC, cluster, namespace, workload
LIMIT {top:UInt32}
