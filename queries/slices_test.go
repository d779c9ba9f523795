package queries_test

import (
	"encoding/json"
	"path/filepath"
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
			report := func() string {
				text, err := json.MarshalIndent(storetest.Report(t, held), "", " ")
				if err != nil {
					t.Fatal(err)
				}
				return string(text)
			}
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
