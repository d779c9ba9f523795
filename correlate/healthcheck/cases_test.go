package healthcheck_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"backwake/correlate/healthcheck"
	"backwake/internal/analysis"
	"backwake/internal/storetest"
	"backwake/schema"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// workedCase is an entry of testdata/cases.json. Its expected values were worked
// out from ingress-gce's source.
type workedCase struct {
	Name  string
	Input struct {
		Objects                  []json.RawMessage
		ClusterAddsNegAnnotation bool
		ExistingHealthCheck      *schema.Check
	}
	Expected struct {
		Action        healthcheck.Action
		Backend       string
		ProbeFrom     *string
		BackendConfig *string
		HealthCheck   *schema.Check
		ErrorContains string
	}
}

// readCases puts each case in a namespace of its own name, so one store holds them all.
func readCases(t *testing.T) []workedCase {
	t.Helper()
	var file struct{ Cases []workedCase }
	decode(t, must(os.ReadFile("testdata/cases.json")), &file)
	for i, c := range file.Cases {
		for j, object := range c.Input.Objects {
			file.Cases[i].Input.Objects[j] = must(jsonpatch.MergePatch(object, fmt.Appendf(nil, `{"metadata":{"namespace":%q}}`, c.namespace())))
		}
	}
	return file.Cases
}

// namespace is short enough for ingress-gce not to shorten the check's name.
func (c workedCase) namespace() string {
	return fmt.Sprintf("case-%x", sha256.Sum256([]byte(c.Name)))[:13]
}

func (c workedCase) records() string {
	var lines []string
	for _, object := range c.Input.Objects {
		lines = append(lines, string(object))
	}
	if existing := c.Input.ExistingHealthCheck; existing != nil {
		lines = append(lines, auditEntry("10:00:00", "insert", checkName(c.namespace()), ingressGCE, *existing))
	}
	return strings.Join(lines, "\n") + "\n"
}

func checkName(namespace string) string {
	sum := sha256.Sum256([]byte("6958b363;" + namespace + ";web;80"))
	return fmt.Sprintf("k8s1-6958b363-%s-web-80-%x", namespace, sum[:4])
}

const (
	ingressGCE = `"authenticationInfo":{"principalEmail":"service-1@container-engine-robot.iam.gserviceaccount.com"},"requestMetadata":{"callerSuppliedUserAgent":"Kubernetes/0.0.0 (linux amd64)"}`
	operator   = `"authenticationInfo":{"principalEmail":"operator@example.com"},"requestMetadata":{"callerSuppliedUserAgent":"Mozilla/5.0"}`
)

