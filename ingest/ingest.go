// Package ingest reads files, folders, archives and standard input into a sink.
package ingest

import (
	"context"
	"io"
	"time"

	"backwake/schema"
)

// Sink stores rows. Those of an input stay invisible until it is committed.
type Sink interface {
	// Write returns once the batch is on disk, and keeps none of its strings.
	// It is called concurrently, and a batch may mix inputs.
	Write(ctx context.Context, batch *schema.Batch) error
	// Commit shows the inputs' rows, and drops earlier readings of their content.
	Commit(ctx context.Context, inputs []schema.Input) error
	// Inputs lists what has been committed.
	Inputs(ctx context.Context) ([]schema.Input, error)
}

// Options are the user's choices. The zero value leaves each to the input.
type Options struct {
	// Cluster overrides the name in the records.
	Cluster string
	// Year and Zone date the lines that state neither. In a log that crosses
	// New Year, Year is that of the oldest line.
	Year int
	Zone *time.Location
	// CapturedAt stands in for each file's own time.
	CapturedAt time.Time
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress is told how many bytes of text are stored, and of how many.
	// Calls do not overlap.
	Progress func(done, total int64)
}

// Import reads the paths into the sink. An input that cannot be read is listed
// in the result and the others go on; the error is the sink's or the context's.
//
// It reads each file twice. A row's key holds a hash of its whole file, and its
// time depends on the other files, so a quick survey of them all comes first.
func Import(ctx context.Context, sink Sink, paths []string, options Options) (Result, error) {
	// Reading a terminal or a pipe cannot be interrupted, only abandoned.
	finding := make(chan *finder, 1)
	go func() { finding <- find(paths, options) }()
	var found *finder
	select {
	case found = <-finding:
		defer found.close()
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	if err := surveyAll(ctx, found.sources, options); err != nil {
		return Result{}, err
	}
	stored, err := sink.Inputs(ctx)
	if err != nil {
		return Result{}, err
	}
	readings := plan(found.sources, stored, options)
	if err := load(ctx, sink, found.sources, readings, options); err != nil {
		return Result{}, err
	}
	result := summarize(found, time.Now().UTC())
	if len(result.Inputs) == 0 {
		return result, nil
	}
	inputs := make([]schema.Input, len(result.Inputs))
	for i, held := range result.Inputs {
		inputs[i] = held.Input
	}
	return result, sink.Commit(ctx, inputs)
}
