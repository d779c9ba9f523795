package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"backwake/internal/analysis"
	"backwake/internal/docket"
	"backwake/internal/store"
	"backwake/queries"
)

// correlateStore makes a report, and caches its incidents if it covers the whole store.
func correlateStore(ctx context.Context, opened *store.Store, opts analysis.Options, into *docket.Docket) error {
	if opts.Window != queries.Everything || len(opts.Kinds) > 0 {
		return analysis.Fill(ctx, opened.Reader(), opts, into)
	}
	basis, err := basisOf(ctx, opened, opts.Settings)
	if err != nil {
		return err
	}
	if err := analysis.Fill(ctx, opened.Reader(), opts, into); err != nil {
		return err
	}
	return opened.ReplaceIncidents(ctx, into, basis)
}

// refreshIncidents correlates the whole store, unless the cache holds what that would give.
func refreshIncidents(ctx context.Context, opened *store.Store) error {
	opts := analysis.Options{Window: queries.Everything, Settings: analysis.Settings{CycleWindow: analysis.DefaultCycleWindow}}
	basis, err := basisOf(ctx, opened, opts.Settings)
	if err != nil {
		return err
	}
	if current, err := opened.HoldsIncidentsOf(ctx, basis); current || err != nil {
		return err
	}
	var found docket.Docket
	defer found.Close()
	return correlateStore(ctx, opened, opts, &found)
}

func basisOf(ctx context.Context, opened *store.Store, settings analysis.Settings) (store.Basis, error) {
	return opened.Basis(ctx, fmt.Sprintf("%s %s %q", version, build(), settings))
}

// build tells apart programs that state one version. One that cannot see its own file is like no other.
func build() string {
	path, _ := os.Executable() // Stat then fails too.
	program, err := os.Stat(path)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprint(program.Size(), program.ModTime().UnixNano())
}
