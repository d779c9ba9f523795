-- The sightings of objects of the given kinds with their copies unmerged, for a look-up that needs no bodies.
WITH (SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index) AS known
SELECT kind, if(stored.cluster = '', known.3, toString(stored.cluster)) AS cluster, namespace, name, time, change, subresource
FROM object_rows AS stored
WHERE kind IN {kinds:Array(String)}
  AND ({cluster:String} = '*' OR stored.cluster = {cluster:String} OR (stored.cluster = '' AND known.3 = {cluster:String}))
  AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
  AND input IN known.1
