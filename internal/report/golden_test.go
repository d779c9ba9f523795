package report_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/report"
	"backwake/internal/storetest"
	"backwake/schema"
)

var (
	update = flag.Bool("update", false, "rewrite the golden reports")
	record = flag.Bool("record", false, "also rewrite the stored reports that they are rendered from")
)

// input is a recording, or a file in testdata/synthetic.
type input struct {
	name string
	// golden is the kind of incident whose golden report it gives, if any.
	golden schema.IncidentKind
	// secrets matches the names that it holds.
	secrets string
}

const flapSecrets = `\b(shop|web|workers|overprovision(er|ing)|cache-warmer)\b|\bsystem-[a-z0-9]{5}\b|\bbatch/report`

var inputs = []input{
	{"flap-descheduler", schema.NodeFlapping, flapSecrets},
	{"flap-descheduler-then-suspended", "", flapSecrets},
	{"flap-descheduler-suspended", "", flapSecrets},
	{"flap-cronjob-decoy", "", flapSecrets + `|\bbatch\b[^/]|report-`},
	{"lb-membership", schema.LBMembership, `\b(shop|edge|frontend|gke-lab|lab|batch|web)\b|\ba[0-9a-f]{31}\b`},
	{"hpa-behavior", schema.HPAScaling, `\b(shop|billing|emails|orders|search)\b|/api\b|\bapi-`},
	{"replicaset-scale-down", schema.ReplicaScaleDown, `\b(demo|doubled-up|same-bucket|ready-time|creation-time|mixed|node-[0-9])\b|\b(tie|pending|restarts|newest|not-ready|unscheduled|deletion-cost)-[a-z0-9]{6}`},
	{"workloads-1.21", "", `\b(minfight|noreq|stairs|scaler|argocd|node-[0-9])\b|\bweb\b`},
	{"scale-up-failed.log", schema.ScaleUpFailed, `render|encoder|gpu-spot`},
	{"scale-down-blocked.log", schema.ScaleDownBlocked, `thumbnails|ip-10-|ec2`},
	{"eviction-loop.log", schema.EvictionLoop, `payroll|ledger|ip-10-`},
	{"health-check.yaml", schema.HealthCheck, `retail|storefront`},
}

// analyse gives an input's report, and the names in its store.
func (in input) analyse(t *testing.T) (schema.Report, []schema.Name) {
	t.Helper()
	opened := storetest.Open(t)
	if ext := filepath.Ext(in.name); ext != ".log" && ext != ".yaml" {
		storetest.Import(t, opened, ingest.Options{}, filepath.Join(storetest.Recording(t, in.name), "input"))
	} else {
		storetest.Import(t, opened, ingest.Options{Year: 2026}, filepath.Join("testdata/synthetic", in.name))
	}
	names, err := opened.Reader().Names(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return storetest.Report(t, opened), names
}

func TestSchemaAndRedactionOfEveryInput(t *testing.T) {
	for _, in := range inputs {
		t.Run(in.name, func(t *testing.T) {
			found, names := in.analyse(t)
			checkSchema(t, render(t, found, report.Options{Format: report.JSON}))
			checkRedaction(t, found, names, in.secrets)
		})
	}
}

// stored is a report of one incident, as a file holds it. Golden reports are
// rendered from these, so that they change with the layout alone.
type stored struct {
	schema.Report
	Details storedTables `json:"tables"`
}

type storedTables []schema.Table

func (s storedTables) Tables() []schema.Table { return s }

func storedPath(kind schema.IncidentKind) string {
	return filepath.Join("testdata/reports", string(kind)+".json")
}

// store keeps an input's first incident of its golden kind.
func (in input) store(t *testing.T) {
	t.Helper()
	found, _ := in.analyse(t)
	first := slices.IndexFunc(found.Incidents, func(i schema.Incident) bool { return i.Kind == in.golden })
	if first < 0 {
		t.Fatalf("%s has no %s incident", in.name, in.golden)
	}
	incident := found.Incidents[first]
	tables := incident.Details.Tables()
	incident.Details = nil
	for i, link := range incident.Chain {
		// A folded report quotes the first record, and names the second.
		for j := 1; j < len(link.Evidence); j++ {
			incident.Chain[i].Evidence[j].Text = ""
		}
	}
	found.Incidents = []schema.Incident{incident}
	text, err := json.Marshal(stored{found, tables})
	if err == nil {
		err = os.WriteFile(storedPath(in.golden), append(text, '\n'), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestGolden(t *testing.T) {
	for _, in := range inputs {
		if *record && in.golden != "" {
			in.store(t)
		}
	}
	for _, kind := range analysis.Kinds() {
		var found stored
		text, err := os.ReadFile(storedPath(kind))
		if err == nil {
			err = json.Unmarshal(text, &found)
		}
		if err != nil {
			t.Fatalf("%s needs an input, and then go test ./internal/report -run Golden -record: %v", kind, err)
		}
		found.Incidents[0].Details = found.Details
		checkGolden(t, string(kind)+".txt", render(t, found.Report, report.Options{}))
		if kind == schema.NodeFlapping {
			checkGolden(t, string(kind)+".md", render(t, found.Report, report.Options{Format: report.Markdown}))
		}
	}
}

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata/golden", name)
	if *update || *record {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s changed; if that is meant, run go test ./internal/report -run Golden -update\n%s", path, diff)
	}
}

func checkSchema(t *testing.T, document string) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiled, err := compiler.Compile("../../docs/report.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	if err := compiled.Validate(value); err != nil {
		t.Error(err)
	}
}

// addresses matches the people and the IP addresses of every input.
const addresses = `alice|\w@\w|\b(10|172|192)\.[0-9]+\.[0-9]+\.[0-9]+\b`

func checkRedaction(t *testing.T, found schema.Report, names []schema.Name, secrets string) {
	t.Helper()
	secret := regexp.MustCompile(secrets + "|" + addresses)
	for _, format := range formats {
		got := render(t, found, report.Options{Format: format, All: true, Full: true, Redact: true, Names: names})
		if at := secret.FindStringIndex(got); at != nil {
			t.Errorf("%s leaks %q in %q", format, got[at[0]:at[1]], got[max(at[0]-80, 0):min(at[1]+80, len(got))])
		}
		if format == report.JSON {
			checkSchema(t, got) // The contract's own words must have survived.
		}
	}
}

func TestRedactionReachesEveryField(t *testing.T) {
	for _, format := range formats {
		got := render(t, everywhere("payroll"), report.Options{Format: format, All: true, Full: true, Redact: true})
		if strings.Contains(got, "payroll") {
			t.Errorf("%s leaks the name:\n%s", format, got)
		}
	}
}
