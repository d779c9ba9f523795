-- The members of each load balancer at a time
-- Where complete is false no full list was seen, so the members are only those seen to be added.
--
--   at=now      a time, or an age such as 2h
--   service=*   only these Services, as namespace/name
SELECT cluster, load_balancer, service, members, complete, changed_at
FROM lb_members_in(cluster = {cluster:String}, since = '1970-01-01', until = {at:DateTime64(9)})
WHERE ifNull(service, '') LIKE {service:String}
ORDER BY cluster, load_balancer, service
