package queries_test

import (
	"encoding/json"
	"path/filepath"
	"runtime"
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

func TestALongHistoryKeepsEveryCitation(t *testing.T) {
	held := storetest.Load(t, filepath.Join(storetest.Recording(t, "flap-descheduler"), "input"))
	read := func() []schema.ScaleUp {
		reader, err := held.Reader().Snapshot(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		scaleUps, err := reader.ScaleUps(t.Context(), queries.Everything)
		if err != nil || len(scaleUps) < 3 || len(scaleUps[0].Evidence()) < 2 {
			t.Fatalf("there is little to pack in %v: %v", scaleUps, err)
		}
		return scaleUps
	}
	want := read()
	queries.SliceFinely(t)
	got := read()
	if _, quoted := got[0].Cited.(schema.Quoted); quoted {
		t.Error("the evidence is not packed")
	}
	for range 2 {
		if diff := cmp.Diff(want, got, cmp.Transformer("unpacked", schema.Citations.Evidence)); diff != "" {
			t.Errorf("(-whole +sliced):\n%s", diff)
		}
		// This drops what was unpacked.
		runtime.GC()
	}
}

func TestErasGiveTheSameReport(t *testing.T) {
	for _, name := range []string{"flap-descheduler", "flap-cronjob-decoy", "replicaset-scale-down"} {
		t.Run(name, func(t *testing.T) {
			held := storetest.Load(t, filepath.Join(storetest.Recording(t, name), "input"))
			want := storetest.Report(t, held)
			queries.CutEras(t)
			reader, err := held.Reader().Snapshot(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if eras, err := reader.Eras(t.Context(), queries.Everything); len(eras) < 3 || err != nil {
				t.Fatalf("there are %d eras: %v", len(eras), err)
			}
			if diff := cmp.Diff(asJSON(t, want), asJSON(t, storetest.Report(t, held))); diff != "" {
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
