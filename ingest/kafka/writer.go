package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/ingest"
	"backwake/schema"
)

// A write holds this much, or what has come in the time that it may linger.
const (
	batchBytes   = 12 << 20
	batchRecords = 100_000
	linger       = 400 * time.Millisecond
)

// answerTimeout is far longer than a write takes on a loaded server.
const answerTimeout = 2 * time.Minute

// write is the pieces that are stored together.
type write struct {
	Progress
	pieces []*piece
	// done is closed once the rows are on disk.
	done chan struct{}
}

func (w *write) add(next *piece) {
	w.Rows = append(w.Rows, next.rows)
	w.Messages, w.Bytes, w.Lost = w.Messages+next.messages, w.Bytes+next.bytes, w.Lost+next.lost
	w.Records, w.Rejects = w.Records+len(next.rows.Records), w.Rejects+len(next.rows.Rejects)
	next.tallies.Add(next.rows.Records)
	w.pieces = append(w.pieces, next)
}

// to writes the records where they lie, and the few other rows as one batch.
func (w *write) to(ctx context.Context, sink ingest.Sink) error {
	var records [][]schema.Record
	var rest schema.Batch
	for _, rows := range w.Rows {
		records = append(records, rows.Records)
		rest.Facts, rest.Objects = append(rest.Facts, rows.Facts...), append(rest.Objects, rows.Objects...)
		rest.Rejects = append(rest.Rejects, rows.Rejects...)
	}
	if w.Records > 0 {
		if err := sink.WriteRecords(ctx, slices.Values(records)); err != nil {
			return err
		}
	}
	return sink.Write(ctx, &rest)
}

// write stores the pieces until there are no more. Two writes may be under way
// at once, but they are committed in order, so that no offset passes a gap.
func (s *session) write(ctx context.Context, partitions []Partition, pieces <-chan *piece) error {
	group, ctx := errgroup.WithContext(ctx)
	started := make(chan *write, 1)
	group.Go(func() error {
		defer close(started)
		for {
			next := gather(ctx, pieces)
			if next == nil {
				return ctx.Err()
			}
			select {
			case started <- next:
				group.Go(func() error { return s.store(ctx, next) })
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
	group.Go(func() error {
		caughtUp := map[Partition]bool{}
		for next := range started {
			for _, piece := range next.pieces {
				caughtUp[piece.from.partition] = !piece.behind
			}
			next.Behind = slices.ContainsFunc(partitions, func(p Partition) bool { return !caughtUp[p] })
			if err := s.finish(ctx, next); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// gather fills a write. It returns nil if no piece is to come.
func gather(ctx context.Context, pieces <-chan *piece) *write {
	var next *write
	var lingered <-chan time.Time
	for next == nil || next.Bytes < batchBytes && next.Records < batchRecords {
		select {
		case more, open := <-pieces:
			if !open {
				return next
			}
			if next == nil {
				next = &write{done: make(chan struct{})}
				lingered = time.After(linger)
			}
			next.add(more)
		case <-lingered:
			return next
		case <-ctx.Done():
			return nil
		}
	}
	return next
}

// store leaves failures to the sink, which knows those that may pass.
func (s *session) store(ctx context.Context, next *write) error {
	err := s.untilAnswered(ctx, func(ctx context.Context) error { return next.to(ctx, s.sink) })
	if err == nil {
		close(next.done)
	}
	return err
}

// untilAnswered repeats a call to the sink that hangs, as one does whose answer a
// proxy has swallowed.
func (c *consumer) untilAnswered(ctx context.Context, call func(context.Context) error) error {
	for {
		attempt, cancel := context.WithCancel(ctx)
		// A deadline would also become a limit on the server.
		timer := time.AfterFunc(answerTimeout, cancel)
		err := call(attempt)
		inTime := timer.Stop()
		if cancel(); err == nil || inTime || ctx.Err() != nil {
			return err
		}
		c.Observer.Notice(fmt.Sprintf("%s has not taken a write in %s; trying again.", Store, answerTimeout))
	}
}

// finish waits for a write, makes its rows visible, and commits its offsets.
func (s *session) finish(ctx context.Context, next *write) error {
	s.Observer.Waiting(Store)
	select {
	case <-next.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	commit := func(ctx context.Context) error { return s.commitInputs(ctx, next.pieces) }
	if err := s.retry(ctx, Store, func() error { return s.untilAnswered(ctx, commit) }); err != nil {
		return err
	}
	s.Observer.Stored(next.Progress)

	offsets := map[Partition]int64{}
	for _, piece := range next.pieces {
		s.spare.put(piece.rows)
		offsets[piece.from.partition] = piece.resume
		piece.from.stored.Store(piece.resume)
		piece.from.reportLag()
	}
	return s.retry(ctx, Broker, func() error { return s.client.commit(ctx, s.generation, offsets, s.topics) })
}
