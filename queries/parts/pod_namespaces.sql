-- The namespace of each pod that a removal or a blocker names without one, if the last 30 days show only one.
SELECT cluster, pod, max(own_namespace) AS known_namespace
FROM pod_mentions_in(named_by = ['node-removal', 'removal-blocked'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE own_namespace != ''
GROUP BY cluster, pod
HAVING min(own_namespace) = known_namespace
