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

	"github.com/zeebo/xxh3"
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
	hash     xxh3.Hasher
	block    []byte
}

func newSurveyor(options Options) *surveyor {
	s := &surveyor{options: options, out: emit.Output{Batch: &schema.Batch{}}, block: make([]byte, blockBytes)}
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
	found := &file{place: where, skip: skipEmpty}
	found.clues.CapturedAt = cmp.Or(s.options.CapturedAt, where.modified)
	found.clues.Name(where.path)
	s.parser.Setting = parsers.Setting{Dater: &found.clues, Context: contextOf(where.path)}
	s.hash.Reset()
	for found.damage == nil {
		var block []byte
		block, found.damage = fill(text, s.block)
		_, _ = s.hash.Write(block)
		if found.skip == skipEmpty && len(bytes.TrimSpace(block)) > 0 {
			found.skip = nil
		}
		if found.size > 0 {
			s.sample(found, lastLines(block))
		} else if known := s.sample(found, block); !known && isBinary(block) {
			found.skip, found.damage = skipBinary, io.EOF
		}
		found.size += int64(len(block))
	}
	if found.digest = s.hash.Sum64(); errors.Is(found.damage, io.EOF) {
		found.damage = nil
	} else if found.skip == skipEmpty {
		found.skip, found.size = nil, 0
	}
	return found
}

// fill is io.ReadFull, but tells the end of a text from a truncated archive.
func fill(text io.Reader, buffer []byte) (filled []byte, err error) {
	length := 0
	for length < len(buffer) && err == nil {
		var n int
		n, err = text.Read(buffer[length:])
		length += n
	}
	return buffer[:length], err
}

// isBinary allows for the run of zeros that rotation leaves at a log's start.
func isBinary(block []byte) bool {
	return bytes.IndexByte(bytes.TrimLeft(block, "\x00"), 0) >= 0
}

// lastLines returns the whole lines that end a block.
func lastLines(block []byte) []byte {
	block = block[:bytes.LastIndexByte(block, '\n')+1]
	start := bytes.LastIndexByte(block[:max(0, len(block)-sampleBytes)], '\n')
	if start < 0 {
		start = bytes.IndexByte(block, '\n')
	}
	return block[start+1:]
}

// sample parses some of a file, and reports whether any of it was recognized.
func (s *surveyor) sample(of *file, text []byte) (known bool) {
	s.framer.Kubectl = kubectl.Reader{CapturedAt: of.clues.CapturedAt}
	_ = s.framer.Read(bytes.NewReader(text), func(next frame.Frame) error {
		s.parser.Parse(next)
		for i := range s.out.Batch.Records {
			record := &s.out.Batch.Records[i]
			known = known || record.Format != schema.FormatText
			// Ages would only give back the file's own time.
			of.note(record, !s.framer.Kubectl.UsedCaptureTime)
		}
		s.out.Batch.Reset()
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
