package store

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/queries"
	"backwake/schema"
)

// Write stores a batch. When it returns nil the rows are on disk; they show in
// the views once their input has been committed.
func (s *Store) Write(ctx context.Context, batch *schema.Batch) error {
	if err := recordTable.write(ctx, s, batch.Records); err != nil {
		return err
	}
	if err := s.writeDerived(ctx, batch); err != nil {
		return err
	}
	return rejectTable.write(ctx, s, batch.Rejects)
}

// WriteRecords is Write for records that are made as it takes them. To retry, it
// goes over the blocks again.
func (s *Store) WriteRecords(ctx context.Context, blocks iter.Seq[[]schema.Record]) error {
	return recordTable.writePieces(ctx, s, blocks)
}

func (s *Store) writeDerived(ctx context.Context, batch *schema.Batch) error {
	if len(batch.Facts) > 0 {
		s.factWrites.Add(1)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return factTable.write(ctx, s, batch.Facts) })
	group.Go(func() error { return objectTable.write(ctx, s, batch.Objects) })
	return group.Wait()
}

// Inputs lists the committed inputs, one for each path.
func (s *Store) Inputs(ctx context.Context) ([]schema.Input, error) {
	return s.reader.Inputs(ctx)
}

// DateLandmarks finds those of the landmarks for which a committed record states a time.
func (s *Store) DateLandmarks(ctx context.Context, marks []schema.Landmark) ([]schema.DatedLandmark, error) {
	return s.reader.DateLandmarks(ctx, marks)
}

// Commit makes the inputs' rows show in the views, in place of earlier readings
// of the same content.
func (s *Store) Commit(ctx context.Context, inputs []schema.Input) error {
	inputs = slices.Clone(inputs)
	now := time.Now()
	for i := range inputs {
		inputs[i].ImportedAt = now
	}
	if err := inputTable.write(ctx, s, inputs); err != nil || s.opts.Scratch {
		return err
	}
	return errors.Join(s.markShort(ctx, inputs), s.dropReplaced(ctx), s.gatherFacts(ctx, inputs), s.sweep(ctx))
}

// dropReplaced frees the space of the readings that later ones have hidden.
func (s *Store) dropReplaced(ctx context.Context) error {
	ids, err := s.selectIDs(ctx, "SELECT DISTINCT id FROM input_rows WHERE id GLOBAL NOT IN (SELECT argMax(id, imported_at) FROM input_rows GROUP BY digest)")
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.Forget(ctx, Selection{Inputs: ids})
}

func tallyTuples(input *schema.Input) [][]any {
	tuples := make([][]any, len(input.Tallies))
	for i, tally := range input.Tallies {
		tuples[i] = []any{tally.Cluster, string(tally.Source), tally.Records, tally.Undated, queries.Storable(tally.From), queries.Storable(tally.To)}
	}
	return tuples
}
