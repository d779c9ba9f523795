package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
)

// checkInterval is how often the topics are looked up while nothing fails.
const checkInterval = 2 * time.Second

// session reads the partitions that one generation of the group gives this
// member. Each has a reader, whose pieces the writer stores and then commits.
type session struct {
	*consumer
	generation *kafkago.Generation
	topics     map[string]topic

	checking  sync.Mutex
	checkedAt time.Time
}

// run returns the reason that the session ended.
func (s *session) run(ctx context.Context) error {
	partitions := s.partitions()
	s.Observer.Assigned(partitions)
	defer s.Observer.Assigned(nil)

	// The writer outlives the readers for long enough to store what they have read.
	ctx, stopReading := context.WithCancelCause(ctx)
	defer stopReading(nil)
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	context.AfterFunc(ctx, func() { time.AfterFunc(flushTimeout, stopWriting) })

	pieces := make(chan *piece)
	var readErr error
	go func() {
		defer close(pieces)
		if readErr = s.read(ctx, partitions, pieces); readErr != nil {
			stopReading(readErr)
		}
	}()
	writeErr := s.write(writing, partitions, pieces)
	if writeErr != nil {
		stopReading(writeErr)
	}
	for range pieces { // Readers hand over their last piece even if it is not wanted.
	}
	switch {
	case writeErr == nil && readErr == nil:
		return errCaughtUp
	case errors.Is(writeErr, context.Canceled):
		s.Observer.Notice("Some messages were not stored in time; they will be read again.")
	case writeErr != nil && !errors.Is(writeErr, errRebalance) && !errors.Is(writeErr, errTopicsChanged):
		return writeErr
	}
	return context.Cause(ctx)
}

func (s *session) partitions() []Partition {
	var partitions []Partition
	for _, name := range s.Topics {
		for _, assigned := range s.generation.Assignments[name] {
			partitions = append(partitions, Partition{name, assigned.ID})
		}
	}
	return partitions
}

// read returns nil only once every partition has caught up.
func (s *session) read(ctx context.Context, partitions []Partition, pieces chan<- *piece) error {
	var offsets map[Partition]int64
	err := s.retry(ctx, Broker, func() (err error) {
		if err = s.checkTopics(ctx, true); err == nil && len(partitions) > 0 {
			offsets, err = s.client.committed(ctx, s.Group, partitions, s.topics)
		}
		return err
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	readers := map[Partition]*reader{}
	for _, partition := range partitions {
		reader := s.newReader(partition, len(partitions), pieces)
		if offset, ok := offsets[partition]; ok {
			reader.next = offset
		}
		readers[partition] = reader
		group.Go(func() error { return reader.run(ctx) })
	}
	if !s.UntilCaughtUp {
		group.Go(func() error { return s.followEnds(ctx, readers) })
	}
	return group.Wait()
}

// followEnds keeps the lag true while the sink holds the readers up. It lasts as
// long as the context, so a member with no partition stands by.
func (s *session) followEnds(ctx context.Context, readers map[Partition]*reader) error {
	for ticks := time.Tick(checkInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for partition, end := range s.client.ends(ctx, slices.Collect(maps.Keys(readers))) {
			readers[partition].end.Store(end)
			readers[partition].reportLag()
		}
	}
}

// checkTopics fails for good if a topic has gone, been replaced or grown. Unless
// there is reason to doubt, a recent check will do.
func (s *session) checkTopics(ctx context.Context, doubt bool) error {
	asked := time.Now()
	if !doubt {
		asked = asked.Add(-checkInterval)
	}
	s.checking.Lock()
	defer s.checking.Unlock()
	if s.checkedAt.After(asked) {
		return nil
	}
	began := time.Now()
	topics, err := s.client.describe(ctx, s.Topics)
	if isMissing(err) || err == nil && !maps.Equal(topics, s.topics) {
		return permanent(errTopicsChanged)
	}
	if err == nil {
		s.checkedAt = began
	}
	return err
}
