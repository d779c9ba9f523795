# The consumers. They need Kafka, ClickHouse and a Secret; see docs/service.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: backwake
resources: [backwake.yaml]
images:
  # Add newName, with the place that you have pushed the image to.
  - name: backwake
    newTag: dev
configMapGenerator:
  - name: backwake
    literals:
      - BACKWAKE_BROKERS=kafka.kafka.svc:9092
      - BACKWAKE_TOPICS=kube-logs,kube-events,kube-audit
