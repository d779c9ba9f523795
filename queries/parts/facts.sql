-- The facts of the given kinds. Copies from overlapping inputs are one row, which cites the least origin.
-- Every view reads this several times, and it has no subquery because that takes longer to plan.
--
--   cite   the origin and the text, as an element of an action's `cited`
WITH (SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index) AS known
SELECT kind, if(stored.cluster = '', known.3, toString(stored.cluster)) AS cluster, time, slack, format, object_kind, namespace, name, uid,
       related_kind, related_namespace, related_name, related_uid,
       node, group_name, actor, reason, outcome, from_size, to_size, max_size, names, key, detail, text,
       min(source) AS source, max(emitter) AS emitter,
       concat((min((transform(input, known.1, known.2, ''), line)) AS least).1, ':', toString(least.2)) AS origin,
       CAST((origin, text), 'Tuple(origin String, text String)') AS cite
FROM fact_rows AS stored
WHERE kind IN {kinds:Array(String)}
  AND ({cluster:String} = '*' OR stored.cluster = {cluster:String} OR (stored.cluster = '' AND known.3 = {cluster:String}))
  AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
  AND input IN known.1
  AND (NOT known.4 OR kind = 'event' OR cityHash64(input, line, item) NOT IN (SELECT arrayJoin((SELECT restated FROM input_index))))
GROUP BY kind, cluster, time, slack, format, object_kind, namespace, name, uid,
         related_kind, related_namespace, related_name, related_uid,
         node, group_name, actor, reason, outcome, from_size, to_size, max_size, names, key, detail, text
