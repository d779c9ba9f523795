package analysis_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/internal/analysis"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

// The accounts and the start of the synthetic records.
const (
	byHPA        = "system:serviceaccount:kube-system:horizontal-pod-autoscaler"
	byDeployment = "system:serviceaccount:kube-system:deployment-controller"
	byReplicaSet = "system:serviceaccount:kube-system:replicaset-controller"
)

var scriptStart = time.Date(2025, 3, 14, 10, 0, 0, 0, time.UTC)

func second(n float64) time.Time { return scriptStart.Add(time.Duration(n * float64(time.Second))) }

func stamp(n float64) string { return second(n).Format(time.RFC3339) }

// script writes synthetic records of one namespace, one to a line.
type script struct {
	namespace string
	// version is in the user agent of the audit records.
	version string
	lines   []string
}

func (s *script) add(format string, args ...any) {
	s.lines = append(s.lines, strings.NewReplacer("\n", "", "\t", "").Replace(fmt.Sprintf(format, args...)))
}

func (s *script) log(at float64, format string, args ...any) {
	s.add("%s I%s       1 controller.go:1] %s", second(at).Format("2006-01-02T15:04:05.000000000Z"), second(at).Format("0102 15:04:05.000000"), fmt.Sprintf(format, args...))
}

// event writes one Event about "Kind/name", which happened at each of the times.
func (s *script) event(object, reason, message string, times ...float64) {
	kind, name, _ := strings.Cut(object, "/")
	s.add(`{"kind":"Event","apiVersion":"v1","metadata":{"name":"%s.%d","namespace":%q},"involvedObject":{"kind":%q,"namespace":%[3]q,"name":%[1]q,"uid":"uid-%[1]s"},
		"reason":%[5]q,"message":%q,"type":"Normal","firstTimestamp":%q,"lastTimestamp":%q,"count":%d}`,
		name, len(s.lines), s.namespace, kind, reason, message, stamp(times[0]), stamp(times[len(times)-1]), len(times))
}

// call writes an audit record of "verb resource/name/subresource". A body may be empty.
func (s *script) call(at float64, user, call, request, response string) {
	verb, path, _ := strings.Cut(call, " ")
	parts := append(strings.Split(path, "/"), "")
	s.add(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s-%d","stage":"ResponseComplete","verb":%q,"user":{"username":%q},"userAgent":"kube-controller-manager/%s",
		"objectRef":{"resource":%q,"namespace":%[1]q,"name":%[7]q,"subresource":%q},"responseStatus":{"code":200},"requestObject":%s,"responseObject":%s,"requestReceivedTimestamp":%q}`,
		s.namespace, len(s.lines), verb, user, cmp.Or(s.version, "v1.34.3"), parts[0], parts[1], parts[2], cmp.Or(request, "null"), cmp.Or(response, "null"),
		second(at).Format("2006-01-02T15:04:05.000000Z"))
}

// hpa is an HPA of the Deployment web, with the given members added to its spec.
func (s *script) hpa(name, spec string) string {
	return fmt.Sprintf(`{"kind":"HorizontalPodAutoscaler","apiVersion":"autoscaling/v2","metadata":{"name":%q,"namespace":%q,"uid":"uid-%[1]s"},
		"spec":{"scaleTargetRef":{"kind":"Deployment","name":"web"},%[3]s}}`, name, s.namespace, spec)
}

func (s *script) rescaled(at float64, from, to int, reason string) {
	s.log(at, `"Successfully rescaled" HPA="%s/web" currentReplicas=%d desiredReplicas=%d reason=%q`, s.namespace, from, to, reason)
}

func (s *script) proposed(at float64, size int) {
	s.log(at, `"Proposing desired replicas" desiredReplicas=%d metric="memory resource" scaleTarget="Deployment/%s/web"`, size, s.namespace)
}

// pod is a Ready pod of the ReplicaSet that its name starts with.
func (s *script) pod(name, uid, node string, readyAt float64) string {
	return fmt.Sprintf(`{"kind":"Pod","apiVersion":"v1","metadata":{"name":%q,"namespace":%q,"uid":%q,"creationTimestamp":%q,
		"ownerReferences":[{"kind":"ReplicaSet","name":%q,"controller":true}]},"spec":{"nodeName":%q},
		"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":%[4]q}]}}`,
		name, s.namespace, uid, stamp(readyAt), name[:strings.LastIndexByte(name, '-')], node)
}

// play imports scripts, each of which writes in the namespace that is its key.
func play(t *testing.T, scripts map[string]func(*script)) *store.Store {
	t.Helper()
	dir := t.TempDir()
	for namespace, write := range scripts {
		s := script{namespace: namespace}
		write(&s)
		if err := os.WriteFile(filepath.Join(dir, namespace+".log"), []byte(strings.Join(s.lines, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return storetest.Load(t, dir)
}

func incidentsOfKind(t *testing.T, from *store.Store, kind schema.IncidentKind, window queries.Window) []schema.Incident {
	t.Helper()
	report, err := analysis.Run(t.Context(), from.Reader(), analysis.Options{Window: window, Kinds: []schema.IncidentKind{kind}})
	if err != nil {
		t.Fatal(err)
	}
	return report.Incidents
}

func loadRecorded(t *testing.T, recording string, files ...string) *store.Store {
	t.Helper()
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(recording, file)
	}
	return storetest.Load(t, paths...)
}

func truthOf[T any](t *testing.T, recording string) (truth T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(recording, "truth.json"))
	if err == nil {
		err = json.Unmarshal(text, &truth)
	}
	if err != nil {
		t.Fatal(err)
	}
	return truth
}

// wantLines compares lists whose order does not matter.
func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("unwanted: %s", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf(" missing: %s", line)
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d lines, want %d", len(got), len(want))
	}
}

func causeLine(incident schema.Incident) string {
	cause := incident.Cause
	return strings.Join(strings.Fields(fmt.Sprint(incident.Subject, " ", incident.Severity, " ", cause.Type, " ", cause.Name, " ", cause.Confidence)), " ")
}
