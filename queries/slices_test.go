package queries_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func TestSlicingAHistoryChangesNoReport(t *testing.T) {
	for name, view := range map[string]string{
		"flap-descheduler": "scale_ups", "lb-membership": "lb_operations", "hpa-behavior": "rescales", "replicaset-scale-down": "pod_deletions",
	} {
		t.Run(name, func(t *testing.T) {
			held := storetest.Load(t, filepath.Join(storetest.Recording(t, name), "input"))
			report := func() string { return asJSON(t, storetest.Report(t, held)) }
			want := report()
			queries.SliceFinely(t)
			if n, err := held.Reader().CountSlices(t.Context(), view); n < 2 || err != nil {
				t.Fatalf("%s is read in %d slices: %v", view, n, err)
			}
			if diff := cmp.Diff(want, report()); diff != "" {
				t.Errorf("(-whole +sliced):\n%.3000s", diff)
			}
		})
	}
}

func TestOldActionsOfALongHistoryCiteOneRecord(t *testing.T) {
	held := storetest.Load(t, filepath.Join(storetest.Recording(t, "flap-descheduler"), "input"))
	read := func() []schema.ScaleUp {
		reader, err := held.Reader().Snapshot(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		scaleUps, err := reader.ScaleUps(t.Context(), queries.Everything)
		if err != nil {
			t.Fatal(err)
		}
		return scaleUps
	}
	const latest = 2
	want := read()
	if len(want) <= latest || len(want[0].Evidence) < 2 {
		t.Fatalf("there is nothing to abridge in %v", want)
	}
	for i := range want[:len(want)-latest] {
		want[i].Evidence = want[i].Evidence[:1]
	}
	queries.CiteInFull(t, latest)
	if diff := cmp.Diff(want, read()); diff != "" {
		t.Errorf("read whole (-want +got):\n%s", diff)
	}
	queries.SliceFinely(t)
	if diff := cmp.Diff(want, read()); diff != "" {
		t.Errorf("read in slices (-want +got):\n%s", diff)
	}
}

func TestErasGiveTheSameIncidents(t *testing.T) {
	for _, name := range []string{"flap-descheduler", "replicaset-scale-down"} {
		t.Run(name, func(t *testing.T) {
			held := storetest.Load(t, filepath.Join(storetest.Recording(t, name), "input"))
			want := storetest.Report(t, held)
			queries.CutEras(t)
			got := storetest.Report(t, held)
			reader, err := held.Reader().Snapshot(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if eras, err := reader.Eras(t.Context(), queries.Everything); len(eras) < 3 || err != nil {
				t.Fatalf("there are %d eras: %v", len(eras), err)
			}
			// Only eviction loops are not looked for in every era.
			for _, report := range []*schema.Report{&want, &got} {
				report.Checked = slices.DeleteFunc(report.Checked, func(line string) bool { return strings.HasPrefix(line, "Eviction loops") })
			}
			if diff := cmp.Diff(asJSON(t, want), asJSON(t, got)); diff != "" {
				t.Errorf("(-whole +in eras):\n%.3000s", diff)
			}
		})
	}
}

func asJSON(t *testing.T, report schema.Report) string {
	t.Helper()
	text, err := json.MarshalIndent(report, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
