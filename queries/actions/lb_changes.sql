-- One row for each change to a load balancer's members, or failed attempt at one.
-- Where the cloud's log and a controller's tell of the same sync, the cloud's calls are the rows and cite both.
-- A list that is cut short gives no row, unless its update failed.
--
--   load_balancer   a target pool, instance group, NEG, ELB, target group, Azure pool or "backendServices/NAME"
--   service         "namespace/name"; NULL if the balancer is shared or nothing ties it
--   action          add, remove, or set (all members; none when the balancer is deleted)
--   members         nodes where they are known, else as the record names them; Pods as "address:port"
--   actor           a controller by what it is, anyone else by account
--   outcome         succeeded or failed; NULL if no record tells of the end
--   actor_type      as cause.type of an lb-membership incident
--   account         the cloud's name for the caller
--   error           why it failed
--   resource_group  on Azure, where every cluster's balancer has the same name
SELECT cluster, time, slack,
       nullIf(operation.load_balancer, '') AS load_balancer,
       nullIf(operation.service, '') AS service,
       action,
       if(partial, [], arraySort(operation.members)) AS members,
       nullIf(if(actor_type IN ('user', 'terraform', 'unknown'), operation.account, actor_type), '') AS actor,
       nullIf(operation.outcome, '') AS outcome,
       actor_type,
       nullIf(operation.account, '') AS account,
       nullIf(operation.error, '') AS error,
       nullIf(scope, '') AS resource_group,
       cited
FROM lb_operations_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS operation
WHERE NOT echo AND (NOT partial OR operation.outcome = 'failed' OR (in_cloud AND action != 'set'))
