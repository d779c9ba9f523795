-- What is known of the pods that were evicted, preempted or named by an autoscaler, up to 30 days back.
-- A drain gives a row for each pod that it lists.
WITH wanted AS (
    SELECT arrayJoin(arrayFilter(word -> word != '', arrayConcat([name, related_uid], names)))
    FROM fact_copies_in(kinds = ['eviction', 'preemption', 'node-removal', 'removal-blocked'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
)
SELECT cluster, kind, time, slack, uid, related_kind, related_namespace, related_name, related_uid, node, actor, reason, outcome, cite,
       if(listed = '', name, splitByChar('/', listed)[-1]) AS pod,
       if(listed = '', namespace, splitByChar('/', listed)[-2]) AS own_namespace
FROM (
    SELECT *
    FROM facts_in(kinds = ['eviction', 'preemption', 'pod-created', 'pod-scheduled', 'node-removal'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)})
    WHERE name IN wanted OR uid IN wanted OR notEmpty(names)
)
LEFT ARRAY JOIN names AS listed
