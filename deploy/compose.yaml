# Kafka, ClickHouse and backwake on one machine, with every port on loopback.
#
#   CLICKHOUSE_PASSWORD=$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up --build
name: backwake

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      start_period: 2m
      interval: 1m

  # backwake never creates a topic.
  topics:
    image: apache/kafka:4.1.0
    depends_on:
      kafka: {condition: service_healthy}
    entrypoint: [sh, -ec]
    command:
      - |
        for topic in kube-logs kube-events kube-audit; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic $$topic
        done

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:8123:8123"]
    environment:
      CLICKHOUSE_USER: backwake
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password of letters and digits}
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits:
      nofile: 262144
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://clickhouse:8123/ping"]
      start_period: 2m

  backwake:
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    depends_on:
      topics: {condition: service_completed_successfully}
      clickhouse: {condition: service_healthy}
    ports: ["127.0.0.1:9723:9723"]
    environment:
      BACKWAKE_BROKERS: kafka:19092
      BACKWAKE_TOPICS: kube-logs,kube-events,kube-audit
      BACKWAKE_CLICKHOUSE: clickhouse://backwake:${CLICKHOUSE_PASSWORD}@clickhouse:9000/backwake
      BACKWAKE_LISTEN: ":9723"
      BACKWAKE_WEBHOOK:
      BACKWAKE_RETENTION:
    read_only: true
    stop_grace_period: 30s

volumes:
  kafka:
  clickhouse:
