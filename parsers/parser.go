package parsers

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/audit"
	"backwake/parsers/emit"
	"backwake/parsers/envelope"
	"backwake/parsers/frame"
	"backwake/parsers/klog"
	"backwake/parsers/kubeevent"
	"backwake/parsers/object"
	"backwake/parsers/rule"
	"backwake/schema"
)

// maxLayers bounds the envelopes around one record.
const maxLayers = 16

const tooManyLayers = "a record is inside more than 16 envelopes"

// catalog is the compiled rules, and the JSON readers in the order to try them.
type catalog struct {
	index     *rule.Index
	documents []rule.Document
}

var theCatalog = sync.OnceValue(func() catalog {
	index := rule.NewIndex(sources()...)
	builtIn := []rule.Document{audit.Document(index), kubeevent.Document(index), object.Document(index)}
	return catalog{index, slices.AppendSeq(builtIn, index.Documents())}
})

// Dater gives a klog header its time. The stamp is the envelope's, or zero. It
// fails if there is no such day.
type Dater interface {
	Date(header klog.Header, stamp time.Time, message string) (time.Time, bool)
}

// Setting is what has been decided for a whole input.
type Setting struct {
	Dater Dater
	// Context is what the input's path says.
	Context emit.Context
	// Received dates the log lines that nothing else does. A file has no such time.
	Received time.Time
	// Writers has, for each emitter, the source of the lines that name none.
	Writers map[string]schema.Source
}

// Parser turns frames into rows. What a frame gives depends only on the frame
// and the setting. Each goroutine needs a Parser of its own.
type Parser struct {
	Setting

	catalog
	out   *emit.Output
	match rule.Match
	// scanners has one for each layer, since an outer value is still in use.
	scanners [maxLayers + 1]fastjson.Scanner
}

// NewParser returns a parser that adds rows to out.
func NewParser(out *emit.Output) *Parser { return &Parser{catalog: theCatalog(), out: out} }

// Parse adds a frame's rows, from the output's next position on. They may alias
// the frame's text.
func (p *Parser) Parse(f frame.Frame) {
	p.out.Context = p.Context
	if f.Section != nil {
		p.out.Context.Emitter = f.Section.Pod
		p.out.Context.Source = cmp.Or(envelope.SourceOf(f.Section.Container), envelope.SourceOf(f.Section.Pod))
	}
	switch f.Kind {
	case frame.Text:
		p.text(f.Text, 0)
	case frame.JSON:
		p.json(f.Text, 0)
	case frame.YAML:
		if converted, reason := frame.YAMLToJSON(f.Text); reason != "" {
			p.out.Reject(reason)
		} else {
			p.json(converted, 0)
		}
	case frame.Reject:
		p.out.Reject(f.Text)
	}
}

// Derive adds a stored record again, at its own position, with the facts and
// objects that this version finds in it.
func (p *Parser) Derive(record schema.Record) {
	p.out.Next = record.Position
	p.out.Context = emit.Context{
		Time: record.Time, Slack: record.Slack, Cluster: record.Cluster,
		Emitter: record.Emitter, Source: record.Source, Level: record.Level,
	}
	before := len(p.out.Batch.Records)
	switch record.Format {
	case schema.FormatLog:
		p.addLog(record, p.index.Message(record.Message, &p.match))
	case schema.FormatText:
	default:
		if p.scanners[0].Init(record.Message); p.scanners[0].Next() {
			if document := p.documentFor(p.scanners[0].Value()); document != nil {
				// A record that is no longer read is still kept, below.
				_ = document.Read(p.scanners[0].Value(), p.out)
			}
		}
	}
	if len(p.out.Batch.Records) == before {
		p.out.Record(record)
	}
}
