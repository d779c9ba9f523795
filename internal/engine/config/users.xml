<clickhouse>
  <profiles>
    <default>
      <async_insert>0</async_insert>
      <max_bytes_before_external_group_by>{{.Spill}}</max_bytes_before_external_group_by>
      <max_bytes_before_external_sort>{{.Spill}}</max_bytes_before_external_sort>
      {{- if .Scratch}}
      <fsync_metadata>0</fsync_metadata>
      {{- end}}
    </default>
    <boot>
      <max_sessions_for_user>1</max_sessions_for_user>
    </boot>
    <reader>
      <readonly>2</readonly>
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
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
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
  </users>
</clickhouse>
