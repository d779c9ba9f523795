package store

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"

	"backwake/schema"
)

// Opening is a store that is being opened in the background, so that an import
// can read its files meanwhile. It is a sink whose calls wait for the store.
type Opening struct {
	// isNew says that the store is being made, and so holds nothing.
	isNew bool
	// store and err are set once done is closed.
	done  chan struct{}
	store *Store
	err   error
}

// Begin starts to open a store. It calls failed if that fails.
func Begin(ctx context.Context, opts Options, failed func(error)) *Opening {
	_, err := os.Stat(opts.Dir)
	o := &Opening{isNew: opts.DSN == "" && errors.Is(err, fs.ErrNotExist), done: make(chan struct{})}
	go func() {
		defer close(o.done)
		if o.store, o.err = Open(ctx, opts); o.err != nil {
			failed(o.err)
		}
	}()
	return o
}

// Wait is the result of Open.
func (o *Opening) Wait() (*Store, error) {
	<-o.done
	return o.store, o.err
}

// Inputs is the store's, but does not wait for one that is being made.
func (o *Opening) Inputs(ctx context.Context) ([]schema.Input, error) {
	select {
	case <-o.done:
	default:
		if o.isNew {
			return nil, nil
		}
	}
	s, err := o.Wait()
	if err != nil {
		return nil, err
	}
	return s.Inputs(ctx)
}

// DateLandmarks is the store's.
func (o *Opening) DateLandmarks(ctx context.Context, marks []schema.Landmark) ([]schema.DatedLandmark, error) {
	s, err := o.Wait()
	if err != nil {
		return nil, err
	}
	return s.DateLandmarks(ctx, marks)
}

// Write is the store's.
func (o *Opening) Write(ctx context.Context, batch *schema.Batch) error {
	return o.then(func(s *Store) error { return s.Write(ctx, batch) })
}

// WriteRecords is the store's.
func (o *Opening) WriteRecords(ctx context.Context, blocks iter.Seq[[]schema.Record]) error {
	return o.then(func(s *Store) error { return s.WriteRecords(ctx, blocks) })
}

// Commit is the store's.
func (o *Opening) Commit(ctx context.Context, inputs []schema.Input) error {
	return o.then(func(s *Store) error { return s.Commit(ctx, inputs) })
}

func (o *Opening) then(use func(*Store) error) error {
	s, err := o.Wait()
	if err != nil {
		return err
	}
	return use(s)
}
