-- One row per attempt to remove a node, and per node that went with no record of a decision.
--
--   node_group   spelled as in scale_ups where the node's record, name, scale-up or label leads there; else its pool
--   mode         empty, drain, unregistered, consolidation, drift, expiration, interruption or rebalance
--   pods         those to be moved, as namespace/name; bare where the log has only that and the pod is not known
--   replaced     its replacement was made first
--   actor        cluster-autoscaler, karpenter, cloud-autoscaling or an account
--   outcome      succeeded or failed
WITH if(stated_group != '', stated_group, life.label) AS pool,
     group -> replaceRegexpOne(splitByChar('/', group)[-1], '-grp$', '') AS stem,
     [replaceRegexpOne(target, '(-vmss)[0-9a-z]{6}$|-[0-9a-z]+$', '\\1'),
      replaceRegexpOne(target, '-[bcdfghjklmnpqrstvwxz2456789]{5,10}-[0-9a-z]{5}$', ''), stem(pool)] AS stems,
     arrayFilter(group -> has(stems, stem(group)), known.groups) AS by_name,
     -- EKS, AKS, eksctl and kOps put the pool in the group's name.
     arrayFilter(group -> pool != '' AND has(extractGroups(group, '^(?:eks|aks)-(.+?)-[0-9a-f]{8}-|-nodegroup-(.+)-NodeGroup-|^([^./]+)\\.'), pool), known.groups) AS by_pool
SELECT removal.cluster AS cluster, first.1 AS time, first.2 AS slack, target AS node,
       nullIf(multiIf(pool != '' AND (names_pools OR has(known.groups, pool)), pool,
                      length(by_name) = 1, by_name[1],
                      life.adder != '', life.adder,
                      length(by_pool) = 1, by_pool[1],
                      pool), '') AS node_group,
       nullIf(how, '') AS mode, pods, replaced, nullIf(doer, '') AS actor, nullIf(ending, '') AS outcome,
       CAST(arrayMap(c -> c.2, arraySlice(arraySort(cites), 1, 20)), 'Array(Tuple(origin String, text String))') AS cited
FROM (
    SELECT attempt.1 AS cluster, attempt.2 AS target, argMin((time, slack), rank) AS first, greatest(first.1, toDateTime64(1, 9, 'UTC')) AS started,
           argMinIf(group_name, (call, rank), group_name != '') AS stated_group,
           max(names_pool) AS names_pools,
           argMinIf(reason, rank, reason != '') AS how,
           -- A controller that deletes the Node only tidies up after whoever ended the machine.
           argMinIf(actor, (stage = 6, rank), actor != '' AND NOT (is_gone AND actor LIKE '%controller%')) AS doer,
           arraySort(groupUniqArrayIf(if(known_namespace = '', pod, concat(known_namespace, '/', pod)), pod != '')) AS pods,
           toBool(max(JSONExtractBool(detail, 'replaced'))) AS replaced,
           multiIf(max(is_gone) OR max(outcome = 'succeeded'), 'succeeded', max(outcome = 'failed'), 'failed', '') AS ending,
           groupUniqArray((rank, cite)) AS cites
    FROM (
        SELECT *, pod, (slack > 1e9, stage > 3, slack > 0, stage != 2, time, cite.1) AS rank
        FROM removal_copies_in(cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 7 HOUR, until = {until:DateTime64(9)} + INTERVAL 7 HOUR)
        LEFT ARRAY JOIN names AS pod
    ) AS copy
    LEFT JOIN pod_namespaces_in(cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 1 HOUR) AS bare
        ON copy.cluster = bare.cluster AND copy.pod = bare.pod
    GROUP BY attempt
) AS removal
ASOF LEFT JOIN node_lives_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)} + INTERVAL 7 HOUR) AS life
    ON removal.cluster = life.cluster AND removal.target = life.node AND removal.started > life.after
LEFT JOIN (
    SELECT cluster, groupUniqArray(group_name) AS groups
    FROM fact_copies_in(kinds = ['scale-up', 'group-status'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)} + INTERVAL 1 DAY)
    WHERE group_name != '' AND (format != 'cloud' OR source = 'gke-autoscaler')
    GROUP BY cluster
) AS known ON removal.cluster = known.cluster
WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
