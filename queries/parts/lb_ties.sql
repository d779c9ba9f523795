-- What each cloud name stands for, over time.
-- A tie holds long after its record, so every record is read, whatever the window.
--
--   tie         "resource NAME" for a Service or Ingress, "hint PREFIX" for the Service that an AWS target
--               group may be named after, "service CLUSTER NS/NAME" for a load balancer, and, if `members`
--               is set, "member ID" for a node
--   from_time   since when it has had this value. The first holds from the start, since the records may begin later
--   value       empty for a name that may stand for several; value_kind is the kind of that object
--   tied_to     its only named cluster
WITH arrayFilter(c -> c != '', groupUniqArrayArray(seen_in)) AS clusters,
     arraySort(groupArray((first_seen, named, named_kind))) AS sightings,
     length(sightings) > 1 AND (startsWith(tie, 'hint ') OR length(clusters) > 1) AS ambiguous,
     -- A machine's own name says less than the name of a Node that points to it.
     arrayFilter(s -> concat('member ', s.2) != tie, sightings) AS by_others,
     if(length(sightings) > 1, by_others, sightings) AS history,
     arrayMap((s, i) -> (if(i = 1, toDateTime64(0, 9, 'UTC'), s.1), s.2, s.3), history, arrayEnumerate(history)) AS turns
SELECT tie, (arrayJoin(if(ambiguous OR empty(history), [(toDateTime64(0, 9, 'UTC'), '', '')], arrayCompact(s -> s.1, arrayReverse(turns)))) AS turn).1 AS from_time,
       turn.2 AS value, turn.3 AS value_kind, if(length(clusters) = 1 AND NOT ambiguous, clusters[1], '') AS tied_to
FROM (
    SELECT claim.1 AS tie, claim.2 AS named, named_kind, min(first) AS first_seen, groupUniqArray(cluster) AS seen_in
    FROM (
        SELECT cluster, min(time) AS first, '' AS named_kind, arrayMap(id -> (concat('member ', id), node), arrayPushFront(names, key)) AS claims
        FROM fact_copies_in(kinds = ['instance'], cluster = '*', since = '1970-01-01', until = {until:DateTime64(9)})
        WHERE {members:Bool}
        GROUP BY cluster, node, key, names
        UNION ALL
        SELECT cluster, min(time), toString(object_kind),
               arrayConcat([(concat('resource ', group_name), concat(namespace, '/', name) AS owner)], if(match(group_name, '^a[0-9a-f]{31}$'),
                   [(concat('service ', cluster, ' ', owner), group_name),
                    (concat('hint k8s-', left(replaceAll(namespace, '-', ''), 8), '-', left(replaceAll(name, '-', ''), 8)), owner)], []))
        FROM fact_copies_in(kinds = ['lb-owner'], cluster = '*', since = '1970-01-01', until = {until:DateTime64(9)})
        GROUP BY cluster, object_kind, namespace, name, group_name
    )
    ARRAY JOIN claims AS claim
    GROUP BY tie, named, named_kind
)
GROUP BY tie
