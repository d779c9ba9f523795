package store_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/internal/docket"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, opts store.Options) *store.Store {
	t.Helper()
	opened, err := store.Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

// openTogether opens a store as several commands do that start at once.
func openTogether(t *testing.T, opts store.Options) {
	t.Helper()
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() {
			opened, err := store.Open(t.Context(), opts)
			if err != nil {
				t.Error(err)
				return
			}
			opened.Close()
		})
	}
	starts.Wait()
}

// contents renders a store's report, and the rows of the views that users read.
func contents(t *testing.T, of *store.Store) map[string]string {
	t.Helper()
	report := storetest.Report(t, of)
	must(t, of.ReplaceIncidents(t.Context(), docket.Of(report), store.Basis{}))
	text, err := json.MarshalIndent(report, "", " ")
	must(t, err)
	all := map[string]string{"report": string(text)}
	all["filtered"] = storetest.Rows(t, of, "SELECT count() FROM records WHERE time > '2027-01-02 17:55:00'")[0]
	gaps, err := of.Reader().Gaps(t.Context(), queries.Everything)
	must(t, err)
	all["gaps"] = fmt.Sprint(gaps)
	for _, view := range queries.ViewNames() {
		all[view] = strings.Join(storetest.Rows(t, of, "SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM "+view), "")
	}
	return all
}

func TestTwoShardsAreOneStore(t *testing.T) {
	nodes := storetest.Cluster(t, 2, 1, "")
	native, http := nodes[0].Native, nodes[1].HTTP
	openTogether(t, store.Options{DSN: native, Cluster: storetest.ClusterName})
	// The other server, over HTTP, knows that it is a shard without being told.
	first, second := openStore(t, store.Options{DSN: native, Cluster: storetest.ClusterName}), openStore(t, store.Options{DSN: http})

	recording := storetest.Recording(t, "flap-descheduler")
	paths := []string{filepath.Join(recording, "input"), filepath.Join(recording, "other-forms"), storetest.File(t, "cut.json", `{"kind":"Event",`)}
	storetest.Import(t, second, ingest.Options{}, paths...)
	want := contents(t, storetest.Load(t, paths...))
	if !strings.Contains(want["report"], `"problem"`) {
		t.Fatal("the recording shows no problem")
	}
	for name, shard := range map[string]*store.Store{"native": first, "HTTP": second} {
		if diff := cmp.Diff(want, contents(t, shard)); diff != "" {
			t.Errorf("%s (-one server +two shards):\n%.4000s", name, diff)
		}
		if got := storetest.Rows(t, shard, "SELECT count() > 0, count() < (SELECT count() FROM record_rows) FROM record_rows_local"); got[0] != "1\t1" {
			t.Errorf("%s: the shard has some rows, and not all: %q", name, got)
		}
	}

	const left = "SELECT count() FROM record_rows WHERE time BETWEEN '1971-01-01' AND '2027-01-02 17:55:00'"
	must(t, second.Forget(t.Context(), store.Selection{Before: time.Date(2027, time.January, 2, 17, 55, 0, 0, time.UTC)}))
	if got := storetest.Rows(t, first, left); got[0] != "0" {
		t.Errorf("forget left %s records", got[0])
	}
	must(t, first.Expire(t.Context(), time.Now().Add(time.Minute)))
	if got := storetest.Rows(t, second, "SELECT (SELECT count() FROM record_rows) + (SELECT count() FROM fact_rows) + (SELECT count() FROM object_rows)"); got[0] != "0" {
		t.Errorf("retention left %s rows", got[0])
	}
}

func TestAStoreStaysAsItWasMade(t *testing.T) {
	dsn := storetest.DSN(t)
	if _, err := store.Open(t.Context(), store.Options{DSN: dsn, Cluster: "typo"}); err == nil || !strings.Contains(err.Error(), `no cluster named "typo"`) {
		t.Errorf("with an unknown cluster: %v", err)
	}
	openTogether(t, store.Options{DSN: dsn})
	if _, err := store.Open(t.Context(), store.Options{DSN: dsn, Cluster: storetest.ClusterName}); err == nil || !strings.Contains(err.Error(), "made on one server") {
		t.Errorf("with a cluster, later: %v", err)
	}
	unsynced := storetest.Rows(t, openStore(t, store.Options{DSN: dsn}), `SELECT name FROM system.tables
		WHERE database = currentDatabase() AND engine != 'View' AND name != 'version_rows' AND engine_full NOT LIKE '%fsync_after_insert = 1%'`)
	if len(unsynced) > 0 {
		t.Errorf("a server does not sync %v", unsynced)
	}
}

