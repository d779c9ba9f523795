-- What is known, up to 30 days back, of the pods that facts of the kinds `named_by` name in the window.
-- A drain gives a row for each pod that it lists.
--
--   wanted   IN is given a subquery over it, since it would search a scalar of over 1 MB for each row
WITH (
    SELECT groupUniqArrayArray(arrayFilter(word -> word != '' AND word NOT LIKE '%/%', arrayConcat([name, related_uid], names)))
    FROM fact_copies_in(kinds = {named_by:Array(String)}, cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
) AS wanted
SELECT cluster, kind, time, slack, uid, related_kind, related_namespace, related_name, related_uid, node, actor, reason, outcome, cite,
       if(listed = '', name, splitByChar('/', listed)[-1]) AS pod,
       if(listed = '', namespace, splitByChar('/', listed)[-2]) AS own_namespace
FROM (
    SELECT *
    FROM facts_in(kinds = ['eviction', 'preemption', 'pod-created', 'pod-scheduled', 'node-removal'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)})
    WHERE notEmpty(wanted) AND (name IN (SELECT arrayJoin(wanted)) OR uid IN (SELECT arrayJoin(wanted)) OR notEmpty(names))
)
LEFT ARRAY JOIN names AS listed
