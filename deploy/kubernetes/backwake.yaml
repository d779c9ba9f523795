apiVersion: apps/v1
kind: Deployment
metadata:
  name: backwake
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: backwake}
  template:
    metadata:
      labels: {app.kubernetes.io/name: backwake}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9723"
    spec:
      automountServiceAccountToken: false
      # Otherwise a Service named backwake would set BACKWAKE_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: backwake
          image: backwake
          args: [stream, --format=json, "--listen=:9723"]
          envFrom:
            - configMapRef: {name: backwake}
            # BACKWAKE_CLICKHOUSE, and perhaps BACKWAKE_SASL_PASSWORD and BACKWAKE_WEBHOOK.
            - secretRef: {name: backwake}
          ports:
            - {name: metrics, containerPort: 9723}
          # /healthz fails while Kafka or ClickHouse is down, which no restart cures.
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: backwake
  labels: {app.kubernetes.io/name: backwake}
spec:
  clusterIP: None
  # A consumer that is not ready has the metrics that say why.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: backwake}
  ports:
    - {name: metrics, port: 9723}