func TestRetentionCountsFromWhenRowsWereStored(t *testing.T) {
	const line = "I0505 23:00:18.881836 1 scale_up.go:533] Final scale-up plan: [{workers 26->27 (max: 30)}]\n"
	opened, path := storetest.Open(t), storetest.File(t, "old.log", line)
	count := func() string { return storetest.Rows(t, opened, "SELECT count() FROM scale_ups")[0] }
	storetest.Import(t, opened, ingest.Options{Year: 2020}, path)
	must(t, opened.Expire(t.Context(), time.Now().Add(-time.Hour)))
	kept := count()
	must(t, opened.Expire(t.Context(), time.Now().Add(time.Hour)))
	expired := count()
	storetest.Import(t, opened, ingest.Options{Year: 2020}, path)
	if got := []string{kept, expired, count()}; !cmp.Equal(got, []string{"1", "0", "1"}) {
		t.Errorf("scale-ups when fresh, when expired, and when imported again: %v", got)
	}
}

func TestAForgottenClusterLeavesItsStream(t *testing.T) {
	opened := storetest.Open(t)
	stream := schema.Input{ID: 1, Digest: 1, Path: "logs/0", Stream: true}
	var batch schema.Batch
	for i, cluster := range []string{"", "prod", "test"} {
		batch.Records = append(batch.Records, schema.Record{Position: schema.Position{Input: 1, Line: uint64(i)}, Cluster: cluster, Source: schema.SourceLog})
		stream.Tallies = append(stream.Tallies, schema.Tally{Cluster: cluster, Source: schema.SourceLog})
	}
	must(t, opened.Write(t.Context(), &batch))
	must(t, opened.Commit(t.Context(), []schema.Input{stream}))
	must(t, opened.Forget(t.Context(), store.Selection{Cluster: "test"}))
	if got := storetest.Rows(t, opened, "SELECT cluster FROM records"); !cmp.Equal(got, []string{"prod", "prod"}) {
		t.Errorf("the record without a name did not join the only cluster left: %q", got)
	}
}

func TestPublicViewsAreMadeWhenFirstRead(t *testing.T) {
	opened := openStore(t, store.Options{Dir: t.TempDir()})
	_, before := queries.Select[struct{}](t.Context(), opened.Reader(), "SELECT 1 FROM scale_ups")
	conn, err := opened.OpenReadOnly(t.Context(), "SELECT count() FROM scale_ups")
	must(t, err)
	defer conn.Close()
	var scaleUps uint64
	if err := conn.QueryRow(t.Context(), "SELECT count() FROM scale_ups").Scan(&scaleUps); err != nil || before == nil {
		t.Errorf("reading the view gave %v before, and %v after", before, err)
	}
}

func TestHTTPSTakesAWriteOfManyBlocks(t *testing.T) {
	dsn, err := url.Parse(storetest.Cluster(t, 1, 1, "")[0].HTTP)
	must(t, err)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: dsn.Host}))
	defer proxy.Close()
	dsn.Scheme, dsn.Host, dsn.RawQuery = "https", proxy.Listener.Addr().String(), "skip_verify=true"
	opened := openStore(t, store.Options{DSN: dsn.String(), Private: true})
	const lines = 10_000
	storetest.Import(t, opened, ingest.Options{}, storetest.File(t, "app.log", strings.Repeat("I0505 23:00:18.881836 1 main.go:10] hello\n", lines)))
	stored, err := queries.Select[struct {
		Count int `ch:"n"`
	}](t.Context(), opened.Reader(), "SELECT count() AS n FROM record_rows WHERE caller = 'main.go:10'")
	if err != nil || stored[0].Count != lines {
		t.Errorf("stored %v, %v", stored, err)
	}
}

func TestALoginIsNeverQuoted(t *testing.T) {
	dsn, err := url.Parse(storetest.DSN(t))
	must(t, err)
	for _, scheme := range []string{"clickhouse", "http"} {
		dsn.Scheme, dsn.User = scheme, url.UserPassword("owner", "hunter2")
		if _, err := store.Open(t.Context(), store.Options{DSN: dsn.String()}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", scheme, err)
		}
	}
}
