package ingest_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/schema"
)

// fileTime is the time of the files that the tests write.
var fileTime = time.Date(2026, time.June, 1, 12, 0, 0, 0, time.UTC)

// memory is a sink that keeps a copy of all that it is given.
type memory struct {
	schema.Batch
	mutex     sync.Mutex
	writes    int
	committed []schema.Input
}

func (m *memory) Write(_ context.Context, batch *schema.Batch) error { return m.keep(batch, 1) }

func (m *memory) keep(batch *schema.Batch, writes int) error {
	encoded, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	var copied schema.Batch
	if err := json.Unmarshal(encoded, &copied); err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.writes += writes
	m.Records, m.Facts = append(m.Records, copied.Records...), append(m.Facts, copied.Facts...)
	m.Objects, m.Rejects = append(m.Objects, copied.Objects...), append(m.Rejects, copied.Rejects...)
	return nil
}

// WriteRecords gives up after one block and starts again, as a retry does.
func (m *memory) WriteRecords(_ context.Context, blocks iter.Seq[[]schema.Record]) error {
	for range blocks {
		break
	}
	for block := range blocks {
		if err := m.keep(&schema.Batch{Records: block}, 0); err != nil {
			return err
		}
	}
	return nil
}

func (m *memory) Commit(_ context.Context, inputs []schema.Input) error {
	m.committed = append(m.committed, inputs...)
	return nil
}

func (*memory) DateLandmarks(context.Context, []schema.Landmark) ([]schema.DatedLandmark, error) {
	return nil, nil
}

func (m *memory) Inputs(context.Context) ([]schema.Input, error) { return m.committed, nil }

func comparePositions(a, b schema.Position) int {
	return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Item, b.Item))
}

// imported is what an import left behind, with the rows in order of position.
type imported struct {
	ingest.Result
	*memory
}

func read(t testing.TB, options ingest.Options, paths ...string) imported {
	t.Helper()
	sink := &memory{}
	result, err := ingest.Import(t.Context(), sink, paths, options)
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(sink.Records, func(a, b schema.Record) int { return comparePositions(a.Position, b.Position) })
	slices.SortStableFunc(sink.Facts, func(a, b schema.Fact) int { return comparePositions(a.Position, b.Position) })
	slices.SortStableFunc(sink.Objects, func(a, b schema.Object) int { return comparePositions(a.Position, b.Position) })
	slices.SortFunc(sink.Rejects, func(a, b schema.Reject) int { return comparePositions(a.Position, b.Position) })
	for i := 1; i < len(sink.Records); i++ {
		if sink.Records[i].Position == sink.Records[i-1].Position {
			t.Fatalf("two records are at %+v", sink.Records[i].Position)
		}
	}
	return imported{result, sink}
}

func readText(t testing.TB, text string) imported {
	t.Helper()
	return read(t, ingest.Options{}, write(t, t.TempDir(), "input", text))
}

func write(t testing.TB, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, fileTime, fileTime)); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// known renders the records that were recognized.
func (i imported) known() []string {
	var lines []string
	for _, r := range i.Records {
		if r.Source != schema.SourceUnrecognized {
			lines = append(lines, fmt.Sprint(r.Time.Format(time.RFC3339Nano), " ", r.Source, " ", r.Message))
		}
	}
	return lines
}

// outline renders each record as its line and format, and each reject as its line.
func (i imported) outline() string {
	var parts []string
	for _, record := range i.Records {
		parts = append(parts, fmt.Sprint(record.Line, ":", record.Format))
	}
	for _, reject := range i.Rejects {
		parts = append(parts, fmt.Sprint(reject.Line, ":rejected"))
	}
	return strings.Join(parts, " ")
}

func (i imported) assumptions() (all []string) {
	for _, input := range i.Result.Inputs {
		all = append(all, input.Assumptions...)
	}
	return all
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func quoted(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}
