package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

var (
	prodFile = file{1, 1, "x", "prod", []string{"a", "b"}}
	testFile = file{2, 2, "y", "test", []string{"c"}}
)

// holdings gives each input, and then the numbers of records and facts on disk.
func holdings(t *testing.T, s *store.Store) string {
	t.Helper()
	inputs, err := s.Inputs(t.Context())
	must(t, err)
	var text strings.Builder
	for _, input := range inputs {
		fmt.Fprintf(&text, "%s:%d partial=%t notes=%d, ", input.Path, schema.CountRecords(input.Tallies), input.Partial, len(input.Assumptions))
	}
	return text.String() + storetest.Rows(t, s, "SELECT concat((SELECT count() FROM record_rows FINAL), '/', (SELECT count() FROM fact_rows FINAL))")[0]
}

func wantTrueCounts(t *testing.T, s *store.Store) {
	t.Helper()
	tallies, err := s.Reader().SourceCounts(t.Context(), queries.Everything)
	must(t, err)
	if got, want := fmt.Sprint(schema.CountRecords(tallies)), storetest.Rows(t, s, "SELECT count() FROM records")[0]; got != want {
		t.Errorf("%s records are counted, and there are %s", got, want)
	}
}

// killedAfter gives a store whose command ends once it has deleted from a table.
func killedAfter(s *store.Store, table string) *store.Store {
	var fate error
	return s.Watched(func(statement string) error {
		err := fate
		if strings.HasPrefix(statement, "ALTER TABLE "+table) {
			fate = context.Canceled
		}
		return err
	})
}

func TestADeletionCutShortIsFinishedByTheNext(t *testing.T) {
	forget := func(selection store.Selection) func(*store.Store) error {
		return func(s *store.Store) error { return s.Forget(t.Context(), selection) }
	}
	for name, test := range map[string]struct {
		run  func(*store.Store) error
		want string
	}{
		"an input":  {forget(store.Selection{Inputs: []schema.InputID{1}}), "y:1 partial=false notes=0, 1/1"},
		"a cluster": {forget(store.Selection{Cluster: "test"}), "x:2 partial=false notes=0, 2/2"},
		"by age":    {forget(store.Selection{Before: noon.Add(time.Second)}), "x:1 partial=true notes=0, y:1 partial=false notes=0, 2/2"},
		"retention": {func(s *store.Store) error { return s.Expire(t.Context(), time.Now().Add(time.Hour)) }, "0/0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := storetest.Open(t)
			for _, table := range []string{"fact_rows", "record_rows"} {
				commit(t, s, prodFile, testFile)
				if test.run(killedAfter(s, table)) == nil {
					t.Fatalf("it outlived the deletion from %s", table)
				}
				wantTrueCounts(t, s)
				must(t, test.run(s))
				if diff := cmp.Diff(test.want, holdings(t, s)); diff != "" {
					t.Fatalf("killed after %s (-want +got):\n%s", table, diff)
				}
			}
		})
	}
}

func TestAnImportThatEndsDuringForgetIsKept(t *testing.T) {
	for statements := 0; ; statements++ {
		s, left := storetest.Open(t), statements
		commit(t, s, prodFile)
		must(t, s.Watched(func(statement string) error {
			if strings.Contains(statement, "FINAL") {
				if left--; left == -1 {
					commit(t, s, testFile)
				}
			}
			return nil
		}).Forget(t.Context(), store.Selection{Before: noon.Add(time.Second)}))
		if left >= 0 {
			return
		}
		wantRecords(t, s, "prod b x:2", "test c y:1")
	}
}

func TestAnImportThatLosesRowsToForgetIsMarked(t *testing.T) {
	s := storetest.Open(t)
	input := prodFile.write(t, s)
	must(t, s.Forget(t.Context(), store.Selection{Before: noon.Add(time.Second)}))
	must(t, s.Commit(t.Context(), []schema.Input{input}))
	wantTrueCounts(t, s)
	if got := holdings(t, s); !strings.Contains(got, "partial=true") {
		t.Errorf("importing it again would restore nothing: %s", got)
	}
}

func TestForgetDropsOnlyAbandonedImports(t *testing.T) {
	dsn := storetest.DSN(t)
	s := openStore(t, store.Options{DSN: dsn, Private: true})
	prodFile.write(t, s)
	tamper(t, dsn, "ALTER TABLE record_rows UPDATE ingested_at = now() - INTERVAL 2 DAY WHERE 1 SETTINGS mutations_sync = 2")
	testFile.write(t, s)
	must(t, s.Forget(t.Context(), store.Selection{Cluster: "other"}))
	if got := holdings(t, s); got != "1/1" {
		t.Errorf("got %s, want only the rows of the import that may be running", got)
	}
}
