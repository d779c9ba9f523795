-- The sightings of scale-ups, each with the `action` that it tells of.
--
-- One scale-up is told in stages, so a sighting of the same group and size starts another only if it
-- goes back a stage after more than 2 s, or comes too long after the last. A cloud may take minutes to
-- accept a request, and an echo may lag behind its log line. A relative age sorts after all that it
-- could be, and starts an action only if nothing falls within it.
--
--   action   (start in seconds, size, call, replacement); shared by all the sightings of one scale-up of the group
--   stray    a cloud's call that may not have grown the group, or a result that ends no known scale-up
SELECT *,
       multiIf(loose, early - decision.2 <= 3600,
               NOT call, false,
               early - decision.2 <= if(size IS NULL OR decision.1.2 < 0, 60, 300) AND (size IS NULL OR decision.1.2 < 0 OR decision.1.2 = size)) AND decision.3 AS follows,
       if(follows, decision.1, own_action) AS action,
       NOT follows AND (loose OR is_resize AND NOT ifNull(size > last_size OR by_autoscaler AND size = last_size, false)) AS stray
FROM (
    SELECT *,
           anyLastIf((own_action, early, true), NOT call AND NOT loose) OVER before AS decision,
           anyLast(size) OVER before AS last_size
    FROM (
        SELECT *, (maxIf(place, starts) OVER (PARTITION BY cluster, node_group, size, call, replacement, loose ORDER BY place), ifNull(size, -1), call, replacement) AS own_action
        FROM (
            SELECT *,
                   early - maxIf(late, NOT vague) OVER before AS gap,
                   early - maxIf(early, line) OVER before AS since_line,
                   multiIf(vague, gap > 2 AND early > maxIf(late, vague) OVER before - 0.001,
                           line AND since_line BETWEEN 0.5 AND 10 AND stage <= anyLastIf(stage, line) OVER before, true,
                           sequel AND since_line < 45, false,
                           has_key AND NOT call OR stage <= anyLastIf(stage, NOT vague) OVER before, gap > 2,
                           gap > if(stage = 4, 900, 45)) AS starts
            FROM scale_up_sightings_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
            WINDOW before AS (PARTITION BY cluster, node_group, size, call, replacement, loose ORDER BY place, stage, cite ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        )
    )
    WINDOW before AS (PARTITION BY cluster, node_group ORDER BY place, stage, cite ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
