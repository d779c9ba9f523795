package store_test

import (
	"fmt"
	"slices"
	"strings"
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

func docketOf(t *testing.T, incidents ...schema.Incident) *docket.Docket {
	t.Helper()
	made := docket.Of(schema.Report{Incidents: incidents})
	t.Cleanup(func() { _ = made.Close() })
	return made
}

func wantRows(t *testing.T, s *store.Store, query string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, storetest.Rows(t, s, query)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

func TestReplaceIncidentsWithdrawsTheRest(t *testing.T) {
	s := storetest.Open(t)
	link := schema.Link{Time: &noon, What: "it grew", Basis: schema.Stated, Evidence: []schema.Evidence{{Origin: "ca.log:1"}}}
	kept := schema.Incident{ID: "kept", Summary: "new", Chain: []schema.Link{link}}
	must(t, s.ReplaceIncidents(t.Context(), docketOf(t, schema.Incident{ID: "old"}, schema.Incident{ID: "kept"}), store.Basis{}))
	must(t, s.ReplaceIncidents(t.Context(), docketOf(t, kept), store.Basis{}))
	wantRows(t, s, "SELECT id, summary, start, time, what, evidence FROM incidents LEFT JOIN links ON id = incident_id",
		"kept\tnew\t\\N\t2026-05-05 12:00:00.000000000\tit grew\t['ca.log:1']")

	must(t, s.ReplaceIncidents(t.Context(), docketOf(t, schema.Incident{ID: "old"}), store.Basis{}))
	wantRows(t, s, "SELECT id FROM incidents", "old")
}

func TestReplaceIncidentsWritesOnlyWhatDiffers(t *testing.T) {
	s := storetest.Open(t)
	const saves = "SELECT id, max(saved_at) FROM incident_rows GROUP BY id ORDER BY id"
	must(t, s.ReplaceIncidents(t.Context(), docketOf(t, schema.Incident{ID: "a"}, schema.Incident{ID: "b"}), store.Basis{}))
	first := storetest.Rows(t, s, saves)
	namesake := schema.Incident{ID: "b", Summary: "another"}
	must(t, s.ReplaceIncidents(t.Context(), docketOf(t, schema.Incident{ID: "a"}, schema.Incident{ID: "b"}, namesake), store.Basis{}))
	wantRows(t, s, saves, first...)

	must(t, s.ReplaceIncidents(t.Context(), docketOf(t, schema.Incident{ID: "a"}, schema.Incident{ID: "b", Summary: "new"}), store.Basis{}))
	if last := storetest.Rows(t, s, saves); last[0] != first[0] || last[1] == first[1] {
		t.Errorf("only b has changed, but %q became %q", first, last)
	}
}

func TestAnyChangeOutdatesTheCachedIncidents(t *testing.T) {
	const line = "I0505 22:00:01.000000       1 other.go:1] "
	dsn := storetest.DSN(t)
	s := openStore(t, store.Options{DSN: dsn, Private: true})
	storetest.Import(t, s, ingest.Options{}, storetest.File(t, "a.log", line+"a\n"))
	method := "one build"
	basis := func() store.Basis {
		basis, err := s.Basis(t.Context(), method)
		must(t, err)
		return basis
	}
	holds := func() bool {
		holds, err := s.HoldsIncidentsOf(t.Context(), basis())
		must(t, err)
		return holds
	}
	if holds() {
		t.Error("a store that was never correlated holds its incidents")
	}
	for _, change := range []struct {
		name string
		make func()
	}{
		{"another method", func() { method = "another build" }},
		{"an import", func() { storetest.Import(t, s, ingest.Options{}, storetest.File(t, "b.log", line+"b\n")) }},
		{"another path to the same lines", func() { storetest.Import(t, s, ingest.Options{}, storetest.File(t, "c.log", line+"b\n")) }},
		{"a stream's row", func() { tamper(t, dsn, "INSERT INTO fact_rows (kind) VALUES ('eviction')") }},
		{"a saved incident", func() { must(t, s.SaveIncidents(t.Context(), docketOf(t, schema.Incident{ID: "a", Summary: "new"}))) }},
		{"a withdrawn incident", func() { must(t, s.WithdrawIncidents(t.Context(), []schema.Incident{{ID: "a"}})) }},
		{"forget", func() { must(t, s.Forget(t.Context(), store.Selection{Cluster: "none"})) }},
		{"retention", func() { must(t, s.Expire(t.Context(), time.Now().Add(time.Minute))) }},
	} {
		must(t, s.ReplaceIncidents(t.Context(), docketOf(t, schema.Incident{ID: "a"}), basis()))
		if !holds() {
			t.Errorf("outdated before %s", change.name)
		}
		if change.make(); holds() {
			t.Errorf("current after %s", change.name)
		}
	}
}

func TestIncidentsAreReadInLessMemoryThanTheyTake(t *testing.T) {
	const count, links = 2000, 10
	s := storetest.Open(t)
	// Each version is 200 MB.
	for _, version := range []string{"a", "b"} {
		chain := slices.Repeat([]schema.Link{{What: version, Evidence: []schema.Evidence{{Text: strings.Repeat(" ", 10_000)}}}}, links)
		report := docketOf(t)
		for i := range count {
			report.Add(schema.Incident{ID: fmt.Sprint(i), Summary: version, Chain: chain})
		}
		must(t, s.SaveIncidents(t.Context(), report))
	}
	wantRows(t, s, "SELECT summary, what FROM incidents JOIN links ON id = incident_id WHERE id = '0' AND incident_id = '0' AND step = 1", "b\tb")
	type tally struct {
		Rows int `ch:"n"`
	}
	for from, want := range map[string]int{"incidents WHERE summary = 'b'": count, "links WHERE what = 'b'": count * links} {
		got, err := queries.Select[tally](t.Context(), s.Reader(), "SELECT count() AS n FROM "+from+" SETTINGS max_threads = 2, max_memory_usage = 150000000")
		if err != nil || got[0].Rows != want {
			t.Errorf("%s: got %v, want %d: %v", from, got, want, err)
		}
	}
}
