-- One row for each cloud operation on a load balancer, with its halves paired, and for each attempt that a
-- controller logged, with its result. Names are as the records give them; lb_operations ties them.
-- It includes those that the window's follow from: the cloud's of the day before, and a controller's of the hour.
--
--   call   the schema.LBCall of the record that lists the members
WITH
    sightings AS (
        SELECT cluster, time, slack, source, cite, group_name, reason, names, to_size, actor, outcome, key, format,
               time + toIntervalNanosecond(slack) AS latest,
               format = 'cloud' AS in_cloud,
               if(name = '', '', concat(namespace, '/', name)) AS named_service, detail, sipHash64(names) AS list
        FROM facts_in(kinds = ['lb-change'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 1 DAY, until = {until:DateTime64(9)})
        WHERE format = 'cloud' OR time >= {since:DateTime64(9)} - INTERVAL 1 HOUR
    ),
    -- A log has no operation id. A result belongs to the attempt before it, unless that has ended otherwise;
    -- the rest, such as an Event and its echo, are told apart by their second.
    keyed AS (
        SELECT *,
               anyLastIf((time, list), format = 'log' AND outcome = '') OVER so_far AS attempt,
               anyLastIf(toString(outcome), format = 'log') OVER earlier AS ended,
               if(outcome = '', list = attempt.2 AND time <= attempt.1 + INTERVAL 2 SECOND,
                  ended IN ('', outcome) AND time <= attempt.1 + INTERVAL 10 MINUTE) AND attempt.1 > 0 AS of_attempt,
               sipHash128(if(in_cloud, if(key = '', toString(cite), key), toString((group_name, named_service, reason, multiIf(
                   of_attempt, toString(attempt.1),
                   time = 0, toString(cite),
                   toString((toStartOfSecond(time), if(reason = 'set', [toString(outcome)], names)))))))) AS operation
        FROM sightings
        WINDOW stream AS (PARTITION BY cluster, in_cloud, group_name, named_service, reason ORDER BY latest, outcome, cite),
               so_far AS (stream ROWS UNBOUNDED PRECEDING),
               earlier AS (stream ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ),
    -- The last record of an Azure write does not name the pools that the first one wrote.
    settled AS (
        SELECT cluster, operation, in_cloud, group_name, reason, named_service, time, slack, latest, source, cite, names, to_size, actor, detail,
               JSONExtractBool(detail, 'partial') AS is_partial,
               minIf((latest, toString(outcome), JSONExtractString(detail, 'error')), outcome != '') OVER whole AS result,
               max(time) OVER whole AS last_time,
               min(is_partial) OVER whole AS never_listed
        FROM keyed
        WINDOW whole AS (PARTITION BY cluster, operation)
    )
SELECT cluster, in_cloud, toString(group_name) AS balancer, toString(reason) AS verb, max(named_service) AS stated_service,
       (argMin((time, slack, toString(source), names, to_size, detail), (is_partial, latest, cite)) AS best).1 AS began,
       best.2 AS began_slack, best.3 AS origin_source, best.4 AS listed, best.5 AS total,
       JSONExtract(best.6, 'Tuple(caller String, tool String, version String, inferred Bool, scope String,
           member_kind String, lifecycle String, partial Bool, pools Array(String), error String)') AS call,
       max(toString(actor)) AS account, any(last_time) AS finished_at, any(result.2) AS ending, any(result.3) AS failure,
       arrayMap(c -> c.2, groupArraySorted(6)((latest, cite))) AS cites
FROM settled
GROUP BY cluster, operation, in_cloud, group_name, reason
HAVING any(never_listed) OR NOT call.partial
