-- One row for each write to a cloud health check, with the halves of its operation paired.
--
--   health_check   its name; on AWS, that of its load balancer or target group
--   action         create, update, patch or delete
--   settings       what was sent, as JSON with Compute Engine's field names
--   actor_type, account, outcome, error   as in lb_changes
--
-- A record with no cluster takes that of the Service that its name is tied to.
SELECT if(stated_cluster = '', tied_to, stated_cluster) AS cluster,
       began AS time, began_slack AS slack, origin_source AS source, name AS health_check, verb AS action,
       nullIf(JSONExtractRaw(call, 'check'), '') AS settings,
       nullIf(JSONExtractString(call, 'description'), '') AS description,
       JSONExtractString(call, 'caller') AS actor_type, nullIf(caller, '') AS account,
       nullIf(ending, '') AS outcome, nullIf(failure, '') AS error, cited
FROM (
    SELECT toString(cluster) AS stated_cluster, toString(group_name) AS name, toString(reason) AS verb,
           min(time) AS began, argMin(slack, time) AS began_slack, toString(min(source)) AS origin_source,
           argMin(detail, (time, outcome, cite)) AS call, max(toString(actor)) AS caller,
           toString(minIf(outcome, outcome != '')) AS ending, max(JSONExtractString(detail, 'error')) AS failure,
           arrayMap(c -> c.2, groupArraySorted(6)((time, cite))) AS cited
    FROM facts_in(kinds = ['health-check'], cluster = '*',
                  since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 1 HOUR)
    GROUP BY cluster, group_name, reason, if(key = '', toString(cite), key)
) AS edit
ANY LEFT JOIN lb_ties_in(members = false, until = '2262-01-01') AS ties ON concat('resource ', edit.name) = ties.tie
WHERE ({cluster:String} = '*' OR cluster = {cluster:String}) AND began BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
