-- Each pod that was deleted, evicted, preempted or ended by the kubelet.
--
--   workload            its Deployment, CronJob or other owner: stated, or else by its generated name
--   actor               the controller or account that did it
--   cause               scale-down, rollout, owner (a StatefulSet, DaemonSet or Job, which gives no reason), user, eviction,
--                       preemption, node-pressure, storage-limit, rejected, critical-pod, deadline, node-shutdown, taint,
--                       device-taint, pod-gc, owner-deleted or namespace-deleted; NULL if only its end was seen
--   detail              an eviction's strategy, the preemptor, or the resource that the node was short of
--   owner_kind, owner   its ReplicaSet, Job or the like
WITH {since:DateTime64(9)} - INTERVAL 1 HOUR AS earliest, {until:DateTime64(9)} + INTERVAL 1 MINUTE AS latest,
sightings AS (
    SELECT cluster, time, slack, namespace AS space, name, uid, toString(related_kind) AS of_kind, related_name AS of_name, '' AS stated_workload,
           if(node = '' AND source = 'kubelet', emitter, node) AS host, actor AS who, if(kind = 'pod-deleted', reason, '') AS why, if(kind = 'pod-deleted', key, '') AS extra,
           kind != 'pod-scheduled' AS ends, format = 'event' AND uid = '' AND related_uid = '' AS pasted, format = 'log' AS logged, [cite] AS cites
    FROM facts_in(kinds = ['pod-deleted', 'pod-stopping', 'pod-scheduled'], cluster = {cluster:String}, since = earliest, until = latest)
    UNION ALL
    SELECT cluster, time, slack, ifNull(namespace, ''), pod, '', '', '', ifNull(workload, ''), ifNull(node, ''), if(kind = 'preemption', 'kube-scheduler', ifNull(actor, '')),
           toString(kind), ifNull(if(kind = 'preemption', other_pod, strategy), ''), true, false, false, cited
    FROM disruptions_in(cluster = {cluster:String}, since = earliest, until = latest)
),
-- A name is used again. Its next pod shows in a new UID, a new binding or a long silence. A generated name comes
-- back only by chance, so for that it takes a new UID or a new binding, an hour after the last.
lives AS (
    SELECT *, (cluster, home, name, sum(reborn) OVER (PARTITION BY cluster, name, home ORDER BY time, ends, cites)) AS life
    FROM (
        WITH match(name, '-[bcdfghjklmnpqrstvwxz2456789]{5}$') AS generated, anyLastIf((uid, time), uid != '') OVER before AS last_named,
             anyLast(time + toIntervalNanosecond(slack)) OVER before AS last_seen
        SELECT *, multiIf(
                   uid != '' AND last_named.1 != '', uid != last_named.1 AND (NOT generated OR last_named.2 > 0 AND time > last_named.2 + INTERVAL 1 HOUR),
                   NOT anyLast(ends) OVER before, false,
                   generated, NOT ends AND last_seen > 0 AND time > last_seen + INTERVAL 1 HOUR,
                   NOT ends OR time > last_seen + INTERVAL 2 MINUTE) AS reborn
        FROM (SELECT *, if(space = '', max(space) OVER (PARTITION BY cluster, name), space) AS home FROM sightings WHERE name != '')
        WINDOW before AS (PARTITION BY cluster, name, home ORDER BY time, ends, cites ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    )
),
-- The first cause stands: what follows it is clean-up.
causes AS (
    SELECT life, why,
           minIf((pasted, time + toIntervalNanosecond(slack)), ends) AS first, minIf((pasted, slack, time), ends) AS best, max(ends) AS ended,
           argMinIf(who, (who = '', time, who), ends) AS doer, max(extra) AS note, max((of_name != '' AND ends, NOT logged, of_kind, of_name)) AS owned_by,
           max(stated_workload) AS named_workload, max((host != '', ends, time, host)) AS place, groupUniqArrayArrayIf(cites, ends) AS all_cites
    FROM lives
    GROUP BY life, why
),
deaths AS (
    SELECT life.1 AS cluster, life.2 AS home, life.3 AS name,
           argMin((best, why, doer, note, all_cites), (NOT ended, why = '', why = 'owner', first, why)) AS chosen, chosen.1.3 AS at, chosen.1.2 AS width,
           chosen.2 = 'scale-down' AS scaled_down,
           max(owned_by) AS stated, max(place).4 AS last_host,
           if(stated.1, stated.4, nullIf(replaceRegexpOne(name, '(-[0-9]{1,4})?-[bcdfghjklmnpqrstvwxz2456789]{5}$|-[0-9]{1,4}$', ''), name)) AS owner,
           match(ifNull(owner, ''), '-[bcdfghjklmnpqrstvwxz2456789]{6,10}$') AS hashed, match(ifNull(owner, ''), '-([23][0-9]{7}|1[4-7][0-9]{8})$') AS scheduled,
           multiIf(stated.1 AND stated.3 != '', stated.3, scheduled, 'Job', hashed, 'ReplicaSet', NULL) AS owner_kind,
           multiIf(if(owner_kind = 'ReplicaSet', hashed, if(owner_kind = 'Job', scheduled, 0)), replaceRegexpOne(owner, '-[^-]*$', ''),
                   stated.1 OR max(named_workload) = '', owner, max(named_workload)) AS workload
    FROM causes
    GROUP BY life
    HAVING max(ended) AND at BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
)
SELECT deaths.cluster AS cluster, at AS time, width AS slack, nullIf(home, '') AS namespace, name AS pod, deaths.workload AS workload,
       nullIf(last_host, '') AS node, nullIf(chosen.3, '') AS actor,
       if(scaled_down AND ifNull(shrunk.rollout AND at <= shrunk.began + INTERVAL 2 MINUTE, false), 'rollout', nullIf(chosen.2, '')) AS cause,
       nullIf(chosen.4, '') AS detail, owner_kind, owner, arraySlice(arraySort(chosen.5), 1, 8) AS cited
FROM deaths
ASOF LEFT JOIN (
    SELECT cluster, namespace AS space, replica_set, time - INTERVAL 2 SECOND AS began, rollout
    FROM set_resizes_in(cluster = {cluster:String}, since = earliest, until = latest)
    WHERE direction = 'down'
) AS shrunk ON deaths.cluster = shrunk.cluster AND home = shrunk.space AND ifNull(owner, '') = shrunk.replica_set AND at >= shrunk.began
