-- The rows of lb_calls, tied to Services, nodes and clusters. The columns are those of schema.LBOperation.
-- Unlike lb_changes it keeps what is cut short (partial), and a controller's own account of a sync that the
-- cloud's log tells of too (echo).
-- A window's partition is held in memory, so calls that cannot bear on each other are kept apart by their times.
WITH
    (
        SELECT (countIf(format = 'cloud') > 0, countIf(format = 'cloud' OR reason != 'set') > 0)
        FROM fact_copies_in(kinds = ['lb-change'], cluster = '*', since = {since:DateTime64(9)} - INTERVAL 1 DAY, until = {until:DateTime64(9)} + INTERVAL 1 HOUR)
    ) AS on_record,
    on_record.1 AS has_cloud, on_record.2 AS names_machines,
    -- A write to an Azure machine lists its pools, so what it changed shows against the write before. A first
    -- write left the pools that later ones name; a person's may have joined none.
    placed AS (
        SELECT *,
               verb = 'place' AND NOT call.partial AND ending != 'failed' AS took_place,
               countIf(took_place) OVER earlier > 0 AS follows,
               anyLastIf(call.pools, took_place) OVER earlier AS pools_before,
               arraySort(groupUniqArrayArray(call.pools) OVER machine) AS pools_ever
        FROM lb_calls_in(cluster = '*', since = {since:DateTime64(9)}, until = {until:DateTime64(9)} + INTERVAL 1 HOUR)
        WINDOW machine AS (PARTITION BY cluster, call.scope, if(verb = 'place', listed[1], toString(began))),
               earlier AS (machine ORDER BY began, cites ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ),
    -- wanted are the ties of its Service, of its balancer's name, of that name's hint, and of each member.
    -- A controller's whole list is of nodes already.
    moved AS (
        SELECT rowNumberInAllBlocks() AS number, began + INTERVAL 2 SECOND AS at,
               arrayConcat([concat('service ', cluster, ' ', stated_service), concat('resource ', replaceOne(move.1, 'backendServices/', '')),
                            concat('hint ', extract(move.1, '^(k8s-[a-z0-9]+-[a-z0-9]+)-[0-9a-f]{10}$'))],
                           arrayMap(target -> concat('member ', target), if(in_cloud OR verb != 'set', listed, []))) AS wanted,
               -- Only the first lookup carries the call, which may list a thousand members.
               arrayResize([(cluster, began, began_slack, finished_at, origin_source, in_cloud, listed, total, call, account, ending, failure, cites,
                             stated_service, move.1, move.2)], length(wanted)) AS carriers
        FROM placed
        ARRAY JOIN multiIf(
            verb != 'place', [(balancer, verb)],
            call.partial, [],
            arrayConcat(
                arrayMap(pool -> (pool, 'add'), arrayFilter(pool -> NOT has(pools_before, pool) AND (follows OR call.caller != 'user'), call.pools)),
                arrayMap(pool -> (pool, 'remove'), arrayFilter(pool -> NOT has(call.pools, pool), if(follows, pools_before, pools_ever))))
        ) AS move
    ),
    looked_up AS (
        SELECT anyIf(carrier, position = 1) AS row, arraySort(m -> m.1, groupArray((position, value, value_kind, tied_to, ties.tie != ''))) AS meant
        FROM (SELECT number, at, sought, carrier, position FROM moved ARRAY JOIN wanted AS sought, carriers AS carrier, arrayEnumerate(wanted) AS position) AS lookups
        ASOF LEFT JOIN lb_ties_in(until = '2262-01-01', members = names_machines) AS ties ON lookups.sought = ties.tie AND lookups.at >= ties.from_time
        GROUP BY number
    ),
    tied AS (
        WITH row.14 AS stated_service, row.15 AS named, arraySlice(meant, 4) AS of_members
        SELECT row.1 AS stated_cluster, row.2 AS began, row.3 AS began_slack, row.4 AS finished_at, row.5 AS origin_source, row.6 AS in_cloud, row.7 AS listed,
               row.8 AS total, row.9 AS call, row.10 AS account, row.11 AS ending, row.12 AS failure, row.13 AS cites, row.16 AS deed,
               if(named = '', meant[1].2, named) AS resource,
               meant[if(meant[2].5, 2, 3)] AS owner,
               if(stated_service = '' AND owner.3 = 'Service', owner.2, stated_service) AS owner_service,
               arrayMap((target, meaning) -> if(meaning.2 = '', target, meaning.2), listed, arrayResize(of_members, length(listed))) AS nodes,
               arrayDistinct(arrayFilter(c -> c != '', of_members.4)) AS member_homes
        FROM looked_up
    ),
    -- A cloud record with no cluster takes that of its Service, else the only one that its balancer's members are in.
    housed AS (
        SELECT *,
               groupUniqArrayArray(member_homes) OVER same_balancer AS balancer_homes,
               multiIf(stated_cluster != '' OR NOT in_cloud, toString(stated_cluster), owner.4 != '', owner.4,
                       length(balancer_homes) = 1, balancer_homes[1], '') AS home,
               -- A log's node names cannot be set against instance ids that nothing ties to nodes.
               max(in_cloud AND arrayExists(node -> match(node, '^i-[0-9a-f]+$'), nodes)) OVER same_balancer AS untied
        FROM tied
        WINDOW same_balancer AS (PARTITION BY resource, call.scope)
    ),
    echoed AS (
        SELECT *,
               in_cloud AND call.caller IN ('service-controller', 'ingress-controller', 'aws-load-balancer-controller') AS by_controller,
               maxIf(finished_at, by_controller) OVER earlier AS call_before,
               minIf(began, by_controller) OVER later AS call_after,
               anyLastIf((began, call.caller, cites), NOT in_cloud AND (notEmpty(listed) OR ending = 'failed')) OVER earlier AS logged,
               -- The first call after a logged attempt is its own, and so is one that follows that at once.
               by_controller AND logged.1 > 0 AND if(call_before < logged.1, began <= logged.1 + INTERVAL 1 MINUTE,
                   began <= call_before + INTERVAL 2 SECOND AND began <= logged.1 + INTERVAL 10 SECOND) AS was_logged
        FROM housed
        WINDOW subject AS (PARTITION BY home, if(owner_service = '', resource, owner_service), ending = 'failed', if(has_cloud, 0, toUInt32(began))),
               earlier AS (subject ORDER BY began + toIntervalNanosecond(began_slack), in_cloud, cites ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
               later AS (subject ORDER BY began + toIntervalNanosecond(began_slack) DESC, in_cloud DESC, cites DESC ROWS UNBOUNDED PRECEDING)
    )
SELECT home AS cluster, began AS time, began_slack AS slack, finished_at, origin_source AS source,
       resource AS load_balancer, call.scope AS scope, owner_service AS service, if(owner.3 = 'Ingress', owner.2, '') AS ingress,
       deed AS action, nodes AS members, listed AS targets, call.member_kind AS member_kind,
       toBool(call.partial OR (untied AND NOT in_cloud AND deed = 'set' AND ending != 'failed')) AS partial, total, call.lifecycle AS lifecycle,
       if(was_logged AND call.inferred, logged.2, call.caller) AS actor_type, account, call.tool AS tool, call.version AS version,
       toBool(call.inferred AND NOT was_logged) AS inferred,
       ending AS outcome, failure AS error, toBool(in_cloud) AS in_cloud,
       toBool(NOT in_cloud AND began > 0 AND (began <= call_before + INTERVAL 2 SECOND OR (call_after > 0 AND call_after <= began + INTERVAL 1 MINUTE))) AS echo,
       if(was_logged, arrayConcat(cites, logged.3), cites) AS cited
FROM echoed
WHERE ({cluster:String} = '*' OR home = {cluster:String}) AND began BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
