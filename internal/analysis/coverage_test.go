package analysis_test

import (
	"slices"
	"testing"
	"time"

	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/storetest"
	"backwake/queries"
)

func TestAnEmptyWindowSaysWhereTheRecordsAre(t *testing.T) {
	held := storetest.Open(t)
	storetest.Import(t, held, ingest.Options{Cluster: "prod", Year: 2025}, "../../examples/flapping-paste.txt")
	want := []string{"The records of cluster prod run from 2025-05-05T22:42:14Z to 2025-05-06T00:30:22Z."}
	for _, window := range []queries.Window{{Cluster: "staging"}, {Cluster: queries.AllClusters, Since: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}} {
		report, err := analysis.Run(t.Context(), held.Reader(), analysis.Options{Window: window})
		if err != nil || !slices.Equal(report.Checked, want) {
			t.Errorf("%v gave %q, %v", window, report.Checked, err)
		}
	}
}
