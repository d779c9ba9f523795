package queries_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/storetest"
	"backwake/queries"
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
