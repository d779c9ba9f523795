-- The namespace of each bare pod name that has only one.
SELECT cluster, name, max(namespace) AS known_namespace
FROM pod_mentions_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE namespace != ''
GROUP BY cluster, name
HAVING min(namespace) = known_namespace
