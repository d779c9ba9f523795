package queries_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"backwake/ingest"
	"backwake/internal/storetest"
	"backwake/queries"
)

// Each archive is a synthetic case: a sentence, its input files, and the rows
// that it should give as the file "want". All share a store, as clusters.
func TestNodeViewsGiveOneRowPerAction(t *testing.T) {
	archives, err := filepath.Glob("testdata/nodes/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatal("no cases", err)
	}
	into, want := storetest.Open(t), map[string][]string{}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		var inputs []string
		for _, file := range archive.Files {
			if file.Name == "want" {
				want[name] = strings.Split(strings.TrimSpace(string(file.Data)), "\n")
			} else {
				inputs = append(inputs, storetest.File(t, file.Name, string(file.Data)))
			}
		}
		storetest.Import(t, into, ingest.Options{Cluster: name, CapturedAt: time.Date(2025, 3, 14, 11, 0, 0, 0, time.UTC)}, inputs...)
	}
	got := nodeRows(t, into)
	for name := range want {
		if diff := cmp.Diff(strings.Join(want[name], "\n"), strings.Join(got[name], "\n")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAWindowKeepsTheRecordsBeyondItsEdge(t *testing.T) {
	from := storetest.Load(t, storetest.File(t, "ca.log", `2025-03-14T10:00:00.1Z I0314 10:00:00.100000 1 a.go:1] Final scale-up plan: [{workers 1->2 (max: 5)}]
2025-03-14T10:00:09.1Z I0314 10:00:09.100000 1 a.go:1] Scale-up: setting group workers size to 2
2025-03-14T10:02:00.1Z I0314 10:02:00.100000 1 a.go:1] Scale up in group workers finished successfully in 2m
`))
	edge := time.Date(2025, 3, 14, 10, 0, 5, 0, time.UTC)
	before, err := from.Reader().ScaleUps(t.Context(), queries.Window{Until: edge})
	if err != nil || len(before) != 1 || len(before[0].Evidence()) != 3 {
		t.Errorf("before the edge: %+v, %v; want one scale-up with three records", before, err)
	}
	after, err := from.Reader().ScaleUps(t.Context(), queries.Window{Since: edge})
	if err != nil || len(after) != 0 {
		t.Errorf("after the edge: %+v, %v; want none", after, err)
	}
}
