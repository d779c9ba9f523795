-- Scale-ups and node removals of each node group, by day
-- Attempts that failed are counted apart.
--
--   group=*   only these node groups
SELECT toString(toDate(time)) AS day, cluster, node_group,
       countIf(grew AND NOT refused) AS scale_ups, countIf(NOT grew AND NOT refused) AS removals, countIf(refused) AS failures
FROM (
    SELECT time, cluster, node_group, true AS grew, ifNull(outcome, '') = 'failed' AS refused
    FROM scale_ups_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
    UNION ALL
    SELECT time, cluster, node_group, false, ifNull(outcome, '') = 'failed'
    FROM node_removals_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
)
WHERE ifNull(node_group, '') LIKE {group:String}
GROUP BY day, cluster, node_group
ORDER BY day, cluster, node_group
