-- One row per group in each snapshot of cluster-autoscaler's status ConfigMap.
--
--   target_size   what the cloud has been asked for; ready and registered count nodes
--   scale_up      NoActivity, InProgress or Backoff; error says what caused a backoff
SELECT cluster, time, slack, group_name AS node_group, nullIf(JSONExtractString(detail, 'health'), '') AS health,
       JSONExtract(detail, 'ready', 'Nullable(Int32)') AS ready, JSONExtract(detail, 'registered', 'Nullable(Int32)') AS registered,
       to_size AS target_size, JSONExtract(detail, 'min_size', 'Nullable(Int32)') AS min_size, max_size,
       nullIf(JSONExtractString(detail, 'scale_up'), '') AS scale_up, nullIf(JSONExtractString(detail, 'error'), '') AS error,
       [cite] AS cited
FROM facts_in(kinds = ['group-status'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
