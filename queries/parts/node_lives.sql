-- One row per time that a node's name was in use, with the clues to its group from up to 30 days back.
--
--   after   when the name was last given up
--   label   its pool, as a label or an autoscaler names it
--   adder   the group whose scale-up added it: the only one that grew in the 15 minutes before, and by enough
--           for all the nodes that appeared, since a controller that restarts reports every node as new
SELECT life.cluster AS cluster, node, after, label,
       if(toFloat64(added_at) - toFloat64(grown.at) <= 900 AND toFloat64(added_at) - rival_at > 900
              AND count() OVER (PARTITION BY life.cluster, grown.at) <= requested, grown.group_name, '') AS adder
FROM (
    SELECT seen.cluster AS cluster, seen.node AS node, gone.time AS after,
           argMaxIf(seen.group_name, (seen.time, seen.group_name), seen.group_name != '') AS label,
           addSeconds(minIf(seen.time, seen.kind = 'node-added'), 3) AS added_at
    FROM fact_copies_in(kinds = ['node-added', 'node-gone', 'instance'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)}) AS seen
    ASOF LEFT JOIN fact_copies_in(kinds = ['node-gone'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)}) AS gone
        ON seen.cluster = gone.cluster AND seen.node = gone.node AND seen.time > gone.time
    GROUP BY cluster, node, after
) AS life
ASOF LEFT JOIN (
    SELECT cluster, at, group_name, requested, maxIf(toFloat64(previous.1), previous.2 != group_name) OVER (PARTITION BY cluster ORDER BY at) AS rival_at
    FROM (
        SELECT cluster, time AS at, group_name,
               ifNull(max(to_size - from_size) OVER (PARTITION BY cluster, group_name, to_size), 1) AS requested,
               lagInFrame((time, group_name)) OVER (PARTITION BY cluster ORDER BY time, group_name) AS previous
        FROM fact_copies_in(kinds = ['scale-up'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)})
        WHERE format != 'cloud' OR source = 'gke-autoscaler'
    )
) AS grown ON life.cluster = grown.cluster AND life.added_at >= grown.at
