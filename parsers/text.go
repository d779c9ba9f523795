package parsers

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"backwake/parsers/aws"
	"backwake/parsers/envelope"
	"backwake/parsers/frame"
	"backwake/parsers/klog"
	"backwake/parsers/kubectl"
	"backwake/parsers/kubeevent"
	"backwake/parsers/rule"
	"backwake/parsers/scrub"
	"backwake/schema"
)

const noSuchDay = "the line's day does not exist in the year taken for it; give the right one with --year"

// text reads a line, taking off its envelopes until it finds a format it knows.
func (p *Parser) text(line string, layer int) {
	for ; layer <= maxLayers; layer++ {
		text := envelope.TrimBackticks(trimMargin(line))
		if header, message, ok := klog.ParseHeader(text); ok {
			for {
				own, next := klog.CutJoined(message)
				if p.klogLine(header, own, layer); next == "" {
					return
				}
				header, message, _ = klog.ParseHeader(next)
			}
		}
		if text == "" {
			return
		}
		if frame.StartsJSON(text) {
			p.json(text, layer)
			return
		}
		if record, ok := klog.ParseConsole(text); ok {
			p.log(record)
			return
		}
		if record, ok := klog.ParseLogfmt(text); ok {
			p.log(record)
			return
		}
		if inner, ok := envelope.Text(text, &p.out.Context); ok {
			line = inner
		} else if quoted, ok := strings.CutPrefix(text, "> "); ok {
			line = quoted
		} else if plain := withoutColour(line); len(plain) < len(line) {
			line = plain
		} else {
			p.headerless(line, text, layer)
			return
		}
	}
	p.out.Reject(tooManyLayers)
}

// trimMargin removes indentation, the byte order mark of a file that was
// appended to another, and the zeros that rotation leaves in one.
func trimMargin(line string) string {
	if line != "" && line[0] > ' ' && line[0] < 0x80 {
		return line
	}
	return strings.TrimLeft(line, " \t\r\n\x00\ufeff")
}

func withoutColour(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return ansi.Strip(line)
}

func (p *Parser) klogLine(header klog.Header, message string, layer int) {
	written, ok := p.Dater.Date(header, p.out.Context.Time, message)
	if !ok {
		p.out.Reject(noSuchDay)
		return
	}
	// Some exporters log each Event as JSON behind a header.
	if strings.HasPrefix(message, `{"`) && p.knownJSON(message, layer) {
		return
	}
	p.log(schema.Record{Time: written, Slack: header.Slack, Level: header.Level, Caller: header.Caller, Message: message})
}

// headerless reads a line that has lost its header or never had one.
func (p *Parser) headerless(line, text string, layer int) {
	message := trimEnd(text)
	if row, ok := aws.ConsoleRow(message); ok {
		p.json(row, layer)
		return
	}
	// An envelope names a source where it finds what is left of a header.
	around := p.out.Context
	enveloped := !around.Time.IsZero() || layer > 0 && around.Source != p.Context.Source
	if _, fields := klog.Split(message); enveloped && fields != "" ||
		p.index.Message(message, &p.match) != nil || strings.HasPrefix(message, "Event(v1.ObjectReference{") {
		p.log(schema.Record{Message: message})
		return
	}
	if !around.Time.IsZero() {
		if row, ok := kubectl.Row(message, around.Time); ok {
			p.json(row, layer)
			return
		}
	}
	if reason := p.index.EventReason(message); reason != "" && !enveloped {
		p.json(kubeevent.Event{Reason: reason, Message: message}.JSON(), layer)
		return
	}
	clean := scrub.Prose
	if enveloped {
		clean = scrub.Output
	}
	switch safe, ok := clean(line); {
	case !ok:
		p.out.Reject(frame.BrokenJSON)
	case enveloped:
		p.log(schema.Record{Message: safe})
	default:
		p.unrecognized(safe)
	}
}

func (p *Parser) unrecognized(text string) {
	p.out.Record(schema.Record{Source: schema.SourceUnrecognized, Format: schema.FormatText, Message: text})
}

// log adds a log line, under the source that it or its surroundings show.
func (p *Parser) log(record schema.Record) {
	record.Format, record.Message = schema.FormatLog, scrub.Message(trimEnd(record.Message))
	if record.Time.IsZero() && p.out.Context.Time.IsZero() {
		record.Time = p.Received
	}
	found := p.index.Message(record.Message, &p.match)
	if found != nil && found.Source != "" {
		record.Source = found.Source
	} else if cmp.Or(record.Source, p.out.Context.Source, schema.SourceLog) == schema.SourceLog {
		record.Source = p.Writers[cmp.Or(record.Emitter, p.out.Context.Emitter)]
	}
	p.addLog(record, found)
}

// addLog adds a log line and its facts, given the rule that last matched.
func (p *Parser) addLog(record schema.Record, found *rule.Message) {
	p.out.Record(record)
	if found != nil && found.Facts != nil {
		for _, fact := range found.Facts(p.match) {
			p.out.Fact(fact)
		}
	}
	kubeevent.Echo(p.index, record.Message, p.out)
}

func trimEnd(text string) string {
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}
