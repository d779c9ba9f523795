package ingest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"backwake/parsers"
	"backwake/parsers/clock"
	"backwake/parsers/emit"
	"backwake/parsers/envelope"
	"backwake/parsers/frame"
	"backwake/parsers/kubectl"
	"backwake/schema"
)

const badMessage = "the message is damaged, or neither text nor OpenTelemetry's protobuf"

// Message is one message of a stream. It holds whatever a file may.
type Message struct {
	Offset uint64
	// Time stands in for a file's own time, and dates the records that have none.
	Time  time.Time
	Value []byte
}

// MessageReader reads the messages of one partition, in order.
type MessageReader struct {
	options  Options
	context  emit.Context
	unpacker unpacker
	framer   frame.Framer
	parser   *parsers.Parser
	out      emit.Output
	calendar clock.Calendar
	votes    votes
}

// NewMessageReader returns a reader for an input. The name, such as a topic's,
// may tell which program wrote it. Of the options it uses Cluster and Zone.
func NewMessageReader(input schema.InputID, name string, options Options) *MessageReader {
	r := &MessageReader{options: options, context: emit.Context{Source: envelope.SourceOf(name)}}
	r.out = emit.Output{Cluster: options.Cluster, Next: schema.Position{Input: input}}
	r.calendar = clock.Calendar{Zone: cmp.Or(options.Zone, time.UTC), ZoneFromEnvelope: options.Zone == nil}
	r.parser = parsers.NewParser(&r.out)
	return r
}

// Read adds a message's rows to a batch. They do not alias the message.
func (r *MessageReader) Read(ctx context.Context, message Message, into *schema.Batch) {
	r.out.Batch, r.out.Next.Line, r.out.Next.Item = into, message.Offset, 0
	r.calendar.Until = message.Time.Add(24 * time.Hour)
	r.framer.Kubectl = kubectl.Reader{CapturedAt: message.Time}
	r.parser.Received = message.Time
	if isPlain(message.Value) {
		r.framer.Message(message.Value, r.parse)
		return
	}
	packed := &source{size: int64(len(message.Value)), spool: &spool{content: bytes.NewReader(message.Value), size: int64(len(message.Value))}}
	err := r.unpacker.unpack(ctx, packed, func(_ place, text io.Reader) error {
		plain, err := io.ReadAll(io.LimitReader(text, frame.MaxRecordBytes+1))
		switch {
		case len(plain) > frame.MaxRecordBytes:
			r.out.Reject(frame.TooLong)
		case isBinary(plain):
			r.out.Reject(badMessage)
		default:
			r.framer.Message(plain, r.parse)
		}
		return err
	})
	if err != nil {
		r.out.Reject(badMessage)
	}
}

// isPlain reports whether a message has nothing to unpack, decode or clean.
func isPlain(value []byte) bool {
	return len(value) > 0 && (value[0] == '{' || value[0] >= '0' && value[0] <= 'I') &&
		bytes.IndexByte(value, 0) < 0 && bytes.IndexByte(value, 0x1b) < 0 && bytes.IndexByte(value, 0xc2) < 0
}

// Pending reports whether a partial line waits for a later message. A consumer
// that starts again after the line's first message would lose that part.
func (r *MessageReader) Pending() bool { return r.framer.Pending() }

// Flush adds the partial lines as far as they have come, at the last offset.
func (r *MessageReader) Flush(into *schema.Batch) {
	r.out.Batch = into
	r.framer.Flush(r.parse)
}

// Assumptions states the guesses that the messages so far have relied on.
func (r *MessageReader) Assumptions() []string {
	if r.calendar.Used.Zone && r.options.Zone == nil {
		return []string{clock.AssumedUTC}
	}
	return nil
}

func (r *MessageReader) parse(next frame.Frame) error {
	before := len(r.out.Batch.Records)
	next.Text = strings.Clone(next.Text)
	r.parser.Dater, r.parser.Context, r.parser.Writers = &r.calendar, r.context, r.votes.leaders
	r.parser.Parse(next)
	for i := before; i < len(r.out.Batch.Records); i++ {
		r.votes.add(&r.out.Batch.Records[i])
	}
	return nil
}
