package ingest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"backwake/parsers"
	"backwake/parsers/clock"
	"backwake/parsers/emit"
	"backwake/parsers/envelope"
	"backwake/parsers/frame"
	"backwake/schema"
)

const (
	unreadableMessage = "the message is damaged, or neither text nor OpenTelemetry's protobuf"
	assumedYear       = "The log has no year; it was taken from the time of each Kafka message. Use --year to change it."
)

// PartitionReader reads the messages of one partition, in order. A message's rows
// depend on no message before the last one at which it held nothing, so reading
// again from there gives the same rows.
type PartitionReader struct {
	frame.Stream

	options  Options
	unpacker unpacker
	parser   *parsers.Parser
	out      emit.Output
	calendar clock.Calendar
	votes    votes
	// lastBare is the time of the last log line that named no emitter.
	lastBare time.Time
	// texts holds the latest frames, which the rows alias.
	texts strings.Builder
}

// NewPartitionReader returns a reader that adds an input's rows to a batch; they
// do not alias the messages. The name, such as a topic's, may tell which program
// wrote it. Of the options it uses Cluster, Year and Zone.
func NewPartitionReader(input schema.InputID, name string, options Options, into *schema.Batch) *PartitionReader {
	r := &PartitionReader{options: options, out: emit.Output{Batch: into, Cluster: options.Cluster, Next: schema.Position{Input: input}}}
	r.calendar = clock.Calendar{Zone: cmp.Or(options.Zone, time.UTC), ZoneFromEnvelope: options.Zone == nil}
	if r.calendar.FixedYear = options.Year != 0; r.calendar.FixedYear {
		r.calendar.Until = time.Date(options.Year, time.December, 31, 23, 0, 0, 0, time.UTC)
	}
	r.parser = parsers.NewParser(&r.out)
	r.parser.Dater, r.parser.Context = &r.calendar, emit.Context{Source: envelope.SourceOf(name)}
	r.Yield = r.parse
	return r
}

// Read adds a message's rows, or holds it back if it may be continued.
func (r *PartitionReader) Read(ctx context.Context, message frame.Message) {
	if !isPlainText(message.Value) {
		var problem string
		if message.Value, problem = r.unpack(ctx, message.Value); problem != "" {
			r.parse(frame.Frame{Kind: frame.Reject, Text: problem, Line: message.Offset}, message.Time)
			return
		}
	}
	r.Add(message)
}

// isPlainText reports whether a message has nothing to unpack, decode or clean.
func isPlainText(value []byte) bool {
	return len(value) == 0 || (value[0] == '\t' || value[0] >= ' ' && value[0] <= '~' && value[0] != '(') &&
		bytes.IndexByte(value, 0) < 0 && bytes.IndexByte(value, 0x1b) < 0 && bytes.IndexByte(value, 0xc2) < 0
}

// unpack returns the text in a message, or the reason to reject it.
func (r *PartitionReader) unpack(ctx context.Context, value []byte) (text []byte, problem string) {
	size := int64(len(value))
	var plain bytes.Buffer
	// What a message gives must not depend on when the consumer is stopped.
	err := r.unpacker.unpack(context.WithoutCancel(ctx), &source{size: size, spool: &spool{content: bytes.NewReader(value), size: size}},
		func(_ place, member io.Reader) error {
			if plain.Len() > 0 {
				plain.WriteByte('\n')
			}
			_, err := plain.ReadFrom(io.LimitReader(member, int64(frame.MaxRecordBytes+1-plain.Len())))
			return err
		})
	switch text = plain.Bytes(); {
	case len(text) > frame.MaxRecordBytes:
		return nil, frame.TooLong
	case err != nil || isBinary(text) || !startsAsText(text):
		return nil, unreadableMessage
	}
	return text, ""
}

// startsAsText tells text from MessagePack and the like, which may hold no zero.
func startsAsText(text []byte) bool {
	first, size := utf8.DecodeRune(text)
	return size == 0 || first != utf8.RuneError && (first >= ' ' || unicode.IsSpace(first))
}

// Attribute gives the batch's log lines that show no source the one that most of
// their emitter's lines have shown so far, as in a file. Call it once for each
// filling. No key holds a source, so a row that comes again may differ in it.
func (r *PartitionReader) Attribute() {
	rows, start := r.out.Batch, 0
	for i := range rows.Records {
		record := &rows.Records[i]
		if record.Format == schema.FormatLog && record.Emitter == "" {
			// Bare lines that go back in time begin another file.
			if r.lastBare.Sub(record.Time) > time.Second {
				r.attribute(rows.Records[start:i])
				r.votes, start = votes{}, i
			}
			r.lastBare = record.Time
		}
		r.votes.add(record)
	}
	r.attribute(rows.Records[start:])

	// Facts are in the order of their records.
	facts := rows.Facts
	for i := range rows.Records {
		for ; len(facts) > 0 && facts[0].Position == rows.Records[i].Position; facts = facts[1:] {
			if facts[0].Source == schema.SourceLog {
				facts[0].Source = rows.Records[i].Source
			}
		}
	}
}

func (r *PartitionReader) attribute(records []schema.Record) {
	for i := range records {
		if record := &records[i]; record.Source == schema.SourceLog && record.Format == schema.FormatLog {
			record.Source = cmp.Or(r.votes.leaders[record.Emitter], record.Source)
		}
	}
}

// Assumptions states the guesses that the messages so far have relied on.
func (r *PartitionReader) Assumptions() []string {
	var sentences []string
	if r.calendar.Used.Year && r.options.Year == 0 {
		sentences = append(sentences, assumedYear)
	}
	if r.calendar.Used.Zone && r.options.Zone == nil {
		sentences = append(sentences, clock.AssumedUTC)
	}
	return sentences
}

func (r *PartitionReader) parse(next frame.Frame, received time.Time) {
	if !r.calendar.FixedYear {
		r.calendar.Until = received.Add(24 * time.Hour)
	}
	r.out.Next.Line, r.out.Next.Item, r.parser.Received = next.Line, next.Item, received
	next.Text = r.keep(next.Text)
	r.parser.Parse(next)
}

// keep copies a text, with one allocation for many.
func (r *PartitionReader) keep(text string) string {
	const textsBytes = 64 << 10
	if r.texts.Cap()-r.texts.Len() < len(text) {
		r.texts.Reset()
		r.texts.Grow(max(textsBytes, len(text)))
	}
	r.texts.WriteString(text)
	return r.texts.String()[r.texts.Len()-len(text):]
}
