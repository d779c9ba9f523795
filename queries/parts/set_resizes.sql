-- Each time that a Deployment resized one of its ReplicaSets.
--
--   direction     up or down
--   rollout       another of the Deployment's sets moved the other way
WITH (resize -> resize.2 != '' AND resize.2 != replica_set) AS of_other_set,
sightings AS (
    SELECT *, format = 'event' AND related_uid = '' AS from_text,
           time > lagInFrame(time + toIntervalNanosecond(slack) + INTERVAL 2 SECOND) OVER same_size AS starts
    FROM facts_in(kinds = ['replicaset-scaled'], cluster = {cluster:String},
                  since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 10 MINUTE)
    WHERE to_size IS NOT NULL
    WINDOW same_size AS (PARTITION BY cluster, namespace, name, to_size ORDER BY time, slack, origin)
),
resizes AS (
    SELECT cluster, namespace, name AS replica_set, assumeNotNull(to_size) AS new_size, max(related_name) AS workload,
           (min((from_text, slack, time)) AS best).3 AS at, best.2 AS width, best.1 AS pasted,
           argMin(reason, (format = 'audit', time, reason)) AS direction, max(from_size) AS old_size,
           arraySlice(arraySort(groupUniqArray(cite)), 1, 5) AS cited
    FROM (SELECT *, sum(starts) OVER (PARTITION BY cluster, namespace, name, to_size ORDER BY time, slack, origin) AS number FROM sightings)
    GROUP BY cluster, namespace, name, to_size, number
    -- kubectl's ages may be counted from the wrong time, so they yield to dated records.
    QUALIFY NOT pasted OR min(pasted) OVER (PARTITION BY cluster, namespace, replica_set, new_size)
)
SELECT cluster, at AS time, width AS slack, namespace, workload, replica_set, direction, old_size AS from_size, new_size AS to_size,
       if(direction = 'down',
          -- Pods were last added to another set, or are about to be.
          -- A rollout never shrinks its new set: a change of the Deployment's size is shared among them all.
          (of_other_set(last_up) AND at <= last_up.1 + INTERVAL 1 HOUR AND NOT (has(shrinking, last_up.2) AND last_up.1 < at - INTERVAL 2 SECOND))
              OR (of_other_set(next_up) AND next_up.1 <= at + toIntervalSecond(if(new_size = 0, 600, 5))),
          (of_other_set(next_down) AND next_down.1 <= at + INTERVAL 10 MINUTE)
              OR (of_other_set(last_down) AND (last_down.3 > 0 OR at <= last_down.1 + toIntervalSecond(if(ifNull(old_size, 0) = 0, 600, 5))))
       ) AS rollout,
       cited
FROM (
    SELECT *,
           anyLastIf((at, replica_set), direction = 'up') OVER earlier AS last_up,
           anyLastIf((at, replica_set, new_size), direction = 'down') OVER earlier AS last_down,
           anyLastIf((at, replica_set), direction = 'up') OVER later AS next_up,
           anyLastIf((at, replica_set), direction = 'down') OVER later AS next_down,
           groupArrayIf(replica_set, direction = 'down') OVER moment AS shrinking
    FROM resizes
    WINDOW earlier AS (PARTITION BY cluster, namespace, workload ORDER BY at, replica_set, new_size),
           moment AS (PARTITION BY cluster, namespace, workload ORDER BY toUInt32(at) RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING),
           later AS (PARTITION BY cluster, namespace, workload ORDER BY at DESC, replica_set DESC, new_size DESC)
)
WHERE at BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
