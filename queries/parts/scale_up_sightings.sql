-- Every record of a scale-up or of its end, with what the other records under its key add.
--
--   node_group    as the autoscaler spells it, also for a cloud's call; on GKE the pool, if its visibility log is there
--   call          a cloud's own record, or an Event of one zone of a GKE pool, whose sizes are not the pool's
--   stage         the place of its schema.Stage; 6 for a result
--   early, late   the bounds of its time in seconds; under a key, those of the key's first record
SELECT cluster, kind, time, slack, format, key, actor, outcome, names, cite, stage,
       gke_pool != '' AND gke_pool != own_group AND NOT by_cloud AS zonal,
       by_cloud OR zonal AS call,
       multiIf(gke_pool != '', gke_pool, by_cloud AND spelling != '', spelling, own_group) AS node_group,
       if(zonal, NULL, told.from_size) AS from_size,
       if(zonal, NULL, told.max_size) AS max_size,
       multiIf(zonal, NULL, key = '', to_size, key_size) AS size,
       if(key = '' OR kind = 'scale-up-result', reason, key_reason) AS why,
       key_reason = 'replacement' OR reason = 'replacement' AS replacement,
       if(key = '', own_early, key_bounds.2) AS early,
       if(key = '', own_late, key_bounds.1) AS late
FROM (
    SELECT *, own_group,
           maxIf(own_group, NOT by_cloud) OVER same_group AS spelling,
           maxIf(own_group, source = 'gke-autoscaler') OVER same_group AS gke_pool
    FROM (
        SELECT *,
               format = 'cloud' AND source != 'gke-autoscaler' AS by_cloud,
               multiIf(kind = 'scale-up-result', 6, kind = 'group-resized', 2, by_cloud, 4,
                       indexOf(['planned', 'decided', 'announced', 'accepted', 'credited'], JSONExtractString(detail, 'stage'))) AS stage,
               toFloat64(time) AS own_early, own_early + slack / 1e9 AS own_late,
               key != '' AND kind != 'scale-up-result' AS keyed,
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
    WHERE key = '' OR key_decisions > 0
    WINDOW same_group AS (PARTITION BY cluster, lower(if(name != '', name, splitByChar('/', own_group)[-1])))
) AS told
