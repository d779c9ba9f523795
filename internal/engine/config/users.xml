<clickhouse>
  <profiles>
    <default>
      <async_insert>0</async_insert>
      <!-- Rows are told apart by their keys, so blocks need not be hashed. -->
      <deduplicate_insert>disable</deduplicate_insert>
      <!-- Spill to disk on reaching this share of the memory left under the cap. -->
      <max_bytes_ratio_before_external_group_by>0.25</max_bytes_ratio_before_external_group_by>
      <max_bytes_ratio_before_external_sort>0.25</max_bytes_ratio_before_external_sort>
      <!-- The least that a sort spills at a time. At its default, 0, it never does. -->
      <max_bytes_before_external_sort>33554432</max_bytes_before_external_sort>
      <!-- Compiled code dies with the engine, before it has repaid its compilation. -->
      <compile_expressions>0</compile_expressions>
      <compile_aggregate_expressions>0</compile_aggregate_expressions>
      <compile_sort_description>0</compile_sort_description>
      <!-- Nor do caches and statistics outlive it. -->
      <use_query_condition_cache>0</use_query_condition_cache>
      <collect_hash_table_stats_during_joins>0</collect_hash_table_stats_during_joins>
      <collect_hash_table_stats_during_aggregation>0</collect_hash_table_stats_during_aggregation>
      <use_statistics>0</use_statistics>
      <!-- These take longer to plan than they save in the views. -->
      <query_plan_remove_unused_columns>0</query_plan_remove_unused_columns>
      <query_plan_optimize_join_order_limit>0</query_plan_optimize_join_order_limit>
      <enable_join_runtime_filters>0</enable_join_runtime_filters>
      <send_profile_events>0</send_profile_events>
      <!-- Reports read many short ranges, for which a pool and a large buffer only cost. -->
      <local_filesystem_read_method>pread</local_filesystem_read_method>
      <max_read_buffer_size_local_fs>32768</max_read_buffer_size_local_fs>
      <!-- Each step of a filter would open a small part again. -->
      <enable_multiple_prewhere_read_steps>0</enable_multiple_prewhere_read_steps>
      <!-- As on a server: a mistyped statement is not read as an expression. -->
      <implicit_select>0</implicit_select>
      {{- if .Scratch}}
      <fsync_metadata>0</fsync_metadata>
      {{- end}}
    </default>
    <boot>
      <max_sessions_for_user>1</max_sessions_for_user>
    </boot>
    <reader>
      <readonly>2</readonly>
      <!-- A sort that has spilled holds a block and a buffer of each of its files, and a view's rows are long. -->
      <max_block_size>2048</max_block_size>
      <temporary_files_buffer_size>65536</temporary_files_buffer_size>
    </reader>
  </profiles>

  <users>
    <!-- The engine logs itself in as default, which cannot have a password. Grants
         do not stop file() from reading any file, so the user gets one session,
         which the engine's own login fills. -->
    <default>
      <no_password/>
      <networks><ip>127.0.0.1</ip><ip>::1</ip></networks>
      <profile>boot</profile>
      <grants><query>GRANT SYSTEM LISTEN, SYSTEM MERGES ON *.*</query></grants>
    </default>
    <owner>
      <password_sha256_hex>{{.OwnerHash}}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile>
    </owner>
    <reader>
      <password_sha256_hex>{{.ReaderHash}}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>reader</profile>
      <grants>
        <query>GRANT SELECT, SHOW ON {{.Database}}.*</query>
        <query>GRANT SELECT ON system.parts</query>
      </grants>
    </reader>
    {{- .ExtraUsers}}
  </users>
</clickhouse>
