-- Every record, once. Only the times in which inputs overlap pay for merging by content; there a
-- line counts as often as it stands in the input that has it most.
WITH (SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index) AS known,
     (SELECT (groupArray(id), groupArray(own_after), groupArray(own_before)) FROM overlapping_inputs) AS overlapping,
     stored AS (
         SELECT *, if(cluster = '', known.3, toString(cluster)) AS home, transform(input, known.1, known.2, '') AS file,
                toUnixTimestamp64Nano(time) <= transform(input, overlapping.1, overlapping.2, toInt64(-1))
                OR toUnixTimestamp64Nano(time) >= transform(input, overlapping.1, overlapping.3, toInt64(9223372036854775807)) AS contested
         FROM record_rows FINAL
         WHERE ({cluster:String} = '*' OR cluster = {cluster:String} OR (cluster = '' AND known.3 = {cluster:String}))
           AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
           AND input IN known.1
     )
SELECT home AS cluster, time, slack, toString(source) AS source, format, level, caller, toString(emitter) AS emitter, message,
       concat(file, ':', toString(line)) AS origin, input, line, item
FROM stored
WHERE NOT contested
UNION ALL
SELECT home, time, slack, best.4, format, level, caller, best.5, message,
       concat(best.2, ':', toString(place.1)), best.3, place.1, place.2
FROM (
    SELECT home, time, format, level, caller, message, min(own_slack) AS slack,
           min((-length(places), file, input, own_source, own_emitter, places)) AS best
    FROM (
        SELECT home, time, format, level, caller, message, input, file, min(slack) AS own_slack,
               toString(min(source)) AS own_source, toString(max(emitter)) AS own_emitter, groupArray((line, item)) AS places
        FROM stored
        WHERE notEmpty(overlapping.1) AND contested
        GROUP BY home, time, format, level, caller, message, input, file
    )
    GROUP BY home, time, format, level, caller, message
)
ARRAY JOIN best.6 AS place
