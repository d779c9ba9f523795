package store_test

import (
	"testing"

	"backwake/internal/store"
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
