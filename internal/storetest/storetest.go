// Package storetest gives tests a store in real ClickHouse, and the recordings
// to fill it with.
package storetest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/engine"
	"backwake/internal/store"
	"backwake/queries"
	"backwake/schema"
)

var (
	// The tests of a package share one engine, each in a database of its own.
	shared      *engine.Engine
	startShared = sync.OnceValue(func() (err error) {
		shared, err = engine.Open(context.Background(), engine.Options{Scratch: true, Notices: os.Stderr})
		return err
	})
	databases atomic.Int64
)

// Main is the body of TestMain in a package that uses a store.
func Main(m *testing.M) {
	engine.RunIfChild()
	m.Run()
	if shared != nil {
		_ = shared.Close() // The engine stops with the process in any case.
	}
}

// DSN names a new database on the shared engine.
func DSN(t testing.TB) string {
	t.Helper()
	if err := startShared(); err != nil {
		t.Fatal(err)
	}
	addr, err := shared.Addr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	owner := shared.Owner()
	dsn := url.URL{Scheme: "clickhouse", User: url.UserPassword(owner.User, owner.Password), Host: addr, Path: fmt.Sprint("test_", databases.Add(1))}
	return dsn.String()
}

// Open gives an empty store that lasts as long as the test.
func Open(t testing.TB) *store.Store {
	t.Helper()
	opened, err := store.Open(t.Context(), store.Options{DSN: DSN(t), Private: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

// Import reads the paths into the store, and fails the test if one is refused.
func Import(t testing.TB, into *store.Store, opts ingest.Options, paths ...string) ingest.Result {
	t.Helper()
	result, err := ingest.Import(t.Context(), into, paths, opts)
	if err == nil {
		err = result.Err()
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Load gives a store that holds the paths.
func Load(t testing.TB, paths ...string) *store.Store {
	t.Helper()
	opened := Open(t)
	Import(t, opened, ingest.Options{}, paths...)
	return opened
}

// Report correlates all that a store holds.
func Report(t testing.TB, from *store.Store) schema.Report {
	t.Helper()
	report, err := analysis.Run(t.Context(), from.Reader(), analysis.Options{Window: queries.Everything})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// Rows runs a query and gives each row as tab-separated text, with NULL as \N.
func Rows(t testing.TB, from *store.Store, query string) []string {
	t.Helper()
	type row struct {
		Text string `ch:"row_text"`
	}
	// This creates the public views.
	readOnly, err := from.OpenReadOnly(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	rows, err := queries.Select[row](t.Context(), from.Reader(), "SELECT formatRowNoNewline('TSVRaw', *) AS row_text FROM ("+query+") SETTINGS query_plan_remove_redundant_sorting = 0, max_threads = 1")
	if err != nil {
		t.Fatal(err)
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.Text
	}
	return lines
}

// File writes a file that lasts as long as the test, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
