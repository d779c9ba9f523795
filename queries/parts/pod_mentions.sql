-- What is known of the pods that were evicted, preempted or named by an autoscaler, up to 30 days back.
--
--   pod_namespace   the record's own, else the only one in which a pod of that name is known
WITH wanted AS (
    SELECT arrayJoin(arrayFilter(word -> word != '', arrayConcat([name, related_uid], names)))
    FROM facts_in(kinds = ['eviction', 'preemption', 'node-removal', 'removal-blocked'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
)
SELECT *, if(namespace = '' AND minIf(namespace, namespace != '') OVER same_name = max(namespace) OVER same_name, max(namespace) OVER same_name, namespace) AS pod_namespace
FROM facts_in(kinds = ['eviction', 'preemption', 'pod-created', 'pod-scheduled'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)})
WHERE name IN wanted OR uid IN wanted
WINDOW same_name AS (PARTITION BY cluster, name)
