package healthcheck_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"backwake/correlate/healthcheck"
	"backwake/internal/storetest"
	"backwake/schema"
)

const (
	ingress = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
  - http:
      paths:
      - backend: {service: {name: web, port: {number: 80}}}
`
	negService = `---
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {cloud.google.com/neg: '{"ingress": true}'}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
`
	deployment = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        ports: [{containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}}
`
	config = `---
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: checks}
spec: {healthCheck: {requestPath: /configured}}
`
)

func annotated(annotation string) string {
	return strings.Replace(negService, "annotations: {", "annotations: {"+annotation+", ", 1)
}

// outline gives each incident as "severity cause confidence: title".
func outline(incidents []schema.Incident) string {
	var lines []string
	for _, incident := range incidents {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", incident.Severity, incident.Cause.Type, incident.Cause.Confidence, incident.Title))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func explain(t *testing.T, paths ...string) []schema.Incident {
	t.Helper()
	return storetest.Report(t, storetest.Load(t, paths...)).Incidents
}

func TestManifests(t *testing.T) {
	const title = "Health check of default/web port 80"
	bareService := strings.Replace(negService, `  annotations: {cloud.google.com/neg: '{"ingress": true}'}`+"\n", "", 1)
	live := func(manifest string) string { return strings.Replace(manifest, "name: web", "name: web, uid: u1", 1) }
	for name, test := range map[string]struct{ manifests, want string }{
		"a template stands in for Pods":   {ingress + negService + deployment, "info readiness-probe proven: " + title},
		"a description shows no probe":    {ingress + negService + deployment + "\nName: web-1\nNode: n1\nLabels: app=web\n", "info readiness-probe proven: " + title},
		"no Pod is no proof":              {ingress + negService, "info default suspected: " + title},
		"GKE may add the annotation":      {ingress + bareService + deployment, "problem invalid likely: " + title + " needs the NEG annotation"},
		"a config that nothing names":     {ingress + negService + deployment + config, "problem readiness-probe proven: " + title + " does not use its BackendConfig"},
		"a config keyed by targetPort":    {ingress + annotated(`cloud.google.com/backend-config: '{"ports":{"8080":"checks"}}'`) + deployment + config, "problem readiness-probe proven: " + title + " does not use its BackendConfig"},
		"another controller's class":      {strings.Replace(ingress, "spec:", "spec:\n  ingressClassName: nginx", 1) + bareService, ""},
		"a live Ingress with no GKE mark": {live(ingress) + bareService, ""},
		"one backend stops the others": {
			ingress + "      - backend: {service: {name: web, port: {number: 81}}}\n" + negService + deployment,
			"problem invalid proven: Health check of default/web port 81 cannot be synced\nproblem readiness-probe proven: " + title + " cannot be synced",
		},
	} {
		got := explain(t, storetest.File(t, "manifests.yaml", test.manifests))
		if outline(got) != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, outline(got), test.want)
		}
	}
}

func TestAMistypedFieldIsNoZero(t *testing.T) {
	templated := strings.Replace(deployment, "containerPort: 8080", "containerPort: {{ .Values.port }}", 1)
	report := storetest.Report(t, storetest.Load(t, storetest.File(t, "manifests.yaml", ingress+negService+templated)))
	if got := outline(report.Incidents); !strings.HasPrefix(got, "info default suspected") ||
		!strings.Contains(fmt.Sprint(report.Coverage.Assumptions), "ports.0.containerPort has the wrong type") {
		t.Errorf("got %s, assuming %q", got, report.Coverage.Assumptions)
	}
}

func TestAManualEditOfTheRealCheck(t *testing.T) {
	check := schema.Check{Type: "HTTP", PortSpecification: "USE_SERVING_PORT", RequestPath: "/ready", CheckIntervalSec: 10, TimeoutSec: 1, HealthyThreshold: 1, UnhealthyThreshold: 2}
	created := auditEntry("10:00:00", "insert", checkName("default"), ingressGCE, check)
	check.RequestPath = "/manual"
	edited := auditEntry("11:00:00", "update", checkName("default"), operator, check)
	check.RequestPath = "/refused"
	refused := strings.Replace(auditEntry("12:00:00", "update", checkName("default"), operator, check), `"methodName"`, `"status":{"code":7,"message":"denied"},"methodName"`, 1)
	audit := storetest.File(t, "audit.jsonl", strings.Join([]string{refused, edited, created}, "\n"))

	for _, paths := range [][]string{{audit}, {audit, storetest.File(t, "manifests.yaml", ingress+negService+deployment)}} {
		incidents := explain(t, paths...)
		if len(incidents) != 1 {
			t.Fatalf("got %s", outline(incidents))
		}
		cause, details := incidents[0].Cause, incidents[0].Details.(healthcheck.Details)
		if cause.Type != healthcheck.FromManualEdit || cause.Name != "operator@example.com" || details.Actual.RequestPath != "/manual" || *details.Service != "default/web" ||
			len(details.Edits) != 3 || fmt.Sprint(details.Edits[1].Changes) != "[requestPath /ready → /manual]" {
			t.Errorf("with %d files: got %+v, %s", len(paths), cause, must(json.Marshal(details)))
		}
	}
}

// The inputs are in the shapes of public bug reports; expected.json beside each
// gives its source and the values that it states.
func TestPublicReports(t *testing.T) {
	for name, want := range map[string][]string{
		"backendconfig-not-attached": {
			`"severity":"problem"`, `"subject":"default/beconfig-helloworld-test"`, `"cause":{"type":"unknown"`, "timeoutSec 15 is greater than checkIntervalSec 10",
			`"check":{"type":"HTTPS","portSpecification":"USE_FIXED_PORT","port":443,"requestPath":"/foo2/index.html","host":"","checkIntervalSec":10,"timeoutSec":15,"healthyThreshold":1,"unhealthyThreshold":2}`,
		},
		"partial-backendconfig-beta-annotation": {
			`"severity":"info"`, `"cause":{"type":"backend-config"`, `"service":"example-prod/test-healthz"`, `"ingresses":[]`, `"backend":"NEG"`, `"backend_config":"config-default"`,
			`"requestPath":"/healthz","host":"","checkIntervalSec":10,"timeoutSec":3`,
		},
		"probe-on-other-port": {
			`"cause":{"type":"unknown"`, `"service":"istio-system/istio-ingressgateway","port":"80","ingresses":["istio-system/neg-istio-ingressgateway"]`,
			`"name":"k8s1-6958b363-istio-system-istio-ingressgateway-80-6262bb6e"`, `"backend":"NEG"`, `"check":null`, "kubectl get ingresses,services,backendconfigs,pods -n istio-system",
		},
		"probe-timeout-over-period": {`"severity":"problem"`, `"cause":{"type":"invalid"`, `"action":"rejected"`, `'resource.timeoutSec': '5'`, "timeoutSeconds"},
	} {
		incidents := explain(t, must(filepath.Glob("testdata/reports/"+name+"/input.*"))...)
		if len(incidents) != 1 {
			t.Fatalf("%s: got %q", name, outline(incidents))
		}
		got := string(must(json.Marshal(incidents[0])))
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("%s lacks %s in %s", name, part, got)
			}
		}
	}
}
