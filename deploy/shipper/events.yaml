apiVersion: v1
kind: ServiceAccount
metadata:
  name: backwake-events
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: backwake-events
rules:
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: backwake-events
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: backwake-events}
subjects:
  - {kind: ServiceAccount, name: backwake-events}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backwake-events
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: backwake-events}
  template:
    metadata:
      labels: {app.kubernetes.io/name: backwake-events}
    spec:
      serviceAccountName: backwake-events
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          image: otelcol
          args: [--config=/config/kafka.yaml, --config=/config/events.yaml]
          envFrom:
            - configMapRef: {name: backwake-shipper-settings}
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: state, mountPath: /var/lib/backwake-shipper}
      volumes:
        - name: config
          configMap: {name: backwake-shipper}
        - name: state
          emptyDir: {}
