package ingest

import (
	"cmp"
	"context"

	"backwake/parsers"
	"backwake/parsers/emit"
	"backwake/schema"
)

const (
	// A block of records is stored while it is still in the CPU's cache.
	blockRecords = 4096
	blockWeight  = 1 << 20
	// The other rows are few, so they are gathered up to this many bytes.
	restWeight = 24 << 20
	// The bytes that a row takes without its text.
	recordWeight = 160
	factWeight   = 512
)

// worker parses chunks and stores their rows.
type worker struct {
	sink   Sink
	batch  schema.Batch
	out    emit.Output
	parser *parsers.Parser
	// block and rest weigh the batch's records and its other rows.
	block, rest int
	// counted is how many of the chunk's frames are in their readings' totals.
	counted int
}

func newWorker(sink Sink, cluster string) *worker {
	w := &worker{sink: sink}
	w.out = emit.Output{Batch: &w.batch, Cluster: cluster, Slab: &emit.Slab{}}
	w.parser = parsers.NewParser(&w.out)
	return w
}

// store writes a chunk's records as they are parsed, and then its other rows.
func (w *worker) store(ctx context.Context, c *chunk) error {
	w.counted = 0
	var restErr error
	err := w.sink.WriteRecords(ctx, func(yield func([]schema.Record) bool) {
		restErr = w.parseChunk(ctx, c, yield)
	})
	if err = cmp.Or(err, restErr); err != nil {
		return err
	}
	return w.writeRest(ctx)
}

// parseChunk yields the records in blocks. It starts afresh when the sink retries.
func (w *worker) parseChunk(ctx context.Context, c *chunk, yield func([]schema.Record) bool) error {
	w.reset()
	done := 0
	for _, run := range c.runs {
		for done < run.end {
			done = w.parse(c, &run, done)
			w.counted = max(w.counted, done)
			if !w.isFull() && done < len(c.frames) {
				continue
			}
			if !yield(w.batch.Records) {
				return nil
			}
			w.batch.Records, w.block = w.batch.Records[:0], 0
			if w.rest >= restWeight {
				if err := w.writeRest(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (w *worker) isFull() bool {
	return len(w.batch.Records) >= blockRecords || w.block >= blockWeight || w.rest >= restWeight
}

// parse adds a run's rows from one frame on, until the block is full, and returns
// the frame that comes next.
func (w *worker) parse(c *chunk, in *run, first int) (at int) {
	r := in.reading
	batch, calendar := &w.batch, r.choice.Calendar
	w.parser.Setting = parsers.Setting{Dater: &calendar, Context: r.context, Writers: r.file.votes.leaders}
	firstRecord, firstReject := len(batch.Records), len(batch.Rejects)
	for at = first; at < in.end && !w.isFull(); at++ {
		next := c.frame(in, at)
		records, facts, objects := len(batch.Records), len(batch.Facts), len(batch.Objects)
		w.out.Next = schema.Position{Input: r.id, Line: next.Line, Item: next.Item}
		w.parser.Parse(next)
		for i := records; i < len(batch.Records); i++ {
			w.block += recordWeight + len(batch.Records[i].Message)
		}
		for i := facts; i < len(batch.Facts); i++ {
			w.rest += factWeight + len(batch.Facts[i].Text)
		}
		for i := objects; i < len(batch.Objects); i++ {
			w.rest += factWeight + len(batch.Objects[i].Body)
		}
	}
	if first >= w.counted {
		r.count(batch.Records[firstRecord:], batch.Rejects[firstReject:], calendar.Used)
	}
	return at
}

func (w *worker) writeRest(ctx context.Context) error {
	err := w.sink.Write(ctx, &w.batch)
	w.reset()
	return err
}

// reset empties the batch, and with it the slab that its strings lie in.
func (w *worker) reset() {
	w.batch.Reset()
	w.out.Slab.Reset()
	w.block, w.rest = 0, 0
}
