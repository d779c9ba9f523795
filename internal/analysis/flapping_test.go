package analysis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate/flapping"
	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func flapReport(t *testing.T, from *store.Store, window queries.Window) schema.Report {
	t.Helper()
	report, err := analysis.Run(t.Context(), from.Reader(), analysis.Options{Window: window, Kinds: []schema.IncidentKind{schema.NodeFlapping}})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func soleFlap(t *testing.T, from *store.Store, window queries.Window) (schema.Incident, flapping.Details) {
	t.Helper()
	incidents := flapReport(t, from, window).Incidents
	if len(incidents) != 1 {
		t.Fatalf("got %d incidents, want 1", len(incidents))
	}
	return incidents[0], incidents[0].Details.(flapping.Details)
}

func TestFlappingPaste(t *testing.T) {
	pasted := storetest.Open(t)
	storetest.Import(t, pasted, ingest.Options{Year: 2020}, "../../examples/flapping-paste.txt")
	incident, details := soleFlap(t, pasted, queries.Everything)

	got := fmt.Sprintln(incident.Subject, incident.Severity, incident.Cause.Type, incident.Cause.Confidence,
		len(details.Cycles), *details.Schedule, *details.PeriodSeconds, details.WastedNodeMinutes, details.Cycles[0].GapSeconds)
	if want := "nodes.us-east-1.example.net problem schedule suspected 4 */30 * * * * 1800 <nil> 1084.222\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(incident.Missing) == 0 {
		t.Error("no command collects the missing evidence")
	}

	// The removal of the first selected cycle is older than the window.
	_, details = soleFlap(t, pasted, queries.Window{Cluster: queries.AllClusters, Since: time.Date(2020, time.May, 5, 23, 50, 0, 0, time.UTC)})
	if len(details.Cycles) != 2 {
		t.Errorf("got %d cycles since 23:50, want 2", len(details.Cycles))
	}
}

func TestFlappingDemo(t *testing.T) {
	incident, _ := soleFlap(t, storetest.Load(t, "../../examples/flap-descheduler"), queries.Everything)
	if got := fmt.Sprint(incident.Cause.Name, " ", incident.Cause.Confidence); got != "kube-system/descheduler proven" {
		t.Errorf("the demo's cause is %s", got)
	}
	if !slices.ContainsFunc(incident.Chain, func(link schema.Link) bool { return link.Lane == schema.LaneDeschedulerRuns }) {
		t.Error("the chain tells of no run")
	}
}

func TestFlappingRecordings(t *testing.T) {
	const (
		descheduler = "descheduler kube-system/descheduler "
		report      = "cronjob batch/report "
		schedule    = "schedule */2 * * * * suspected"
	)
	for _, test := range []struct{ files, descheduler, decoy string }{
		{".", descheduler + "proven", report + "proven"},
		{"cluster-autoscaler.log descheduler events.json", descheduler + "proven", report + "proven"},
		{"events.json", descheduler + "proven", report + "proven"},
		{"cluster-autoscaler.log audit.log", descheduler + "likely", report + "likely"},
		{"cluster-autoscaler.log descheduler kube-scheduler.log", "descheduler descheduler proven", report + "likely"},
		{"cluster-autoscaler.log descheduler", schedule, schedule},
		{"cluster-autoscaler.log", schedule, schedule},
	} {
		for recording, want := range map[string]string{"flap-descheduler": test.descheduler, "flap-cronjob-decoy": test.decoy} {
			t.Run(recording+" from "+test.files, func(t *testing.T) {
				input := filepath.Join(storetest.Recording(t, recording), "input")
				var paths []string
				for name := range strings.FieldsSeq(test.files) {
					paths = append(paths, filepath.Join(input, name))
				}
				incident, details := soleFlap(t, storetest.Load(t, paths...), queries.Everything)
				if got := fmt.Sprint(incident.Cause.Type, " ", incident.Cause.Name, " ", incident.Cause.Confidence); got != want || len(details.Cycles) != 4 {
					t.Errorf("got %s in %d cycles, want %s in 4", got, len(details.Cycles), want)
				}
				cleared := slices.ContainsFunc(incident.RuledOut, func(rival schema.RuledOut) bool { return rival.Type == "descheduler" })
				if cleared != strings.HasPrefix(want, report) {
					t.Errorf("descheduler ruled out: %t", cleared)
				}
			})
		}
	}
}

func TestFlappingThatStopped(t *testing.T) {
	input := filepath.Join(storetest.Recording(t, "flap-descheduler-then-suspended"), "input")
	incident, details := soleFlap(t, storetest.Load(t, input), queries.Everything)
	if diff := cmp.Diff([][]string{{"overprovisioning/overprovisioner"}, {"shop/web"}}, [][]string{details.Placeholders, details.Evicted}); diff != "" {
		t.Error(diff)
	}
	// Five nodes were each removed a little over a minute after their scale-up.
	if wasted := *details.WastedNodeMinutes; wasted < 5.5 || wasted > 6.3 {
		t.Errorf("%.1f node-minutes wasted", wasted)
	}
	if notes := strings.Join(incident.Notes, " "); !strings.Contains(notes, "It has stopped") || !strings.Contains(notes, "is suspended") {
		t.Errorf("the notes do not say that it has stopped: %s", notes)
	}
}

func TestQuietClusterIsChecked(t *testing.T) {
	input := filepath.Join(storetest.Recording(t, "flap-descheduler-suspended"), "input")
	report := flapReport(t, storetest.Load(t, input), queries.Everything)
	if len(report.Incidents) > 0 || len(report.Checked) == 0 {
		t.Errorf("got %d incidents and the checks %q", len(report.Incidents), report.Checked)
	}
}
