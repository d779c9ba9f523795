-- What flapping cost each node group, in hours of unused nodes
-- The hours are those of the whole incident, if any of it falls in the window. They are NULL
-- where the records do not show what the added nodes ran.
--
--   group=*   only these node groups
SELECT cluster, subject AS node_group, JSONLength(details, 'cycles') AS cycles,
       round(JSONExtract(details, 'wasted_node_minutes', 'Nullable(Float64)') / 60, 2) AS wasted_node_hours,
       cause_type AS cause, start, end
FROM incidents
WHERE kind = 'node-flapping' AND subject LIKE {group:String}
  AND ({cluster:String} = '*' OR cluster = {cluster:String})
  AND coalesce(end, {since:DateTime64(9)}) >= {since:DateTime64(9)} AND coalesce(start, {until:DateTime64(9)}) <= {until:DateTime64(9)}
ORDER BY wasted_node_hours DESC, cluster, node_group
