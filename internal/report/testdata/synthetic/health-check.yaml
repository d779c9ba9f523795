apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: storefront, namespace: retail}
spec:
  defaultBackend:
    service: {name: storefront, port: {number: 80}}
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: retail
  annotations:
    cloud.google.com/neg: '{"ingress": true}'
spec:
  selector: {app: storefront}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: retail}
spec:
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
        - name: server
          image: example/server
          ports: [{containerPort: 8080}]
          readinessProbe:
            httpGet: {path: /ready, port: 9090}
