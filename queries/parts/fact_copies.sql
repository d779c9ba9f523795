-- The facts of the given kinds with their copies unmerged, for a look-up to which a copy makes no difference.
-- Only the columns that it uses are then read.
WITH (SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index) AS known
SELECT kind, if(stored.cluster = '', known.3, toString(stored.cluster)) AS cluster, time, source, format,
       object_kind, namespace, name, uid, related_kind, related_namespace, related_name, related_uid, node, group_name, actor, reason, outcome, from_size, to_size, names, key
FROM fact_rows AS stored
WHERE kind IN {kinds:Array(String)}
  AND ({cluster:String} = '*' OR stored.cluster = {cluster:String} OR (stored.cluster = '' AND known.3 = {cluster:String}))
  AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
  AND input IN known.1
  AND (NOT known.4 OR kind = 'event' OR cityHash64(input, line, item) NOT IN (SELECT arrayJoin((SELECT restated FROM input_index))))
