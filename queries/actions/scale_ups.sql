-- One row per time that a node group was told to grow. Karpenter's claims of one pool and moment are one row.
--
--   time          of the decision; for Karpenter, of the launch where that was logged
--   from_size, to_size, max_size   target sizes, not ready nodes; Karpenter and GKE state none
--   pods          the triggering pods, as namespace/name
--   pods_stated   false if they were only found pending in the same loop
--   reason        min-size or replacement; NULL for pending pods
--   actor         cluster-autoscaler, karpenter, cloud-autoscaling or an account
--   outcome       succeeded or failed, known at finished_at; error says why
SELECT cluster, first.1 AS time, first.2 AS slack, nullIf(node_group, '') AS node_group,
       old_size AS from_size, new_size AS to_size, top_size AS max_size,
       arraySort(arrayDistinct(arrayConcat(credited, if(listed, pending, [])))) AS pods,
       toBool(notEmpty(credited) OR listed AND lists_pods) AS pods_stated,
       nullIf(purpose, '') AS reason, nullIf(actor, '') AS actor,
       nullIf(result.2, '') AS outcome, if(result.2 = '', NULL, result.1) AS finished_at, nullIf(failure, '') AS error,
       CAST(arrayDistinct(arrayConcat(arrayMap(c -> c.4, own_cites), if(listed, arrayMap(c -> c.2, pending_cites), []))), 'Array(Tuple(origin String, text String))') AS cited
FROM (
    SELECT merged.*, batch.pods AS pending, batch.cites AS pending_cites,
           notEmpty(batch.pods) AND purpose = '' AND toFloat64(decided_at) - toFloat64(listed_at) <= 30 AND (empty(credited) OR lists_pods) AS listed
    FROM (
        SELECT cluster, node_group,
               argMinIf((time, slack), (vague, call, slack > 0, if(by_karpenter, stage != 4, 1), time), stage < 6) AS first,
               minIf(addNanoseconds(time, slack), stage < 6) AS decided_at,
               argMinIf(copy.actor, (call, stage, copy.actor), stage < 6) AS actor, actor = 'karpenter' AS lists_pods,
               min(from_size) AS old_size, max(size) AS new_size, max(max_size) AS top_size, maxIf(why, stage < 6) AS purpose,
               groupUniqArrayArrayIf(names, toFloat64(time) - late <= 10) AS credited,
               argMinIf((time, toString(outcome)), (addNanoseconds(time, slack), outcome), stage > 5 OR is_failure) AS result,
               if(result.2 = 'failed', argMinIf(why, (why = '', time, why), stage > 5 AND is_failure), '') AS failure,
               groupArraySorted(17)((stage = 5, slack > 0, time, cite)) AS own_cites
        FROM scale_up_copies_in(cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 1 HOUR) AS copy
        GROUP BY cluster, node_group, action
        HAVING countIf(stage < 6 AND NOT stray) > 0
    ) AS merged
    ASOF LEFT JOIN pending_batches_in(cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 1 MINUTE, until = {until:DateTime64(9)}) AS batch
        ON merged.cluster = batch.cluster AND merged.actor = batch.actor AND merged.decided_at >= batch.listed_at
)
WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
