-- Who changes the members of load balancers
--
--   service=*   only these Services, as namespace/name
SELECT cluster, load_balancer, service, actor, action, count() AS changes, countIf(outcome = 'failed') AS failed, max(time) AS latest
FROM lb_changes_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
WHERE ifNull(service, '') LIKE {service:String}
GROUP BY cluster, load_balancer, service, actor, action
ORDER BY changes DESC, cluster, load_balancer, service, actor, action
