-- One row that the other views read as a constant.
--
--   ids, names     the committed inputs, for transform(); the dummy first entry keeps them from being empty
--   sole_cluster   the only named cluster, which records without one join; else empty
--   restated       hashes of the positions of Events with an age that are also there with a stated time.
--                  An age is only as right as its capture time, so it yields.
WITH (
    SELECT (arrayPushFront(groupArray(id), toUInt64(0)), arrayPushFront(groupArray(name), ''),
            if(length(arrayFilter(c -> c != '', groupUniqArrayArray(tallies.cluster)) AS named) = 1, named[1], ''))
    FROM inputs
) AS known,
cityHash64(if(cluster = '', known.3, toString(cluster)), object_kind, name, text) AS event,
slack > 1000000000 AS has_age,
(SELECT groupUniqArray(event) FROM fact_rows WHERE kind = 'event' AND has_age) AS aged
SELECT known.1 AS ids, known.2 AS names, known.3 AS sole_cluster, arraySort(groupArrayArray(positions)) AS restated
FROM (
    SELECT groupUniqArrayIf(cityHash64(input, line, item), has_age) AS positions
    FROM fact_rows
    WHERE notEmpty(aged) AND kind = 'event' AND format = 'event' AND event IN (SELECT arrayJoin(aged)) AND input IN known.1
    GROUP BY event
    HAVING NOT min(has_age)
)
