package main

import (
	"strings"
	"testing"
)

func TestSimulateHealthCheck(t *testing.T) {
	const manifests = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: app, readinessProbe: {httpGet: {path: /ready, port: 8080}}}
`
	got := backwake(t, manifests, "simulate", "health-check", "-", "--fail-on-problem")
	text := strings.Join(strings.Fields(got.stdout), " ")
	for _, want := range []string{"If GKE adds the NEG annotation", "does not list the Service's targetPort 8080", `requestPath: "/ready"`} {
		if got.status != exitProblems || !strings.Contains(text, want) {
			t.Errorf("got %+v, want a problem with %q", got, want)
		}
	}
	if got := backwake(t, "hello\n", "simulate", "health-check", "-"); got.status != exitFailed || got.stdout != "" {
		t.Errorf("with no manifest: got %+v", got)
	}
}
