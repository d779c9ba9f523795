package ingest

import (
	"context"
	"slices"

	"backwake/parsers"
	"backwake/parsers/emit"
	"backwake/parsers/frame"
	"backwake/schema"
)

// The bytes that a batch may take, and that a row takes without its text.
const (
	batchWeight  = 28 << 20
	recordWeight = 160
	factWeight   = 512
)

// worker parses chunks and stores their rows.
type worker struct {
	sink   Sink
	out    emit.Output
	parser *parsers.Parser
	// weight is about the memory that the batch takes, beyond the chunk's own.
	weight int
}

func newWorker(sink Sink, cluster string) *worker {
	w := &worker{sink: sink, out: emit.Output{Batch: &schema.Batch{}, Cluster: cluster}}
	w.parser = parsers.NewParser(&w.out)
	return w
}

// store writes a chunk as one batch, or as several if it swells in parsing.
func (w *worker) store(ctx context.Context, c *chunk) error {
	w.out.Batch.Records = slices.Grow(w.out.Batch.Records, len(c.frames))
	start := 0
	for _, run := range c.runs {
		for frames := c.frames[start:run.end]; len(frames) > 0; {
			frames = w.parse(run.reading, frames)
			if w.weight >= batchWeight {
				if err := w.write(ctx); err != nil {
					return err
				}
			}
		}
		start = run.end
	}
	return w.write(ctx)
}

// parse adds rows until the batch is full, and returns the frames that are left.
func (w *worker) parse(r *reading, frames []frame.Frame) []frame.Frame {
	batch, calendar := w.out.Batch, r.choice.Calendar
	w.parser.Setting = parsers.Setting{Dater: &calendar, Context: r.context, Writers: r.file.votes.leaders}
	firstRecord, firstReject := len(batch.Records), len(batch.Rejects)
	for ; len(frames) > 0 && w.weight < batchWeight; frames = frames[1:] {
		records, facts := len(batch.Records), len(batch.Facts)
		w.out.Next = schema.Position{Input: r.id, Line: frames[0].Line, Item: frames[0].Item}
		w.parser.Parse(frames[0])
		w.weight += factWeight * (len(batch.Facts) - facts)
		for i := records; i < len(batch.Records); i++ {
			if w.weight += recordWeight; frames[0].Kind != frame.Text {
				w.weight += len(batch.Records[i].Message)
			}
		}
	}
	r.count(batch.Records[firstRecord:], batch.Rejects[firstReject:], calendar.Used)
	return frames
}

func (w *worker) write(ctx context.Context) error {
	if len(w.out.Batch.Records)+len(w.out.Batch.Rejects) == 0 {
		return nil
	}
	err := w.sink.Write(ctx, w.out.Batch)
	w.out.Batch.Reset()
	w.weight = 0
	return err
}
