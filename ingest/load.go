package ingest

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"backwake/parsers/frame"
	"backwake/parsers/kubectl"
)

// One goroutine frames the files into chunks. The workers each parse a chunk and
// write it as a batch, so these bound the memory of an import.
const (
	maxWorkers  = 3
	chunkFrames = 200_000
)

// chunkBytes is a variable so that tests can cut chunks anywhere.
var chunkBytes = 20 << 20

// loader frames the files of an import.
type loader struct {
	unpacker unpacker
	framer   frame.Framer
	hash     xxh3.Hasher

	filling    *chunk
	full, free chan *chunk
	progress   progress
}

// load stores the rows of the readings.
func load(ctx context.Context, sink Sink, sources []*source, readings []*reading, options Options) error {
	workers := min(runtime.GOMAXPROCS(0)+1, maxWorkers)
	l := &loader{full: make(chan *chunk), free: make(chan *chunk, workers+1), filling: &chunk{}}
	l.progress.report = options.Progress
	for _, r := range readings {
		l.progress.total += r.file.size
	}
	l.progress.add(0)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		l.free <- &chunk{}
		group.Go(func() error { return l.work(ctx, newWorker(sink, options.Cluster)) })
	}
	group.Go(func() error {
		defer close(l.full)
		for _, from := range sources {
			if err := l.source(ctx, from); err != nil {
				return err
			}
		}
		return l.handOver(ctx)
	})
	err := group.Wait()
	if err == nil {
		l.progress.add(l.progress.total)
	}
	return err
}

// wanted reports whether this is the copy of a new content that gets read.
func (f *file) wanted() bool {
	return f.reading != nil && f.reading.file == f && f.reading.stored == nil && !f.reading.framed
}

// source frames the wanted files of a source. What goes wrong in reading one was
// either met by the survey too, or shows as a change of its content.
func (l *loader) source(ctx context.Context, from *source) error {
	if !slices.ContainsFunc(from.files, (*file).wanted) {
		return nil
	}
	remaining := from.files
	_ = l.unpacker.unpack(ctx, from, func(_ place, text io.Reader) error {
		if len(remaining) == 0 {
			return io.EOF
		}
		if remaining[0].wanted() {
			l.file(ctx, remaining[0].reading, text)
		}
		remaining = remaining[1:]
		return ctx.Err()
	})
	return ctx.Err()
}

func (l *loader) file(ctx context.Context, r *reading, text io.Reader) {
	l.hash.Reset()
	l.framer.Kubectl = kubectl.Reader{CapturedAt: r.file.agesFrom(), Guessed: !r.captureGiven}
	_ = l.framer.Read(io.TeeReader(text, &l.hash), func(next frame.Frame) error {
		if len(l.filling.text)+len(next.Text) > chunkBytes || len(l.filling.frames) == chunkFrames {
			if err := l.handOver(ctx); err != nil {
				return err
			}
		}
		if l.filling.text == nil {
			l.filling.reserve(int(min(int64(chunkBytes), l.progress.total)))
		}
		l.filling.add(r, &next)
		return nil
	})
	r.framed = true
	r.intact, r.usedAges = l.hash.Sum64() == r.file.digest, l.framer.Kubectl.UsedCaptureTime
}

// handOver gives the chunk being filled to a worker, and takes a free one.
func (l *loader) handOver(ctx context.Context) error {
	if len(l.filling.frames) == 0 {
		return nil
	}
	select {
	case l.full <- l.filling:
		// A worker frees its last chunk before it takes the next, so one is there.
		l.filling = <-l.free
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *loader) work(ctx context.Context, w *worker) error {
	for next := range l.full {
		if err := w.store(ctx, next); err != nil {
			return err
		}
		l.progress.add(int64(len(next.text)))
		next.reset()
		l.free <- next
	}
	return nil
}

// progress adds up the text that the workers have stored.
type progress struct {
	report      func(done, total int64)
	mutex       sync.Mutex
	done, total int64
}

func (p *progress) add(bytes int64) {
	if p.report == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done = min(p.done+bytes, p.total)
	p.report(p.done, p.total)
}
