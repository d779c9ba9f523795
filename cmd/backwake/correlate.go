package main

import (
	"context"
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

// basisOf tells builds apart by their files too, since two may state one version.
func basisOf(ctx context.Context, opened *store.Store, settings analysis.Settings) (store.Basis, error) {
	path, err := os.Executable()
	if err != nil {
		return store.Basis{}, err
	}
	program, err := os.Stat(path)
	if err != nil {
		return store.Basis{}, err
	}
	return opened.Basis(ctx, fmt.Sprintf("%s %d %d %q", version, program.Size(), program.ModTime().UnixNano(), settings))
}
