<clickhouse>{{.ExtraConfig}}</clickhouse>
