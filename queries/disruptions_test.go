package queries_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/storetest"
	"backwake/queries"
)

func TestOneReadOfDisruptionsGivesItsThreeViews(t *testing.T) {
	reader := storetest.Load(t, filepath.Join(storetest.Recording(t, "flap-descheduler"), "input")).Reader()
	var all []queries.Disruption
	if err := reader.Disruptions(t.Context(), queries.Everything, func(d queries.Disruption) { all = append(all, d) }); err != nil {
		t.Fatal(err)
	}
	disruptions := queries.Disruptions(slices.Values(all))
	deletions, err := reader.PodDeletions(t.Context(), queries.Everything, disruptions)
	if err != nil {
		t.Fatal(err)
	}
	sameAsView(t, reader, "evictions", disruptions.Evictions(queries.Everything))
	sameAsView(t, reader, "preemptions", disruptions.Preemptions(queries.Everything))
	sameAsView(t, reader, "pod_deletions", deletions)
}

func sameAsView[T any, Row queries.ActionRow[T]](t *testing.T, reader *queries.Reader, view string, got []T) {
	t.Helper()
	want, err := queries.Actions[T, Row](t.Context(), reader, view, queries.Everything)
	if err != nil || len(want) == 0 {
		t.Fatalf("%s has %d rows: %v", view, len(want), err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-view +shared):\n%.3000s", view, diff)
	}
}
