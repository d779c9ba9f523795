-- One row per Kubernetes Event, in whichever forms it was seen.
--
-- Sightings that give the Event's name are merged by it. One that does not, a row of kubectl's or an echo in
-- a log, joins the named Event with its object, reason and message, or else the combined Event that stands
-- for it. Those that join none are merged with each other, unless one listing has both.
--
--   time, first_time        the last and the first known occurrence
--   namespace, kind, name   the object that the Event is about
--   type                    Normal or Warning
--   message                 the latest, which only a combined Event changes
--   count                   the highest stated, since counts are cumulative; else the occurrences seen;
--                           NULL if the only form seen hides it
--   reporter, event         the component that wrote the Event, and the Event's own name
WITH
sightings AS (
    SELECT cluster, time, slack, format, object_kind, name, reason, text, key, actor, outcome, to_size, cite,
           JSONExtractInt(detail, 'twin') AS twin,
           ifNull(parseDateTime64BestEffortOrNull(JSONExtractString(detail, 'first'), 9, 'UTC'), time) AS began,
           -- kubectl shows no namespace unless it lists them all.
           if(namespace != '', namespace, max(namespace) OVER (PARTITION BY cluster, object_kind, name, reason, text)) AS home,
           -- An unnamed sighting looks back for its Event, which may have been stamped a little later.
           if(key != '', began - INTERVAL 2 SECOND, time) AS place
    FROM facts_in(kinds = ['event'], cluster = {cluster:String},
                  since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 1 HOUR)
),
joined AS (
    SELECT *, coalesce(
        nullIf(key, ''),
        anyLast(nullIf(key, '')) OVER (PARTITION BY cluster, home, object_kind, name, reason, text ORDER BY place, key ROWS UNBOUNDED PRECEDING),
        anyLast(if(startsWith(text, '(combined from similar events): '), nullIf(key, ''), NULL))
            OVER (PARTITION BY cluster, home, object_kind, name, reason ORDER BY place, key ROWS UNBOUNDED PRECEDING),
        min(nullIf(key, '')) OVER (PARTITION BY cluster, home, object_kind, name, reason, text),
        '') AS identity
    FROM sightings
),
merged AS (
    SELECT cluster, home, object_kind, name AS object_name, reason, identity,
           -- Stated times outrank ages and, within a second, the time in the Event's name.
           argMax((time, slack, text), (key != '', ifNull(to_size, 1), slack <= 1000000000, toStartOfSecond(time), -toUnixTimestamp64Nano(time), text)) AS latest,
           argMin(began, (key = '', slack > 1000000000, began)) AS earliest,
           max(to_size) AS stated,
           toInt32(uniqExactIf(time, if(identity != '', key != '', format = 'log'))) AS seen,
           max(outcome) = 'failed' AS warning,
           max(actor) AS writer,
           arrayMap(ranked -> ranked.2, groupArraySorted(20)((key = '', cite))) AS cites
    FROM joined
    GROUP BY cluster, home, object_kind, name, reason, identity, if(identity = '', (text, twin), ('', 0))
)
SELECT cluster, latest.1 AS time, latest.2 AS slack,
       nullIf(home, '') AS namespace, nullIf(toString(object_kind), '') AS kind, nullIf(object_name, '') AS name,
       reason, latest.3 AS message, coalesce(stated, nullIf(seen, 0)) AS count,
       if(warning, 'Warning', 'Normal') AS type, nullIf(earliest, toDateTime64(0, 9, 'UTC')) AS first_time,
       nullIf(toString(writer), '') AS reporter, nullIf(identity, '') AS event,
       CAST(cites, 'Array(Tuple(origin String, text String))') AS cited
FROM merged
WHERE time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
