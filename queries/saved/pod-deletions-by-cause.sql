-- Why pods were deleted, and by whom
--
--   namespace=*   only these namespaces
--   workload=*    only these workloads
SELECT cluster, cause, actor, count() AS pods, uniqExact(namespace, workload) AS workloads, max(time) AS latest
FROM pod_deletions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE ifNull(namespace, '') LIKE {namespace:String} AND ifNull(workload, '') LIKE {workload:String}
GROUP BY cluster, cause, actor
ORDER BY pods DESC, cluster, cause, actor
