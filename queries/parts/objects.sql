-- The sightings of objects of the given kinds. Copies are one row, which cites the least origin.
WITH (SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index) AS known
SELECT kind, home AS cluster, namespace, name, time, slack, source, format, uid, owner_kind, owner_name, owner_uid,
       node, change, subresource, actor, user_agent, body,
       concat((min((file, line)) AS least).1, ':', toString(least.2)) AS origin
FROM (
    SELECT *, if(cluster = '', known.3, toString(cluster)) AS home, transform(input, known.1, known.2, '') AS file
    FROM object_rows
    WHERE kind IN {kinds:Array(String)}
      AND ({cluster:String} = '*' OR cluster = {cluster:String} OR (cluster = '' AND known.3 = {cluster:String}))
      AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
      AND file != ''
)
GROUP BY kind, home, namespace, name, time, slack, source, format, uid, owner_kind, owner_name, owner_uid,
         node, change, subresource, actor, user_agent, body
