package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"backwake/internal/store"
	"backwake/schema"
)

func TestAnOpeningStoreTakesWritesAndListsWhatItHad(t *testing.T) {
	opts := store.Options{Dir: filepath.Join(t.TempDir(), "new")}
	for held := range 2 {
		opening := store.Begin(t.Context(), opts, func(err error) { t.Error(err) })
		if inputs, err := opening.Inputs(t.Context()); len(inputs) != held || err != nil {
			t.Errorf("it lists %d inputs, want %d: %v", len(inputs), held, err)
		}
		committed := opening.Commit(t.Context(), []schema.Input{{ID: 1, Digest: 1, Path: "a.log"}})
		opened, err := opening.Wait()
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(committed, opened.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnOpeningThatFailsTellsItsCallerAndEachWrite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var told error
	opening := store.Begin(t.Context(), store.Options{Dir: file}, func(err error) { told = err })
	if err := opening.Write(t.Context(), &schema.Batch{}); err == nil || !errors.Is(err, told) {
		t.Errorf("the write gave %v, and the caller was told %v", err, told)
	}
}
