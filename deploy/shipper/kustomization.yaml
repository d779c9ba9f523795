# OpenTelemetry Collectors that send a cluster's evidence to Kafka; see docs/service.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: backwake
resources: [nodes.yaml, events.yaml]
images:
  - name: otelcol
    newName: otel/opentelemetry-collector-contrib
    newTag: 0.167.0
configMapGenerator:
  - name: backwake-shipper-settings
    literals:
      - KAFKA_BROKERS=[kafka.kafka.svc:9092]
      - CLUSTER=main
  - name: backwake-shipper
    files: [config/kafka.yaml, config/files.yaml, config/events.yaml]
