-- The facts of the given kinds. Copies from overlapping inputs are one row, which cites the least origin.
--
--   cite   the origin and the text, as an element of an action's `cited`
WITH (SELECT (ids, names, sole_cluster, restated) FROM input_index) AS known
SELECT kind, home AS cluster, time, slack, format, object_kind, namespace, name, uid,
       related_kind, related_namespace, related_name, related_uid,
       node, group_name, actor, reason, outcome, from_size, to_size, max_size, names, key, detail, text,
       min(source) AS source, max(emitter) AS emitter,
       concat((min((file, line)) AS least).1, ':', toString(least.2)) AS origin,
       CAST((origin, text), 'Tuple(origin String, text String)') AS cite
FROM (
    SELECT *, if(cluster = '', known.3, toString(cluster)) AS home, transform(input, known.1, known.2, '') AS file
    FROM fact_rows
    WHERE kind IN {kinds:Array(String)}
      AND ({cluster:String} = '*' OR cluster = {cluster:String} OR (cluster = '' AND known.3 = {cluster:String}))
      AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
      AND file != ''
      AND (empty(known.4) OR kind = 'event' OR cityHash64(input, line, item) NOT IN known.4)
)
GROUP BY kind, home, time, slack, format, object_kind, namespace, name, uid,
         related_kind, related_namespace, related_name, related_uid,
         node, group_name, actor, reason, outcome, from_size, to_size, max_size, names, key, detail, text
