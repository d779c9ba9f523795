package store_test

import (
	"testing"

	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/schema"
)

func TestOnlyAWriteResumesMerges(t *testing.T) {
	dir := t.TempDir()
	open := func() *store.Store {
		opened, err := store.Open(t.Context(), store.Options{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = opened.Close() })
		return opened
	}
	merge := func(in *store.Store) error { return in.Exec(t.Context(), "OPTIMIZE TABLE record_rows FINAL") }
	first := open()
	file{id: 1, lines: []string{"a"}}.write(t, first)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	again := open()
	if merge(again) == nil {
		t.Error("a table that was only read can be merged")
	}
	file{id: 2, lines: []string{"b"}}.write(t, again)
	if err := merge(again); err != nil {
		t.Errorf("a table that was written cannot be merged: %v", err)
	}
}

func TestOnlyALongImportGathersItsFacts(t *testing.T) {
	const long = 6
	store.GatherAfter(t, long)
	for writes, want := range map[uint64]string{long - 1: "5 parts, 5 facts", long: "1 parts, 6 facts"} {
		opened, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = opened.Close() })
		var inputs []schema.Input
		for id := range writes {
			inputs = append(inputs, file{id: id + 1, digest: id + 1, lines: []string{"a"}}.write(t, opened))
		}
		if err := opened.Commit(t.Context(), inputs); err != nil {
			t.Fatal(err)
		}
		got := storetest.Rows(t, opened, "SELECT concat(count(), ' parts, ', sum(rows), ' facts') FROM system.parts WHERE table = 'fact_rows' AND active")
		if got[0] != want {
			t.Errorf("%d writes leave %s, want %s", writes, got[0], want)
		}
	}
}
