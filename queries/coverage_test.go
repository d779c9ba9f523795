package queries_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

// syntheticLog has a line for each minute from first to last.
func syntheticLog(first, last int) string {
	var log strings.Builder
	for minute := first; minute <= last; minute++ {
		fmt.Fprintf(&log, "I0505 12:%02d:00.000000       1 static_autoscaler.go:276] Starting main loop\n", minute)
	}
	return log.String()
}

func TestTalliesCountAsTheRecordsDo(t *testing.T) {
	held := storetest.Open(t)
	storetest.Import(t, held, ingest.Options{Year: 2025},
		storetest.File(t, "alone.log", syntheticLog(0, 9)+"Some prose.\n"),
		storetest.File(t, "early.log", syntheticLog(20, 29)), storetest.File(t, "late.log", syntheticLog(25, 34)))
	storetest.Import(t, held, ingest.Options{Year: 2025, Cluster: "prod"}, storetest.File(t, "named.log", syntheticLog(40, 49)))

	minute := func(n int) time.Time { return time.Date(2025, 5, 5, 12, n, 0, 0, time.UTC) }
	ends := []time.Time{{}, minute(0), minute(5), minute(9), minute(15), minute(27), minute(55)}
	for i, since := range ends {
		for j, until := range ends {
			window := queries.Window{Cluster: []string{queries.AllClusters, "prod", "other"}[(i+j)%3], Since: since, Until: until}
			if j > 0 && j < i {
				continue
			}
			got, err := held.Reader().SourceCounts(t.Context(), window)
			if err != nil {
				t.Fatal(err)
			}
			want, err := queries.Select[schema.Tally](t.Context(), held.Reader(),
				"SELECT cluster, source, "+queries.TallyColumns+" FROM records_in("+queries.WindowCall+") GROUP BY ALL ORDER BY ALL", window.Args()...)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%v (-records +tallies):\n%s", window, diff)
			}
		}
	}
}

func TestEveryWayOfOverlappingGivesEachRecordOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 6 {
		var files []string
		minutes := map[int]bool{}
		for i := range 4 {
			first := random.IntN(40)
			last := first + random.IntN(20)
			for minute := first; minute <= last; minute++ {
				minutes[minute] = true
			}
			files = append(files, storetest.File(t, fmt.Sprint(i, ".log"), syntheticLog(first, last)))
		}
		held := storetest.Open(t)
		storetest.Import(t, held, ingest.Options{Year: 2025}, files...)
		if got := storetest.Rows(t, held, "SELECT count(), uniqExact(time) FROM records"); got[0] != fmt.Sprintf("%d\t%[1]d", len(minutes)) {
			t.Errorf("%d minutes give these records and times: %s", len(minutes), got[0])
		}
	}
}

func TestALoneFileIsReportedAlikeWithoutItsRecords(t *testing.T) {
	const paste = "../examples/flapping-paste.txt"
	lean, err := store.Open(t.Context(), store.Options{Scratch: true})
	if err != nil {
		t.Fatal(err)
	}
	defer lean.Close()
	storetest.Import(t, lean, ingest.Options{CountOnly: true}, paste)
	if diff := cmp.Diff(storetest.Report(t, storetest.Load(t, paste)), storetest.Report(t, lean)); diff != "" {
		t.Errorf("(-stored +counted):\n%s", diff)
	}
	if got := storetest.Rows(t, lean, "SELECT count() FROM records"); got[0] != "0" {
		t.Errorf("%s records were stored", got)
	}
}
