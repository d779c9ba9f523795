-- Every log line and document, once.
--
--   source    the writer, such as cluster-autoscaler; "unrecognized" for text in no known format
--   format    log, event, audit, object, cloud or text; all but log and text have JSON as their message
--   emitter   the pod or host that an envelope or path names
--   origin    file:line, or topic/partition:offset
SELECT cluster, nullIf(time, toDateTime64(0, 9, 'UTC')) AS time, source, format, nullIf(level, '') AS level,
       nullIf(caller, '') AS caller, nullIf(emitter, '') AS emitter, message, origin
FROM records_in(cluster = '*', since = '1970-01-01', until = '2262-01-01')
