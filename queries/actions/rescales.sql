-- Each change of a workload's desired size. Its creation and its rollouts are none.
--
--   workload, workload_kind   NULL if only the HPA is named
--   hpa                       the HPA that made the change
--   from_size, to_size        NULL where no record gives them, as in an audit log without bodies
--   actor                     horizontal-pod-autoscaler, or the account that wrote the size
--   reason                    the HPA's own words, which can be empty
--   direction                 up or down
--   paired_by_timing          no record names the HPA's target: this workload took the same size at the same time
--   events_only               only Events tell of it; they drop repeats, so its neighbours may be missing
--
-- A sighting's role is hpa, changed, restated or created for a write, and set for its effect on a ReplicaSet.
-- A target only says what an HPA scales, and a witness only that a workload was shrinking.
WITH sightings AS (
    SELECT cluster, time, slack, if(namespace = '', related_namespace, namespace) AS space,
           transform(kind, ['hpa-rescale', 'hpa-target', 'excess-pods', 'replicaset-scaled'], ['hpa', 'target', 'witness', 'set'], reason) AS role,
           if(kind LIKE 'hpa-%', name, '') AS scaler, if(kind = 'replicaset-scaled', name, '') AS replica_set, if(kind = 'replicaset-scaled', reason, '') AS heading,
           multiIf(kind NOT IN ('replicas-set', 'excess-pods'), (related_name, toString(related_kind)),
                   kind = 'excess-pods' AND match(name, '-[bcdfghjklmnpqrstvwxz2456789]{6,10}$'), (replaceRegexpOne(name, '-[^-]*$', ''), 'Deployment'),
                   (name, toString(object_kind))) AS named,
           if(kind = 'excess-pods', NULL, from_size) AS old_size, to_size AS stated_size, actor AS writer,
           if(kind = 'hpa-rescale' AND format IN ('log', 'event'), reason, NULL) AS words,
           format, format = 'event' AND uid = '' AND related_uid = '' AS pasted, cite,
           role = 'hpa' AS of_hpa, format = 'audit' AND role != 'set' AS audited, role = 'hpa' AND format = 'log' AS hpa_line
    FROM (
        SELECT cluster, kind, namespace, name, related_kind, related_namespace, related_name,
               time, slack, format, object_kind, uid, related_uid, actor, reason, from_size, to_size, cite
        FROM facts_in(kinds = ['hpa-rescale', 'replicas-set', 'replicaset-scaled', 'excess-pods'], cluster = {cluster:String},
                      since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 10 MINUTE)
        UNION ALL
        SELECT cluster, kind, namespace, name, max(related_kind), max(related_namespace), related_name,
               min(time), 0, '', '', '', '', '', '', NULL, NULL, CAST(('', ''), 'Tuple(origin String, text String)')
        FROM fact_copies_in(kinds = ['hpa-target'], cluster = {cluster:String}, since = '1970-01-01', until = '2262-01-01')
        GROUP BY cluster, kind, namespace, name, related_name
    )
),
placed AS (
    -- Old logs name an HPA without its namespace. Where several have the name, only an echo of the step can place it.
    SELECT * EXCEPT (space, replica_set),
           multiIf(space != '', space, minIf(space, space != '') OVER by_name = max(space) OVER by_name, max(space) OVER by_name,
                   minIf(space, space != '') OVER echoed = max(space) OVER echoed, max(space) OVER echoed, '') AS home
    FROM sightings
    WINDOW by_name AS (PARTITION BY cluster, if(scaler = '', named.1, scaler)),
           echoed AS (PARTITION BY cluster, if(scaler = '', named.1, scaler), stated_size ORDER BY toUInt32(time) RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING),
           nearby AS (PARTITION BY cluster, space, named.1, role ORDER BY toUInt32(time) RANGE BETWEEN 600 PRECEDING AND 600 FOLLOWING)
    -- A set's size is its Deployment's only while no other set moves.
    QUALIFY min(replica_set) OVER nearby = max(replica_set) OVER nearby AND (home != '' OR NOT hpa_line OR max(space) OVER by_name = '')
),
targeted AS (
    SELECT * EXCEPT named, if(named.1 = '' AND scaler != '' AND (minIf(named, named.1 != '') OVER by_hpa).1 = (max(named) OVER by_hpa).1, max(named) OVER by_hpa, named) AS target,
           if(of_hpa AND minIf(scaler, scaler != '') OVER by_target = max(scaler) OVER by_target AND named.1 != '', max(scaler) OVER by_target, scaler) AS autoscaler
    FROM placed
    WINDOW by_hpa AS (PARTITION BY cluster, home, scaler), by_target AS (PARTITION BY cluster, home, named)
    QUALIFY role != 'target'
),
-- A write whose body was not logged takes the size of a sighting beside it.
sized AS (
    SELECT * EXCEPT (presumed, before, after, stated_size),
           multiIf(stated_size IS NOT NULL, stated_size,
                      after.2 IS NOT NULL AND after.1 <= time + INTERVAL 2 SECOND, after.2,
                      before.1 >= time, before.2, NULL) AS size
    FROM (
        SELECT *, if(target.1 = '', scaler, target.1) AS presumed,
               anyLastIf((time + toIntervalNanosecond(slack), stated_size), stated_size IS NOT NULL) OVER (PARTITION BY cluster, home, presumed ORDER BY time, stated_size) AS before,
               anyLastIf((time, stated_size), stated_size IS NOT NULL) OVER (PARTITION BY cluster, home, presumed ORDER BY time DESC, stated_size) AS after
        FROM targeted
    )
),
moments AS (
    SELECT *, sum(starts) OVER (PARTITION BY cluster, home, size ORDER BY time, slack, cite) AS moment
    FROM (
        SELECT *, time > lagInFrame(time + toIntervalNanosecond(slack) + INTERVAL 2 SECOND) OVER (PARTITION BY cluster, home, size ORDER BY time, slack, cite) AS starts
        FROM sized
    )
),
-- An HPA of unknown target pairs with a workload of the same moment that no one else claims:
-- the one that it is named after, or else the only one.
paired AS (
    SELECT * EXCEPT (present, claimed, loose, free, namesake),
           multiIf(target.1 != '' OR NOT of_hpa, ('', ''), namesake.1 != '', namesake, length(free) = 1 AND loose = 1 AND NOT pasted, free[1], ('', '')) AS partner
    FROM (
        SELECT *, groupUniqArrayIf(target, target.1 != '') OVER by_moment AS present,
               groupUniqArrayIf(target.1, scaler != '' OR (NOT of_hpa AND writer != '')) OVER by_moment AS claimed,
               uniqExactIf(scaler, target.1 = '') OVER by_moment AS loose,
               if(target.1 = '', arrayFilter(t -> NOT has(claimed, t.1), present), []) AS free,
               arraySort(t -> (-length(t.1), t), arrayFilter(t -> position(concat('-', scaler, '-'), concat('-', t.1, '-')) > 0, free))[1] AS namesake
        FROM moments
        WINDOW by_moment AS (PARTITION BY cluster, home, size, moment)
    )
),
resolved AS (
    SELECT *, multiIf(target.1 != '', target, partner.1 != '' OR scaler = '', partner,
                      minIf(partner, partner.1 != '') OVER by_hpa = max(partner) OVER by_hpa, max(partner) OVER by_hpa, ('', '')) AS subject,
           if(subject.1 = '', concat('/', scaler), subject.1) AS identity
    FROM paired
    WINDOW by_hpa AS (PARTITION BY cluster, home, scaler)
),
changes AS (
    SELECT change.1 AS cluster, change.2 AS home, change.3 AS identity, change.4 AS size, max(subject) AS scaled, argMax(autoscaler, (scaler, autoscaler)) AS hpa_name,
           (minIf((pasted, slack, time), role != 'witness') AS best).3 AS at, best.2 AS width, best.1 AS only_pasted,
           argMin(old_size, (old_size IS NULL, role != 'hpa', old_size)) AS stated_from,
           argMin(writer, (writer = '', role != 'hpa', role != 'changed', format != 'audit', time, writer)) AS who, max(words) AS hpa_words, max(heading) AS set_heading,
           groupUniqArray(role) AS roles, minIf(format IN ('event', 'object'), role != 'witness') AS events_only, max(audited) AS in_audit,
           maxIf(target.1 = '' AND subject.1 != '', role = 'hpa') AND minIf(target.1 = '', role = 'hpa') AS paired_by_timing,
           CAST(groupArraySortedIf(8)((role = 'set', cite), role != 'witness').2, 'Array(Tuple(origin String, text String))') AS cited
    FROM (
        SELECT *, (cluster, home, identity, size, sum(begins) OVER (PARTITION BY cluster, home, identity, size ORDER BY time, slack, cite)) AS change
        FROM (
            SELECT *, time > lagInFrame(time + toIntervalNanosecond(slack) + INTERVAL 2 SECOND) OVER (PARTITION BY cluster, home, identity, size ORDER BY time, slack, cite) AS begins
            FROM resolved
        )
    )
    GROUP BY change
    HAVING NOT hasAll(['witness'], roles) AND (size IS NOT NULL OR NOT hasAll(['restated'], roles))
    -- kubectl's ages may be counted from the wrong time, so they yield to dated records.
    QUALIFY NOT only_pasted OR min(only_pasted) OVER (PARTITION BY cluster, home, identity, size)
)
SELECT cluster, at AS time, width AS slack, nullIf(home, '') AS namespace, nullIf(scaled.1, '') AS workload, nullIf(hpa_name, '') AS hpa,
       coalesce(stated_from, if(in_audit AND previous.2, previous.1, NULL)) AS from_size, size AS to_size,
       nullIf(who, '') AS actor, hpa_words AS reason, nullIf(scaled.2, '') AS workload_kind,
       multiIf(size > from_size, 'up', size < from_size, 'down', nullIf(set_heading, '')) AS direction,
       CAST(paired_by_timing, 'Bool') AS paired_by_timing, CAST(events_only, 'Bool') AS events_only, cited
FROM (
    SELECT *, lagInFrame((size, in_audit, at)) OVER (PARTITION BY cluster, home, identity ORDER BY at, size) AS previous
    FROM changes
)
WHERE at BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
  AND multiIf(
      has(roles, 'hpa'), true,
      has(roles, 'created'), false,
      -- A late echo, or a write that repeats the size.
      ifNull(size = previous.1, false) AND (previous.2 OR at <= previous.3 + INTERVAL 10 SECOND), false,
      -- A set that grows from nothing is new, unless the workload had been scaled to zero.
      NOT has(roles, 'changed') AND ifNull(stated_from = 0, false), ifNull(previous.1 = 0, false),
      hasAny(roles, ['changed', 'set']) OR (previous.2 AND previous.1 IS NOT NULL))
