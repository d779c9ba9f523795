package analysis_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/storetest"
)

func TestAgesYieldToStatedTimes(t *testing.T) {
	dir := storetest.Recording(t, "flap-descheduler")
	table := filepath.Join(dir, "other-forms", "events.txt")
	copiedLater := time.Date(2027, 1, 2, 19, 5, 3, 0, time.UTC)
	if err := os.Chtimes(table, copiedLater, copiedLater); err != nil {
		t.Fatal(err)
	}
	both := storetest.Load(t, filepath.Join(dir, "input", "events.json"), table)
	got := storetest.Rows(t, both, "SELECT (SELECT count() FROM scale_ups), (SELECT count() FROM node_removals), (SELECT count() FROM preemptions)")
	if diff := cmp.Diff([]string{"5\t5\t20"}, got); diff != "" {
		t.Errorf("scale-ups, removals and preemptions (-want +got):\n%s", diff)
	}
}
