-- An undated row has the epoch as its time. Slack is in nanoseconds.

-- One row per path under which an input was committed.
CREATE TABLE IF NOT EXISTS input_rows (
    id UInt64,
    digest UInt64,
    path String,
    stream Bool,
    partial Bool,
    bytes UInt64,
    imported_at DateTime64(9, 'UTC'),
    assumptions Array(String),
    tallies Array(Tuple(cluster String, source String, records UInt64, undated UInt64, from DateTime64(9, 'UTC'), to DateTime64(9, 'UTC'))),
    rejected UInt64
) ENGINE = ReplacingMergeTree(imported_at)
ORDER BY (id, path);

CREATE TABLE IF NOT EXISTS record_rows (
    cluster LowCardinality(String),
    time DateTime64(9, 'UTC') CODEC(GCD, Delta, ZSTD(1)),
    input UInt64 CODEC(ZSTD(1)),
    line UInt64 CODEC(DoubleDelta, ZSTD(1)),
    item UInt32 CODEC(ZSTD(1)),
    slack Int64 CODEC(ZSTD(1)),
    source LowCardinality(String) CODEC(ZSTD(1)),
    format LowCardinality(String) CODEC(ZSTD(1)),
    level LowCardinality(String) CODEC(ZSTD(1)),
    caller LowCardinality(String) CODEC(ZSTD(1)),
    emitter LowCardinality(String) CODEC(ZSTD(1)),
    message String CODEC(ZSTD(1)),
    ingested_at DateTime('UTC') DEFAULT now() CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(time)
ORDER BY (cluster, time, input, line, item);

CREATE TABLE IF NOT EXISTS fact_rows (
    kind LowCardinality(String),
    cluster LowCardinality(String),
    time DateTime64(9, 'UTC') CODEC(GCD, Delta, ZSTD(1)),
    input UInt64 CODEC(ZSTD(1)),
    line UInt64 CODEC(Delta, ZSTD(1)),
    item UInt32 CODEC(ZSTD(1)),
    ordinal UInt32 CODEC(ZSTD(1)),
    slack Int64 CODEC(ZSTD(1)),
    source LowCardinality(String) CODEC(ZSTD(1)),
    format LowCardinality(String) CODEC(ZSTD(1)),
    emitter LowCardinality(String) CODEC(ZSTD(1)),
    object_kind LowCardinality(String) CODEC(ZSTD(1)),
    namespace String CODEC(ZSTD(1)),
    name String CODEC(ZSTD(1)),
    uid String CODEC(ZSTD(1)),
    related_kind LowCardinality(String) CODEC(ZSTD(1)),
    related_namespace String CODEC(ZSTD(1)),
    related_name String CODEC(ZSTD(1)),
    related_uid String CODEC(ZSTD(1)),
    node String CODEC(ZSTD(1)),
    group_name String CODEC(ZSTD(1)),
    actor String CODEC(ZSTD(1)),
    reason String CODEC(ZSTD(1)),
    outcome LowCardinality(String) CODEC(ZSTD(1)),
    from_size Nullable(Int32) CODEC(ZSTD(1)),
    to_size Nullable(Int32) CODEC(ZSTD(1)),
    max_size Nullable(Int32) CODEC(ZSTD(1)),
    names Array(String) CODEC(ZSTD(1)),
    key String CODEC(ZSTD(1)),
    detail String CODEC(ZSTD(1)),
    text String CODEC(ZSTD(1)),
    parser_version UInt32 CODEC(ZSTD(1)),
    ingested_at DateTime('UTC') DEFAULT now() CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(parser_version)
PARTITION BY toYYYYMM(time)
ORDER BY (kind, cluster, time, input, line, item, ordinal);

CREATE TABLE IF NOT EXISTS object_rows (
    kind LowCardinality(String),
    cluster LowCardinality(String),
    namespace String CODEC(ZSTD(1)),
    name String CODEC(ZSTD(1)),
    time DateTime64(9, 'UTC') CODEC(ZSTD(1)),
    input UInt64 CODEC(ZSTD(1)),
    line UInt64 CODEC(ZSTD(1)),
    item UInt32 CODEC(ZSTD(1)),
    ordinal UInt32 CODEC(ZSTD(1)),
    slack Int64 CODEC(ZSTD(1)),
    source LowCardinality(String) CODEC(ZSTD(1)),
    format LowCardinality(String) CODEC(ZSTD(1)),
    emitter LowCardinality(String) CODEC(ZSTD(1)),
    uid String CODEC(ZSTD(1)),
    owner_kind LowCardinality(String) CODEC(ZSTD(1)),
    owner_name String CODEC(ZSTD(1)),
    owner_uid String CODEC(ZSTD(1)),
    node String CODEC(ZSTD(1)),
    change LowCardinality(String) CODEC(ZSTD(1)),
    subresource LowCardinality(String) CODEC(ZSTD(1)),
    actor String CODEC(ZSTD(1)),
    user_agent String CODEC(ZSTD(1)),
    body String CODEC(ZSTD(1)),
    parser_version UInt32 CODEC(ZSTD(1)),
    ingested_at DateTime('UTC') DEFAULT now() CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(parser_version)
PARTITION BY toYYYYMM(time)
ORDER BY (kind, cluster, namespace, name, time, input, line, item, ordinal)
SETTINGS index_granularity = 1024;

CREATE TABLE IF NOT EXISTS reject_rows (
    input UInt64,
    line UInt64,
    item UInt32,
    reason String,
    ingested_at DateTime('UTC') DEFAULT now()
) ENGINE = ReplacingMergeTree
ORDER BY (input, line, item);

-- A cache of what the correlators found, each incident as its JSON.
CREATE TABLE IF NOT EXISTS incident_rows (
    id String,
    cluster String,
    kind String,
    body String CODEC(ZSTD(1)),
    withdrawn Bool,
    saved_at DateTime64(9, 'UTC')
) ENGINE = ReplacingMergeTree(saved_at)
ORDER BY id;
