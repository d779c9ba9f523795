# What both collectors share. Add tls and auth to the first exporter.
extensions:
  file_storage:
    directory: /var/lib/backwake-shipper

exporters:
  kafka/logs: &kafka
    brokers: ${env:KAFKA_BROKERS}
    logs: {topic: kube-logs}
    producer: {required_acks: all, compression: zstd}
    # The defaults drop records when the queue fills, or Kafka is down for five minutes.
    retry_on_failure: {max_elapsed_time: 0}
    sending_queue:
      storage: file_storage
      block_on_overflow: true
      # Kafka's default limit for a message is 1 MB.
      batch: {sizer: bytes, min_size: 100000, max_size: 900000, flush_timeout: 200ms}
  kafka/audit:
    <<: *kafka
    logs: {topic: kube-audit}
  kafka/events:
    <<: *kafka
    logs: {topic: kube-events}

service:
  extensions: [file_storage]
