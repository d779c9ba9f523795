package main

import (
	"context"
	"errors"
	"os"
	"runtime/pprof"

	"backwake/ingest"
	"backwake/internal/store"
)

// profilePath is where the compiler looks for the profile that guides it.
const profilePath = "cmd/backwake/default.pgo"

// profile records imports of the corpora that the code is tuned on.
func (b *bench) profile(ctx context.Context) error {
	log, logErr := b.corpusOf(profiled, autoscalerLog, 420)
	audit, auditErr := b.corpusOf(profiled, auditLog, 315)
	trail, trailErr := b.cloudTrail(100)
	if err := errors.Join(logErr, auditErr, trailErr); err != nil {
		return err
	}
	file, err := os.Create(profilePath)
	if err != nil {
		return err
	}
	err = pprof.StartCPUProfile(file)
	for i := 0; i < b.runs && err == nil; i++ {
		err = b.importHere(ctx, log.path, audit.path, trail.path)
	}
	pprof.StopCPUProfile()
	return errors.Join(err, file.Close())
}

// importHere imports into a new store, in this process.
func (b *bench) importHere(ctx context.Context, paths ...string) error {
	opened, err := store.Open(ctx, store.Options{Dir: b.newPath("store")})
	if err != nil {
		return err
	}
	_, err = ingest.Import(ctx, opened, paths, ingest.Options{})
	return errors.Join(err, opened.Close())
}
