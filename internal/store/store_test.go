package store_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var noon = time.Date(2026, 5, 5, 12, 0, 0, 0, time.UTC)

// file is a synthetic input whose lines are a second apart unless they repeat.
type file struct {
	id, digest    uint64
	path, cluster string
	lines         []string
}

func (f file) write(t *testing.T, into *store.Store) schema.Input {
	t.Helper()
	var batch schema.Batch
	tally := schema.Tally{Cluster: f.cluster, Source: schema.SourceAutoscaler, Records: uint64(len(f.lines))}
	for i, line := range f.lines {
		position := schema.Position{Input: schema.InputID(f.id), Line: uint64(i + 1)}
		at := noon.Add(time.Duration(line[0]-'a') * time.Second)
		batch.Records = append(batch.Records, schema.Record{
			Position: position, Cluster: f.cluster, Time: at, Source: tally.Source, Format: schema.FormatLog, Message: line,
		})
		batch.Facts = append(batch.Facts, schema.Fact{
			Sighting: schema.Sighting{Position: position, Cluster: f.cluster, Time: at}, Kind: schema.FactNodeAdded, Node: line, Text: line,
		})
		if i == 0 {
			tally.From = at
		}
		tally.To = at
	}
	if err := into.Write(t.Context(), &batch); err != nil {
		t.Fatal(err)
	}
	return schema.Input{ID: schema.InputID(f.id), Digest: f.digest, Path: f.path, Tallies: []schema.Tally{tally}}
}

func commit(t *testing.T, into *store.Store, files ...file) {
	t.Helper()
	for _, f := range files {
		if err := into.Commit(t.Context(), []schema.Input{f.write(t, into)}); err != nil {
			t.Fatal(err)
		}
	}
}

func wantRecords(t *testing.T, from *store.Store, want ...string) {
	t.Helper()
	got := storetest.Rows(t, from, "SELECT concat(cluster, ' ', message, ' ', origin) FROM records ORDER BY ALL")
	if diff := cmp.Diff(append([]string{}, want...), got); diff != "" {
		t.Errorf("records (-want +got):\n%s", diff)
	}
}

func TestRowsShowOnlyOnceCommitted(t *testing.T) {
	s := storetest.Open(t)
	log := file{1, 1, "/logs/ca.log", "", []string{"a", "b"}}
	log.write(t, s)
	wantRecords(t, s)
	commit(t, s, log, log)
	wantRecords(t, s, " a ca.log:1", " b ca.log:2")
}

func TestOverlappingInputsMergeAndCiteTheLeastOrigin(t *testing.T) {
	first := file{1, 1, "/one/ca.log", "", []string{"a", "b", "b", "c"}}
	second := file{2, 2, "/two/ca.log", "", []string{"b", "c", "d"}}
	for _, order := range [][]file{{first, second}, {second, first}} {
		s := storetest.Open(t)
		commit(t, s, order...)
		wantRecords(t, s, " a one/ca.log:1", " b one/ca.log:2", " b one/ca.log:3", " c one/ca.log:4", " d two/ca.log:3")
		facts, err := s.Reader().Facts(t.Context(), queries.Everything, queries.FactFilter{Kinds: []schema.FactKind{schema.FactNodeAdded}})
		if err != nil {
			t.Fatal(err)
		}
		var origins []string
		for _, fact := range facts {
			origins = append(origins, fact.Origin)
		}
		if diff := cmp.Diff([]string{"one/ca.log:1", "one/ca.log:2", "one/ca.log:4", "two/ca.log:3"}, origins); diff != "" {
			t.Errorf("facts (-want +got):\n%s", diff)
		}
	}
}

func TestAnotherReadingReplacesTheFirst(t *testing.T) {
	s := storetest.Open(t)
	commit(t, s, file{1, 7, "ca.log", "old", []string{"a"}}, file{2, 7, "ca.log", "new", []string{"a"}})
	wantRecords(t, s, "new a ca.log:1")
	if got := storetest.Rows(t, s, "SELECT count() FROM record_rows"); got[0] != "1" {
		t.Errorf("%s rows are on disk, want 1", got[0])
	}
}

func TestRecordsWithoutAClusterJoinOnlyASoleOne(t *testing.T) {
	s := storetest.Open(t)
	commit(t, s, file{1, 1, "x", "", []string{"a"}}, file{2, 2, "y", "prod", []string{"b"}})
	wantRecords(t, s, "prod a x:1", "prod b y:1")
	commit(t, s, file{3, 3, "z", "test", []string{"c"}})
	wantRecords(t, s, " a x:1", "prod b y:1", "test c z:1")
}

func TestFactFilters(t *testing.T) {
	s := storetest.Open(t)
	commit(t, s, file{1, 1, "x", "", []string{"a", "b", "c", "d'\\\t", "e"}})
	second := func(n time.Duration) time.Time { return noon.Add(n * time.Second) }
	for want, filter := range map[string]queries.FactFilter{
		`["a","b","e"]`: {Around: []schema.Span{{From: second(4), To: second(9)}, {From: second(-1), To: second(1)}}},
		`["d'\\\t"]`:    {Nodes: []string{"d'\\\t"}},
		`null`:          {NamePrefixes: []string{"web-", "api-1-"}},
	} {
		filter.Kinds = []schema.FactKind{schema.FactNodeAdded}
		facts, err := s.Reader().Facts(t.Context(), queries.Everything, filter)
		if err != nil {
			t.Fatal(err)
		}
		var nodes []string
		for _, fact := range facts {
			nodes = append(nodes, fact.Node)
		}
		if got, _ := json.Marshal(nodes); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestForget(t *testing.T) {
	for name, test := range map[string]struct {
		selection store.Selection
		records   []string
		inputs    []string
	}{
		"an input":  {store.Selection{Inputs: []schema.InputID{1}}, []string{"test c y:1"}, []string{"y\tfalse"}},
		"a cluster": {store.Selection{Cluster: "test"}, []string{"prod a x:1", "prod b x:2"}, []string{"x\tfalse"}},
		"by age":    {store.Selection{Before: noon.Add(time.Second)}, []string{"prod b x:2", "test c y:1"}, []string{"x\ttrue", "y\tfalse"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := storetest.Open(t)
			commit(t, s, file{1, 1, "x", "prod", []string{"a", "b"}}, file{2, 2, "y", "test", []string{"c"}})
			if err := s.Forget(t.Context(), test.selection); err != nil {
				t.Fatal(err)
			}
			wantRecords(t, s, test.records...)
			if diff := cmp.Diff(test.inputs, storetest.Rows(t, s, "SELECT name, partial FROM inputs ORDER BY name")); diff != "" {
				t.Errorf("inputs (-want +got):\n%s", diff)
			}
			if got := storetest.Rows(t, s, "SELECT count() = (SELECT count() FROM record_rows) FROM fact_rows"); got[0] != "1" {
				t.Error("facts outlived their records")
			}
		})
	}
}