// auditEntry is a synthetic record of a write to a health check.
func auditEntry(clock, verb, name, caller string, check schema.Check) string {
	port := int32(0)
	if check.Port != nil {
		port = *check.Port
	}
	return fmt.Sprintf(`{"timestamp":"2024-03-01T%s.5Z","operation":{"id":"%s-%[1]s","first":true},"protoPayload":{%[3]s,"methodName":"v1.compute.healthChecks.%s",`+
		`"resourceName":"projects/p/global/healthChecks/%[2]s","request":{"type":%[5]q,"checkIntervalSec":"%d","timeoutSec":"%d","healthyThreshold":"%d","unhealthyThreshold":"%d",`+
		`"httpHealthCheck":{"portSpecification":%q,"port":"%d","requestPath":%q}}}}`,
		clock, name, caller, verb, check.Type, check.CheckIntervalSec, check.TimeoutSec, check.HealthyThreshold, check.UnhealthyThreshold, check.PortSpecification, port, check.RequestPath)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode(t *testing.T, text []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(text, into); err != nil {
		t.Fatal(err)
	}
}

func simulate(t *testing.T, paths ...string) []schema.Incident {
	t.Helper()
	report, err := analysis.SimulateHealthChecks(t.Context(), storetest.Load(t, paths...).Reader())
	if err != nil {
		t.Fatal(err)
	}
	return report.Incidents
}

// simulateCases gives the incident of each case's one backend, by the case's name.
func simulateCases(t *testing.T, cases []workedCase) map[string]schema.Incident {
	t.Helper()
	var records strings.Builder
	for _, c := range cases {
		records.WriteString(c.records())
	}
	incidents, byName := simulate(t, storetest.File(t, "cases.jsonl", records.String())), map[string]schema.Incident{}
	for _, c := range cases {
		i := slices.IndexFunc(incidents, func(incident schema.Incident) bool { return incident.Subject == c.namespace()+"/web" })
		if i < 0 {
			t.Fatalf("%s has no incident", c.Name)
		}
		byName[c.Name] = incidents[i]
	}
	return byName
}

func TestEveryWorkedCase(t *testing.T) {
	cases := readCases(t)
	incidents := simulateCases(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			details, want := incidents[c.Name].Details.(healthcheck.Details), c.Expected
			got := details.Answer
			if c.Input.ClusterAddsNegAnnotation {
				got = *details.IfNEGAdded
			}
			if *got.Action != want.Action || (got.Error == nil) != (want.ErrorContains == "") || got.Error != nil && !strings.Contains(*got.Error, want.ErrorContains) {
				t.Fatalf("got %s, %s; want %s, %q", *got.Action, must(json.Marshal(got.Error)), want.Action, want.ErrorContains)
			}
			if want.HealthCheck == nil {
				return
			}
			backend := map[string]string{"NEG": healthcheck.BackendNEG, "INSTANCE_GROUP": healthcheck.BackendInstanceGroup}[want.Backend]
			if diff := cmp.Diff([]any{want.HealthCheck, &backend, want.ProbeFrom, want.BackendConfig}, []any{got.Check, got.Backend, got.ProbeFrom, got.BackendConfig}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCausesAndFailedConditions(t *testing.T) {
	incidents := simulateCases(t, readCases(t))
	for name, want := range map[string]string{
		"neg-defaults":                  "info default",
		"probe-api-defaults":            "info readiness-probe",
		"oldest-pod-unusable":           "info readiness-probe",
		"backendconfig-overlays-probe":  "info backend-config",
		"probe-on-other-port":           "problem default port",
		"probe-in-other-container":      "problem default ports",
		"native-sidecar-ignored":        "problem default container",
		"tcp-probe-ignored":             "problem default httpGet",
		"lower-case-host-header":        "problem default headers",
		"httpget-host-set":              "problem default host",
		"https-probe-http-service":      "problem default scheme",
		"probe-added-later":             "problem default",
		"backendconfig-removed":         "info unknown",
		"backendconfig-missing":         "problem invalid",
		"interval-only-is-rejected":     "problem invalid",
		"probe-timeout-over-period-neg": "problem invalid",
		"ingressclassname-only":         "problem invalid",
	} {
		incident := incidents[name]
		words := []string{string(incident.Severity), string(incident.Cause.Type)}
		for _, rejection := range incident.Details.(healthcheck.Details).ProbeRejected {
			words = append(words, string(rejection.Condition))
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	origin := incidents["backendconfig-overlays-probe"].Details.(healthcheck.Details).Origin
	if origin["requestPath"] != healthcheck.FromConfig || origin["timeoutSec"] != healthcheck.FromProbe || origin["healthyThreshold"] != healthcheck.FromDefault {
		t.Errorf("the three layers have the origins %v", origin)
	}
}

// TestTheFirstFixEndsTheProblem merges each fix that is a manifest into its case.
func TestTheFirstFixEndsTheProblem(t *testing.T) {
	cases := readCases(t)
	incidents := simulateCases(t, cases)
	var fixed []workedCase
	for _, c := range cases {
		fixes := incidents[c.Name].Fixes
		if incidents[c.Name].Severity != schema.SeverityProblem || !strings.Contains(fixes[0].Change, "apiVersion") || c.Expected.Action == healthcheck.Ignored {
			continue
		}
		for manifest := range strings.SplitSeq(fixes[0].Change, "\n---\n") {
			c.Input.Objects = merge(t, c.Input.Objects, must(yaml.YAMLToJSON([]byte(manifest))))
		}
		fixed = append(fixed, c)
	}
	if len(fixed) < 14 {
		t.Errorf("only %d cases have a manifest for a fix", len(fixed))
	}
	for name, incident := range simulateCases(t, fixed) {
		if incident.Severity != schema.SeverityInfo {
			t.Errorf("%s is still a problem: %s", name, incident.Title)
		}
	}
}

func merge(t *testing.T, objects []json.RawMessage, manifest []byte) []json.RawMessage {
	t.Helper()
	identity := func(text []byte) (object struct {
		Kind     string
		Metadata struct{ Name string }
	},
	) {
		decode(t, text, &object)
		return object
	}
	i := slices.IndexFunc(objects, func(object json.RawMessage) bool { return identity(object) == identity(manifest) })
	if i < 0 {
		return append(objects, manifest)
	}
	objects[i] = must(jsonpatch.MergePatch(objects[i], manifest))
	return objects
}
