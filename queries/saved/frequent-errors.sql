-- The warnings and errors that are logged most, by the line of code that logs them
--
--   source=*      only these sources
--   top=20        how many rows to give
SELECT cluster, source, level, caller, count() AS records, max(time) AS latest, argMax(message, (time, origin)) AS latest_message
FROM records_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE level IN ('warning', 'error', 'fatal') AND format = 'log' AND source LIKE {source:String}
GROUP BY cluster, source, level, caller
ORDER BY records DESC, cluster, source, level, caller
LIMIT {top:UInt32}
