package kafka

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/schema"
)

// A write holds this much, or what has come in the time that it may linger.
const (
	batchBytes   = 12 << 20
	batchRecords = 100_000
	linger       = 400 * time.Millisecond
)

// write is the pieces that are stored together.
type write struct {
	Progress
	pieces []*piece
	// done is closed once the rows are on disk.
	done chan struct{}
}

var spareBatches = sync.Pool{New: func() any { return &schema.Batch{} }}

func (w *write) add(next *piece) {
	w.Rows.Records = append(w.Rows.Records, next.rows.Records...)
	w.Rows.Facts = append(w.Rows.Facts, next.rows.Facts...)
	w.Rows.Objects = append(w.Rows.Objects, next.rows.Objects...)
	w.Rows.Rejects = append(w.Rows.Rejects, next.rows.Rejects...)
	w.Messages, w.Bytes, w.Lost, w.Behind = w.Messages+next.messages, w.Bytes+next.bytes, w.Lost+next.lost, w.Behind || next.behind
	next.tallies.Add(next.rows.Records)
	next.rows.Reset()
	spareRows.Put(next.rows)
	next.rows, w.pieces = nil, append(w.pieces, next)
}

// write stores the pieces until there are no more. Two writes may be under way
// at once, but they are committed in order, so that no offset passes a gap.
func (s *session) write(ctx context.Context, pieces <-chan *piece) error {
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
		inputs := inputs{session: s, known: map[*reader]*input{}}
		for next := range started {
			if err := s.finish(ctx, next, &inputs); err != nil {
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
	for next == nil || next.Bytes < batchBytes && len(next.Rows.Records) < batchRecords {
		select {
		case more, open := <-pieces:
			if !open {
				return next
			}
			if next == nil {
				next = &write{Progress: Progress{Rows: spareBatches.Get().(*schema.Batch)}, done: make(chan struct{})}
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

// store leaves retries to the sink, which knows the failures that may pass.
func (s *session) store(ctx context.Context, next *write) error {
	err := s.sink.Write(ctx, next.Rows)
	if err == nil {
		close(next.done)
	}
	return err
}

// finish waits for a write, makes its rows visible, and commits its offsets.
func (s *session) finish(ctx context.Context, next *write, inputs *inputs) error {
	s.Observer.Waiting(Store)
	select {
	case <-next.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.retry(ctx, Store, func() error { return inputs.commit(ctx, next.pieces) }); err != nil {
		return err
	}
	s.Observer.Stored(next.Progress)
	next.Rows.Reset()
	spareBatches.Put(next.Rows)

	offsets := map[Partition]int64{}
	for _, piece := range next.pieces {
		offsets[piece.from.partition] = piece.resume
		piece.from.stored.Store(piece.resume)
		piece.from.reportLag()
	}
	return s.retry(ctx, Broker, func() error { return s.client.commit(ctx, s.generation, offsets, s.topics) })
}
