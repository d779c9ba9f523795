<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>0</tcp_port>
  {{- if .HTTP}}
  <http_port>0</http_port>
  {{- end}}
  <users_config>users.xml</users_config>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>

  <!-- The cap is 3 GiB, or 60% of a smaller machine or container: the commands
       need memory too. -->
  <max_server_memory_usage>3221225472</max_server_memory_usage>
  <max_server_memory_usage_to_ram_ratio>0.6</max_server_memory_usage_to_ram_ratio>
  <!-- Otherwise every process in the cgroup, a browser say, counts against the cap. -->
  <memory_worker_use_cgroup>0</memory_worker_use_cgroup>
  <mark_cache_size>134217728</mark_cache_size>
  <primary_index_cache_size>134217728</primary_index_cache_size>

  <!-- By default a dropped table's files stay for longer than most engines live. -->
  <database_atomic_delay_before_drop_table_sec>0</database_atomic_delay_before_drop_table_sec>

  <merge_tree>
    <!-- Merging a bulk import while it runs costs the engine half as much CPU again.
         So new parts wait for this many of their size; the number falls as they age. -->
    <merge_selector_base>{{if .Scratch}}90{{else}}32{{end}}</merge_selector_base>
    <!-- A new part is a few files, not two for each column, so it is quick to sync. -->
    <min_bytes_for_wide_part>134217728</min_bytes_for_wide_part>
    <!-- Log lines compress a quarter better with their lengths beside them. -->
    <string_serialization_version>single_stream</string_serialization_version>
    <auto_statistics_types></auto_statistics_types>
    <!-- These save next to nothing on disk, and cost each insert some milliseconds. -->
    <compress_marks>0</compress_marks>
    <compress_primary_key>0</compress_primary_key>
    <ratio_of_defaults_for_sparse_serialization>1</ratio_of_defaults_for_sparse_serialization>
    {{- if not .Scratch}}
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <!-- A merge deletes its sources at once, so its result must be synced too. -->
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <!-- By default merged-away parts stay for 30 s, longer than most engines live. -->
    <cleanup_delay_period>1</cleanup_delay_period>
    <max_cleanup_delay_period>1</max_cleanup_delay_period>
    <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
    <!-- Leaves a full disk room to start the engine, read and delete. -->
    <min_free_disk_bytes_to_perform_insert>16777216</min_free_disk_bytes_to_perform_insert>
    {{- end}}
  </merge_tree>
</clickhouse>
