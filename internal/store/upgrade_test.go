package store_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/schema"
)

func TestReleasedStoresOpenWhole(t *testing.T) {
	contents, err := os.ReadFile("testdata/contents.sql")
	must(t, err)
	archives, err := filepath.Glob("testdata/*.tar.gz")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no released store: %v", err)
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			dir := t.TempDir()
			must(t, exec.CommandContext(t.Context(), "tar", "-xzf", archive, "-C", dir).Run())
			opened := openStore(t, store.Options{Dir: dir})

			kept, err := os.ReadFile(strings.TrimSuffix(archive, "tar.gz") + "csv")
			must(t, err)
			want := strings.Split(strings.ReplaceAll(strings.TrimSpace(string(kept)), ",", "\t"), "\n")[1:]
			if diff := cmp.Diff(want, storetest.Rows(t, opened, string(contents))); diff != "" {
				t.Errorf("contents (-released +now):\n%s", diff)
			}
			if !slices.ContainsFunc(storetest.Report(t, opened).Incidents, func(incident schema.Incident) bool {
				return incident.Cluster == "demo" && incident.Cause.Type == "descheduler" && incident.Cause.Confidence == schema.Proven
			}) {
				t.Error("the descheduler is no longer proven")
			}
		})
	}
}

// tamper runs statements on a store, behind backwake's back.
func tamper(t *testing.T, dsn string, statements ...string) {
	t.Helper()
	login, err := clickhouse.ParseDSN(dsn)
	must(t, err)
	conn, err := clickhouse.Open(login)
	must(t, err)
	defer conn.Close()
	for _, statement := range statements {
		must(t, conn.Exec(t.Context(), statement))
	}
}

func TestABetterParserRebuildsFactsFromTheRecords(t *testing.T) {
	opts := store.Options{DSN: storetest.DSN(t), Private: true}
	first := openStore(t, opts)
	storetest.Import(t, first, ingest.Options{}, filepath.Join(storetest.Recording(t, "flap-descheduler"), "input"))
	want := storetest.Report(t, first)

	// The older parser missed the evictions and the objects, and misread every group.
	tamper(t, opts.DSN,
		"CREATE TABLE misread ENGINE = Memory AS SELECT * REPLACE (0 AS parser_version, 'misread' AS group_name, ordinal + 100 AS ordinal) FROM fact_rows WHERE kind != 'eviction'",
		"TRUNCATE fact_rows", "TRUNCATE object_rows", "INSERT INTO fact_rows SELECT * FROM misread",
		"INSERT INTO version_rows SELECT * REPLACE (0 AS parsers, now64(9) AS saved_at) FROM version_rows")
	if cmp.Equal(want, storetest.Report(t, first)) {
		t.Fatal("the older parser's facts give the same report")
	}

	var notices strings.Builder
	opts.Notices = &notices
	openStore(t, opts)
	if diff := cmp.Diff(want, storetest.Report(t, openStore(t, opts))); diff != "" {
		t.Errorf("report (-imported +rebuilt):\n%s", diff)
	}
	if got := strings.Count(notices.String(), "rebuilding"); got != 1 {
		t.Errorf("two openings told of %d rebuilds", got)
	}
}

func TestANewerStoreIsRefused(t *testing.T) {
	for _, version := range []string{"tables", "parsers"} {
		opts := store.Options{DSN: storetest.DSN(t), Private: true}
		openStore(t, opts)
		tamper(t, opts.DSN, "INSERT INTO version_rows SELECT * REPLACE ("+version+" + 1 AS "+version+", now64(9) AS saved_at) FROM version_rows")
		if _, err := store.Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "upgrade backwake") {
			t.Errorf("newer %s: %v", version, err)
		}
	}
}
