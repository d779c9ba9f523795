-- Who evicts pods, and under which strategy
--
--   namespace=*   only these namespaces
SELECT cluster, actor, strategy, count() AS evictions, uniqExact(namespace, workload) AS workloads, min(time) AS earliest, max(time) AS latest
FROM evictions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE ifNull(namespace, '') LIKE {namespace:String}
GROUP BY cluster, actor, strategy
ORDER BY evictions DESC, cluster, actor, strategy
