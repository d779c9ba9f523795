<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>0</tcp_port>
  {{- if .HTTP}}
  <http_port>0</http_port>
  {{- end}}
  <users_config>users.xml</users_config>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <max_server_memory_usage>{{.Memory}}</max_server_memory_usage>

  <merge_tree>
    {{- if not .Scratch}}
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <!-- A merge deletes its sources at once, so its result must be synced too. -->
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <!-- By default merged-away parts stay for 30 s, longer than most engines live. -->
    <cleanup_delay_period>1</cleanup_delay_period>
    <max_cleanup_delay_period>1</max_cleanup_delay_period>
    <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
    {{- end}}
  </merge_tree>
  {{.ExtraConfig}}
</clickhouse>
