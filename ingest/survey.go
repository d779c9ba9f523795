package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/parsers"
	"backwake/parsers/clock"
	"backwake/parsers/emit"
	"backwake/parsers/frame"
	"backwake/parsers/kubectl"
	"backwake/schema"
)

// A survey parses the first block of a file, and the last lines of the others.
const (
	blockBytes  = 256 << 10
	sampleBytes = 2 << 10
)

// file is one text, and what its survey found.
type file struct {
	place
	digest uint64
	size   int64
	skip   *skip
	// damage is the error that ended the text early.
	damage error

	clues clock.Clues
	// latestObject is the latest time that a listed object states.
	latestObject time.Time
	votes        votes
	usesAges     bool
	landmarks    landmarks
	// shift moves the time that its ages count from; see anchor.
	shift time.Duration

	reading *reading
}

// surveyAll fills in the files of each source.
func surveyAll(ctx context.Context, sources []*source, options Options) error {
	var group errgroup.Group
	var taken atomic.Int64
	for range min(len(sources), runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() error {
			s := newSurveyor(options)
			for i := taken.Add(1); i <= int64(len(sources)) && ctx.Err() == nil; i = taken.Add(1) {
				s.source(ctx, sources[i-1])
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

type surveyor struct {
	options  Options
	unpacker unpacker
	framer   frame.Framer
	parser   *parsers.Parser
	out      emit.Output
	blocks   blocks
}

func newSurveyor(options Options) *surveyor {
	s := &surveyor{options: options, out: emit.Output{Batch: &schema.Batch{}}}
	s.parser = parsers.NewParser(&s.out)
	return s
}

func (s *surveyor) source(ctx context.Context, from *source) {
	from.failure = s.unpacker.unpack(ctx, from, func(where place, text io.Reader) error {
		found := s.file(where, text)
		from.files = append(from.files, found)
		if _, ok := errors.AsType[limitError](found.damage); ok {
			return found.damage
		}
		return ctx.Err()
	})
	if _, ok := errors.AsType[limitError](from.failure); ok {
		from.files = nil
	} else if n := len(from.files); n > 0 && from.files[n-1].damage != nil {
		// An archive that ends inside a file need not be reported twice.
		from.failure = nil
	}
}

func (s *surveyor) file(where place, text io.Reader) *file {
	found := &file{place: where}
	found.clues.CapturedAt = cmp.Or(s.options.CapturedAt, where.modified)
	found.clues.Name(where.path)
	s.parser.Setting = parsers.Setting{Dater: &found.clues, Context: contextOf(where.path)}
	blocks := &s.blocks
	blocks.reset(text)
	if blocks.next(); !isBinary(blocks.current) {
		// A document that starts in the first block may end in a later one.
		s.sample(found, blocks)
	} else if known := s.sample(found, bytes.NewReader(blocks.current)); !known {
		found.skip = skipBinary
		return found
	}
	for more := blocks.size > blockBytes || blocks.next(); more; more = blocks.next() {
		s.sample(found, bytes.NewReader(lastLines(blocks.current)))
	}
	found.digest = blocks.hash.Sum64()
	if !errors.Is(blocks.err, io.EOF) {
		found.damage = blocks.err
	}
	if !blocks.blank {
		found.size = blocks.size
	} else if found.damage == nil {
		found.skip = skipEmpty
	}
	return found
}

// isBinary allows for the run of zeros that rotation leaves at a log's start.
func isBinary(block []byte) bool {
	return bytes.IndexByte(bytes.TrimLeft(block, "\x00"), 0) >= 0
}

// lastLines returns the whole lines that end a block.
func lastLines(block []byte) []byte {
	// This search is many times quicker than the next, and a document may be one long line.
	if bytes.IndexByte(block, '\n') < 0 {
		return nil
	}
	block = block[:bytes.LastIndexByte(block, '\n')+1]
	start := bytes.LastIndexByte(block[:max(0, len(block)-sampleBytes)], '\n')
	if start < 0 {
		start = bytes.IndexByte(block, '\n')
	}
	return block[start+1:]
}

// sample parses a block's worth of text, and reports whether any was recognized.
func (s *surveyor) sample(of *file, text io.Reader) (known bool) {
	left := blockBytes
	s.framer.Kubectl = kubectl.Reader{CapturedAt: of.clues.CapturedAt, Guessed: s.options.CapturedAt.IsZero()}
	_ = s.framer.Read(text, func(next frame.Frame) error {
		s.parser.Parse(next)
		for i := range s.out.Batch.Records {
			record := &s.out.Batch.Records[i]
			known = known || record.Format != schema.FormatText
			// Ages would only give back the file's own time.
			of.note(record, !s.framer.Kubectl.UsedCaptureTime)
		}
		if s.framer.Kubectl.UsedCaptureTime && s.options.CapturedAt.IsZero() {
			for i := range s.out.Batch.Facts {
				of.landmarks.add(&s.out.Batch.Facts[i])
			}
		}
		s.out.Batch.Reset()
		if left -= len(next.Text); left < 0 {
			return io.EOF
		}
		return nil
	})
	of.usesAges = of.usesAges || s.framer.Kubectl.UsedCaptureTime
	return known
}

func (f *file) note(record *schema.Record, dated bool) {
	switch {
	case record.Format == schema.FormatText:
		f.clues.Text(record.Message)
	case !dated || record.Time.Year() < clock.FirstYear:
	case record.Format != schema.FormatObject:
		f.clues.Dated.Add(record.Time)
	case record.Time.After(f.latestObject):
		f.latestObject = record.Time
	}
	f.votes.add(record)
}
