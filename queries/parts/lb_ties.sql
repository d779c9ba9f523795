-- One row that lb_operations reads as a constant: what each cloud name stands for.
-- A tie holds long after its record, so every record is read, whatever the window.
--
--   keys      "resource NAME" for a Service or Ingress, "hint PREFIX" for the Service that an AWS target
--             group may be named after, "service CLUSTER NS/NAME" for a load balancer, "member ID" for a node
--   positions the place of each key, for transform()
--   histories for each key, its values as (since, value, kind) in order of time
--   homes     for each key, its only named cluster
--
-- The first entry is the empty one, for a name that nothing ties.
SELECT arrayPushFront(groupArray(tie), '') AS keys,
       arrayEnumerate(keys) AS positions,
       arrayPushFront(groupArray(if(ambiguous, [], history)), []) AS histories,
       arrayPushFront(groupArray(if(length(clusters) = 1 AND NOT ambiguous, clusters[1], '')), '') AS homes
FROM (
    SELECT tie,
           arrayFilter(c -> c != '', groupUniqArrayArray(seen_in)) AS clusters,
           arraySort(groupArray((first_seen, value, value_kind))) AS sightings,
           -- A machine's own name says less than the name of a Node that points to it.
           if(length(sightings) > 1, arrayFilter(s -> concat('member ', s.2) != tie, sightings), sightings) AS history,
           length(sightings) > 1 AND (startsWith(tie, 'hint ') OR length(clusters) > 1) AS ambiguous
    FROM (
        SELECT claim.1 AS tie, claim.2 AS value, toString(object_kind) AS value_kind,
               min(time) AS first_seen, groupUniqArray(toString(cluster)) AS seen_in
        FROM facts_in(kinds = ['lb-owner', 'instance'], cluster = '*', since = '1970-01-01', until = {until:DateTime64(9)})
        ARRAY JOIN multiIf(
            kind = 'instance', arrayMap(id -> (concat('member ', id), node), arrayPushFront(names, key)),
            NOT match(group_name, '^a[0-9a-f]{31}$'), [(concat('resource ', group_name), concat(namespace, '/', name))],
            [(concat('resource ', group_name), concat(namespace, '/', name)),
             (concat('service ', cluster, ' ', namespace, '/', name), group_name),
             (concat('hint k8s-', left(replaceAll(namespace, '-', ''), 8), '-', left(replaceAll(name, '-', ''), 8)), concat(namespace, '/', name))]
        ) AS claim
        GROUP BY tie, value, value_kind
    )
    GROUP BY tie
)
