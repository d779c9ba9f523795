-- The pods that kept nodes from being removed, longest first
--
--   top=20        how many rows to give
SELECT cluster, pod, reason, uniqExact(node) AS nodes, round(sum(dateDiff('second', time, until)) / 60, 1) AS minutes, max(until) AS latest
FROM removal_blockers_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE pod != ''
GROUP BY cluster, pod, reason
ORDER BY minutes DESC, cluster, pod, reason
LIMIT {top:UInt32}
