-- The workloads whose pods triggered the most scale-ups
-- A workload is known here by the generated names of its pods.
--
--   top=20        how many rows to give
SELECT cluster, workload, node_group, count() AS scale_ups, max(time) AS latest
FROM scale_ups_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
ARRAY JOIN arrayDistinct(arrayMap(pod -> replaceRegexpOne(pod, '(-[bcdfghjklmnpqrstvwxz2456789]{6,10}|-[0-9]{8,10})?-([bcdfghjklmnpqrstvwxz2456789]{5}|[0-9]{1,4})$', ''), pods)) AS workload
GROUP BY cluster, workload, node_group
ORDER BY scale_ups DESC, cluster, workload, node_group
LIMIT {top:UInt32}
