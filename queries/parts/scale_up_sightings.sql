-- Every record of a scale-up or of its end, with what the other records under its key add.
--
--   node_group    as the autoscaler spells it, also for a cloud's call; on GKE the pool, if its visibility log is there
--   call          a cloud's own record, or an Event of one zone of a GKE pool, whose sizes are not the pool's
--   stage         the place of its schema.Stage; 6 for a result
--   early, late   the bounds of its time in seconds; under a key, those of the key's first record
--   loose         a result without a key
--   line          a log line of a plan or a decision, and sequel one of a later stage
SELECT cluster, time, slack, actor, outcome, names, cite, stage, has_key, loose, line, sequel, is_resize, is_failure, by_karpenter, by_autoscaler,
       gke_pool != '' AND gke_pool != own_group AND NOT by_cloud AS zonal,
       by_cloud OR zonal AS call,
       multiIf(gke_pool != '', gke_pool, by_cloud AND spelling != '', spelling, own_group) AS node_group,
       if(zonal, NULL, told.from_size) AS from_size,
       if(zonal, NULL, told.max_size) AS max_size,
       multiIf(zonal, NULL, has_key, key_size, to_size) AS size,
       if(keyed, key_reason, reason) AS why,
       has([key_reason, reason], 'replacement') AS replacement,
       early, late, vague, late + if(vague OR call, 2, 0) AS place
FROM (
    SELECT *, own_group,
           maxIf(own_group, NOT by_cloud) OVER same_group AS spelling,
           maxIf(own_group, by_gke) OVER same_group AS gke_pool,
           if(has_key, key_bounds.2, own_early) AS early, if(has_key, key_bounds.1, own_late) AS late, late - early > 1.5 AS vague
    FROM (
        SELECT cluster, time, slack, name, group_name, actor, reason, outcome, from_size, to_size, max_size, names, cite,
               source = 'gke-autoscaler' AS by_gke, format = 'cloud' AND NOT by_gke AS by_cloud,
               actor = 'karpenter' AS by_karpenter, actor = 'cluster-autoscaler' AS by_autoscaler,
               kind = 'scale-up-result' AS is_result, kind = 'group-resized' AS is_resize, outcome = 'failed' AS is_failure,
               multiIf(is_result, 6, is_resize, 2, by_cloud, 4,
                       indexOf(['planned', 'decided', 'announced', 'accepted', 'credited'], JSONExtractString(detail, 'stage'))) AS stage,
               toFloat64(time) AS own_early, own_early + slack / 1e9 AS own_late,
               key != '' AS has_key, has_key AND NOT is_result AS keyed, is_result AND NOT has_key AS loose,
               if(format = 'log', NOT has_key, 0) AS keyless_log, keyless_log AND stage <= 2 AS line, keyless_log AND stage > 2 AS sequel,
               groupUniqArrayIf(group_name, keyed AND group_name != '') OVER same_key AS key_groups,
               maxIf(to_size, keyed) OVER same_key AS key_size,
               maxIf(reason, keyed) OVER same_key AS key_reason,
               minIf((own_late, own_early), keyed) OVER same_key AS key_bounds,
               countIf(keyed) OVER same_key AS key_decisions
        FROM facts_in(kinds = ['scale-up', 'scale-up-result', 'group-resized'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
        WHERE outcome != 'dry-run'
        WINDOW same_key AS (PARTITION BY cluster, key)
    )
    ARRAY JOIN if(group_name = '' AND notEmpty(key_groups), key_groups, [group_name]) AS own_group
    WHERE NOT has_key OR key_decisions > 0
    WINDOW same_group AS (PARTITION BY cluster, lower(if(name != '', name, splitByChar('/', own_group)[-1])))
) AS told
