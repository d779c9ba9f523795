package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/zeebo/xxh3"

	"backwake/ingest"
	"backwake/parsers/frame"
	"backwake/schema"
)

// The readers share readBytes of messages, which with the writer's batches bounds
// the memory of a consumer.
const (
	readBytes                    = 16 << 20
	minPieceBytes, maxPieceBytes = 128 << 10, 2 << 20
)

// unknown is an offset that has not been looked up.
const unknown = -1

// piece is the rows of a stretch of one partition.
type piece struct {
	from        *reader
	rows        *schema.Batch
	tallies     ingest.Tallies
	assumptions []string
	// resume is where to start again once this piece and those before it are stored.
	resume          int64
	messages, bytes int
	lost            int64
	behind          bool
}

// spareRows keeps emptied batches. A sync.Pool would lose them to the collections
// that pass while a write is under way.
type spareRows chan *schema.Batch

const maxSpareRows = 32

func (s spareRows) get() *schema.Batch {
	select {
	case rows := <-s:
		return rows
	default:
		return &schema.Batch{}
	}
}

func (s spareRows) put(rows *schema.Batch) {
	rows.Reset()
	select {
	case s <- rows:
	default:
	}
}

// reader fetches and parses one partition.
type reader struct {
	*session
	partition Partition
	input     schema.InputID
	size      int
	pieces    chan<- *piece

	parser   *ingest.PartitionReader
	rows     schema.Batch
	filling  piece
	expanded bytes.Buffer
	// next is the offset to fetch, and handed the last piece's resume.
	next, handed int64
	// goal is the partition's end when it was first fetched.
	goal int64
	// seenEnd is its end when it was last fetched.
	seenEnd     int64
	lastMessage time.Time

	end, stored atomic.Int64
}

func (s *session) newReader(partition Partition, among int, pieces chan<- *piece) *reader {
	r := &reader{
		session: s, partition: partition, pieces: pieces, next: unknown, handed: unknown, goal: unknown,
		input: schema.InputID(xxh3.HashString(fmt.Sprint(s.topics[partition.Topic].id, " ", partition))),
		size:  min(max(readBytes/among, minPieceBytes), maxPieceBytes),
	}
	r.stored.Store(unknown)
	r.parser = ingest.NewPartitionReader(r.input, partition.Topic, s.Reading, &r.rows)
	return r
}

// run returns nil once it has caught up, if it is to stop there.
func (r *reader) run(ctx context.Context) error {
	for {
		got, err := r.fetch(ctx)
		if err != nil {
			return err
		}
		if r.goal == unknown {
			r.goal = got.End
			r.stored.Store(r.next)
		}
		r.seenEnd = got.End
		r.end.Store(got.End)
		r.reportLag()
		r.take(ctx, got)
		caughtUp := r.UntilCaughtUp && r.next >= min(r.goal, got.End)
		if r.next >= got.End || caughtUp {
			r.giveUpWaiting(caughtUp)
		}
		if r.handOver(); caughtUp {
			return nil
		}
	}
}

func (r *reader) reportLag() {
	if stored := r.stored.Load(); stored != unknown {
		r.Observer.Lag(r.partition, max(0, r.end.Load()-stored))
	}
}

func (r *reader) fetch(ctx context.Context) (got fetched, err error) {
	doubt := false
	err = r.retry(ctx, Broker, func() (err error) {
		if r.next == unknown {
			err = r.seek(ctx)
		}
		if err == nil {
			got, err = r.client.fetch(ctx, r.partition, r.next, r.size)
		}
		// What was fetched counts only if it is from the topic that the offsets are of.
		doubt = doubt || err != nil
		if err := r.checkTopics(ctx, doubt); err != nil {
			return err
		}
		if errors.Is(err, kafkago.OffsetOutOfRange) {
			return errors.Join(err, r.seek(ctx))
		}
		return err
	})
	return got, err
}

// seek moves to the partition's oldest message, and records what that skips.
func (r *reader) seek(ctx context.Context) error {
	oldest, err := r.client.oldest(ctx, r.partition)
	if err != nil {
		return err
	}
	r.parser.Flush()
	switch {
	case r.next == unknown || r.next == oldest:
	case r.next < oldest:
		r.filling.lost += oldest - r.next
		r.recordGap(fmt.Sprintf("retention gap: Kafka deleted offsets %d to %d before they were read", r.next, oldest-1))
	default:
		r.recordGap(fmt.Sprintf("Kafka lost messages that had been read, so the partition was read again from offset %d", oldest))
	}
	r.next = oldest
	return nil
}

func (r *reader) recordGap(reason string) {
	r.reject(r.next, reason)
	r.Observer.Notice(fmt.Sprintf("%s: %s.", r.partition, reason))
}

// reject records trouble at an offset, under an item that no record has.
func (r *reader) reject(offset int64, reason string) {
	position := schema.Position{Input: r.input, Line: uint64(offset), Item: math.MaxUint32}
	r.rows.Rejects = append(r.rows.Rejects, schema.Reject{Position: position, Reason: reason})
}

// take parses what was fetched. A batch may start before the offset asked for.
func (r *reader) take(ctx context.Context, got fetched) {
	start := r.next
	for batch := range got.all() {
		problem := batch.messages(&r.expanded, func(message frame.Message) {
			if offset := int64(message.Offset); offset >= r.next {
				r.parser.Read(ctx, message)
				r.next = offset + 1
				r.filling.messages++
				if r.filling.bytes += len(message.Value); r.filling.bytes >= r.size || len(r.rows.Records) >= batchRecords/4 {
					r.handOver()
				}
			}
		})
		if problem != "" {
			r.reject(batch.first, problem)
		}
		r.next = max(r.next, batch.last+1)
	}
	if r.next > start {
		r.lastMessage = time.Now()
	} else if len(got.Batches) > 0 {
		// The offset is in a batch whose length cannot be trusted.
		r.next++
	}
}

// giveUpWaiting ends a record that nothing has continued. On the way out, one
// that is known to lack its end is left for the next run, unless it is old.
func (r *reader) giveUpWaiting(leaving bool) {
	held, holding := r.parser.Held()
	switch {
	case !holding:
	case time.Since(r.lastMessage) > r.parser.Wait(), leaving && (!r.parser.Unfinished() || time.Since(held.Time) > r.parser.Wait()):
		r.parser.Flush()
	case leaving:
		r.Observer.Notice(fmt.Sprintf("The record at %s:%d has no end yet; the next run reads it.", r.partition, held.Offset))
	}
}

// handOver gives the writer the rows so far. It blocks while the sink is behind.
func (r *reader) handOver() {
	next := r.filling
	next.resume = r.next
	if held, holding := r.parser.Held(); holding {
		next.resume = int64(held.Offset)
	}
	if next.resume == r.handed && len(r.rows.Records)+len(r.rows.Rejects) == 0 {
		return
	}
	next.from, next.assumptions, next.behind = r, r.parser.Assumptions(), r.next < r.seenEnd
	r.parser.Attribute()
	next.rows = r.spare.get()
	*next.rows, r.rows = r.rows, *next.rows
	r.filling, r.handed = piece{}, next.resume
	r.pieces <- &next
}
