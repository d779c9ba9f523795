-- How often each node group flapped, by day
-- A cycle is a removal and the scale-up that undid it, and counts on the day of the scale-up.
--
--   group=*   only these node groups
WITH parseDateTime64BestEffortOrNull(JSONExtractString(cycle, 'scaled_up_at'), 9, 'UTC') AS scaled_up_at
SELECT toString(toDate(scaled_up_at)) AS day, cluster, subject AS node_group, count() AS cycles,
       round(avg(JSONExtractFloat(cycle, 'gap_seconds')) / 60, 1) AS mean_gap_minutes,
       arraySort(groupUniqArray(JSONExtractString(cycle, 'cause'))) AS causes
FROM incidents
ARRAY JOIN JSONExtractArrayRaw(details, 'cycles') AS cycle
WHERE kind = 'node-flapping' AND subject LIKE {group:String}
  AND ({cluster:String} = '*' OR cluster = {cluster:String})
  AND scaled_up_at BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
GROUP BY day, cluster, node_group
ORDER BY day, cluster, node_group
