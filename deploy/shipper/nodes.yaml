apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: backwake-files
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: backwake-files}
  template:
    metadata:
      labels: {app.kubernetes.io/name: backwake-files}
    spec:
      automountServiceAccountToken: false
      tolerations:
        - operator: Exists
      containers:
        - name: collector
          image: otelcol
          args: [--config=/config/kafka.yaml, --config=/config/files.yaml]
          envFrom:
            - configMapRef: {name: backwake-shipper-settings}
          resources:
            requests: {cpu: 20m, memory: 96Mi}
            limits: {memory: 384Mi}
          securityContext:
            # Only root may read the logs.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: logs, mountPath: /var/log, readOnly: true}
            - {name: state, mountPath: /var/lib/backwake-shipper}
      volumes:
        - name: config
          configMap: {name: backwake-shipper}
        - name: logs
          hostPath: {path: /var/log}
        - name: state
          hostPath: {path: /var/lib/backwake-shipper, type: DirectoryOrCreate}
