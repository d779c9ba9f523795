-- The records of node removals, each with its node's name and the `attempt` that it tells of.
--
-- A decision starts a new attempt after a failure, or a minute after the last. Anything later in a removal joins
-- the attempt before it, unless that one is over or 6 hours old; names are reused.
--
--   target   the node, found by its key or its machine's ID where the record has no name
--   call     a cloud's own record
--   stage    the place of its schema.Stage; 6 is the end
SELECT *, (cluster, target, countIf(starts) OVER (PARTITION BY cluster, target ORDER BY place, stage, cite)) AS attempt
FROM (
    SELECT *,
           maxIf(late, stage < 6) OVER before AS begun,
           maxIf(late, outcome = 'failed') OVER before > begun AS failed,
           maxIf(late, is_gone) OVER before > begun AS gone,
           early - maxIf(late, stage != 4) OVER before AS since_step,
           if(stage <= 3, since_step > if(failed, 2, 60), early - max(late) OVER before > multiIf(gone, 900, failed, 60, 6 * 3600)) AS starts
    FROM (
        SELECT told.*, if(machine.machine_node != '', machine.machine_node, handle) AS target,
               machine.machine_node = '' AND (node = '' AND handle = told.key OR call AND match(handle, '^i-[0-9a-f]+$')) AS unresolved,
               -- A machine that no record ties to a node may be the one that an autoscaler just chose, or no node at all.
               node != '' AND (reason != '' OR early - maxIf(early, stage <= 3 AND NOT call) OVER (PARTITION BY told.cluster ORDER BY place) > 900)
                   AND (group_name != '' OR actor IN ('cluster-autoscaler', 'karpenter')) AS stands_alone
        FROM (
            SELECT * EXCEPT key_nodes, handle, splitByChar('/', handle)[-1] AS machine_id
            FROM (
                SELECT cluster, time, slack, node, group_name, actor, reason, outcome, names, key, detail, cite,
                       format = 'cloud' AND source != 'gke-autoscaler' AS call,
                       kind = 'node-gone' AS is_gone, actor = 'karpenter' OR source = 'gke-autoscaler' AS names_pool,
                       multiIf(is_gone OR outcome != '', 6, call, 4,
                               indexOf(['planned', 'decided', 'announced', 'accepted'], JSONExtractString(detail, 'stage'))) AS stage,
                       toFloat64(time) AS early, early + slack / 1e9 AS late, late + if(call OR is_gone, 2, 0) AS place,
                       groupUniqArrayIf(node, key != '' AND node != '') OVER (PARTITION BY cluster, key) AS key_nodes
                FROM facts_in(kinds = ['node-removal', 'node-gone'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
                WHERE outcome != 'dry-run'
            )
            ARRAY JOIN multiIf(node != '', [node], notEmpty(key_nodes), key_nodes, [key]) AS handle
        ) AS told
        LEFT JOIN (
            SELECT cluster, key, max(node) AS machine_node
            FROM fact_copies_in(kinds = ['instance'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)})
            WHERE key != ''
            GROUP BY cluster, key
        ) AS machine ON told.cluster = machine.cluster AND told.machine_id = machine.key
    )
    WHERE NOT unresolved OR stands_alone
    WINDOW before AS (PARTITION BY cluster, target ORDER BY place, stage, cite ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
