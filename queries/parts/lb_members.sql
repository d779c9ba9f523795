-- The members of each load balancer as of `until`, replayed from `since`:
--
--   SELECT * FROM lb_members_in(cluster = '*', since = '1970-01-01', until = '2027-01-02 17:50:00')
--
--   members      as in lb_changes, like the columns not listed here; none once the balancer is deleted
--   complete     false if no whole list was seen, or a change since then did not name its members
--   changed_at   the last operation that did not fail
WITH
    applied AS (
        SELECT cluster, load_balancer, scope, service, time, action, members, partial,
               (time + toIntervalNanosecond(slack), action = 'add', members) AS turn,
               maxIf(turn, action = 'set' AND NOT partial) OVER balancer AS last_set,
               -- Beside the cloud's own log, a controller's cut list hides nothing.
               partial AND (in_cloud OR NOT max(in_cloud) OVER balancer) AS hides,
               countIf(action = 'set' AND NOT partial) OVER balancer > 0 AS was_set
        FROM lb_operations_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
        WHERE outcome != 'failed'
        WINDOW balancer AS (PARTITION BY cluster, scope, if(load_balancer = '', service, load_balancer))
    ),
    standing AS (
        SELECT cluster, load_balancer AS resource, scope, if(resource = '', service, '') AS unnamed, member,
               argMax(action, turn) != 'remove' AS present, max(service) AS owner, max(time) AS last_time,
               any(was_set) AND NOT max(hides) AS whole
        FROM applied
        LEFT ARRAY JOIN if(partial AND action = 'set', [], members) AS member
        WHERE turn >= last_set
        GROUP BY cluster, resource, scope, unnamed, member
    )
SELECT cluster, nullIf(resource, '') AS load_balancer, nullIf(max(owner), '') AS service,
       arraySort(groupArrayIf(member, present AND member != '')) AS members,
       toBool(min(whole)) AS complete, nullIf(max(last_time), toDateTime64(0, 9, 'UTC')) AS changed_at,
       nullIf(scope, '') AS resource_group
FROM standing
GROUP BY cluster, resource, scope, unnamed
