// Package ingest reads files, folders, archives and standard input into a sink.
package ingest

import (
	"context"
	"io"
	"iter"
	"time"

	"backwake/schema"
)

// Sink stores rows. Those of an input stay invisible until it is committed.
type Sink interface {
	// Write returns once the batch is on disk, and keeps none of its strings.
	// It is called concurrently, and a batch may mix inputs.
	Write(ctx context.Context, batch *schema.Batch) error
	// WriteRecords is Write for records that are made as it takes them. A block is
	// valid until the next. To retry, it may go over the blocks again.
	WriteRecords(ctx context.Context, blocks iter.Seq[[]schema.Record]) error
	// Commit shows the inputs' rows, and drops earlier readings of their content.
	Commit(ctx context.Context, inputs []schema.Input) error
	// Inputs lists what has been committed.
	Inputs(ctx context.Context) ([]schema.Input, error)
	// DateLandmarks finds those for which a committed record states a time.
	DateLandmarks(ctx context.Context, marks []schema.Landmark) ([]schema.DatedLandmark, error)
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
	// CountOnly says that nothing will be asked of the records but their number. A
	// lone file's are then not stored; those of several are, to find the copies.
	CountOnly bool
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress is told how many bytes of text are stored, and of how many.
	// Calls do not overlap.
	Progress func(done, total int64)
}

// Import reads the paths into the sink. An input that cannot be read is listed
// in the result and the others go on; the error is the sink's or the context's.
//
// Each file is read twice. A row's key holds a hash of its whole file, and its
// time depends on the other files, so a quick survey of them all comes first.
func Import(ctx context.Context, sink Sink, paths []string, options Options) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found, err := survey(ctx, paths, options)
	if err != nil {
		return Result{}, err
	}
	stored, err := sink.Inputs(ctx)
	if err != nil {
		return Result{}, err
	}
	files := found.readable()
	if options.CountOnly && len(stored) == 0 && len(files) == 1 {
		sink = withoutRecords{sink}
	}
	if _, err := anchor(ctx, sink, files); err != nil {
		return Result{}, err
	}
	result, err := loadAndCommit(ctx, sink, found, plan(files, files, stored, options), options)
	if err != nil {
		return Result{}, err
	}
	// What was just stored may show that a file's ages count from another time.
	moved, err := anchor(ctx, sink, files)
	if err != nil || len(moved) == 0 {
		return result, err
	}
	if stored, err = sink.Inputs(ctx); err != nil {
		return Result{}, err
	}
	return loadAndCommit(ctx, sink, found, plan(moved, files, stored, options), options)
}

// survey finds and surveys the files, and holds them until the context ends. It works
// apart, since the reading of a terminal or a pipe cannot be interrupted, only abandoned.
func survey(ctx context.Context, paths []string, options Options) (*finder, error) {
	var found *finder
	surveyed := make(chan error, 1)
	go func() {
		found = find(paths, options)
		defer found.close()
		surveyed <- surveyAll(ctx, found.sources, options)
		<-ctx.Done()
	}()
	select {
	case err := <-surveyed:
		return found, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// loadAndCommit loads the readings, and commits every file's.
func loadAndCommit(ctx context.Context, sink Sink, found *finder, readings []*reading, options Options) (Result, error) {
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

// withoutRecords stores all but the records.
type withoutRecords struct{ Sink }

func (withoutRecords) WriteRecords(_ context.Context, blocks iter.Seq[[]schema.Record]) error {
	blocks(func([]schema.Record) bool { return true })
	return nil
}
