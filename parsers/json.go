package parsers

import (
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/envelope"
	"backwake/parsers/frame"
	"backwake/parsers/klog"
	"backwake/parsers/rule"
	"backwake/parsers/scrub"
)

const (
	// largeBytes is the size from which a document may hold too many values.
	largeBytes = 2 * frame.MaxValues
	// outlineKeys bounds the outline of a document in no known format.
	outlineKeys = 16
)

// json reads one value, or several back to back.
func (p *Parser) json(text string, layer int) {
	if len(text) >= largeBytes {
		if reason := frame.Excess(text); reason != "" {
			p.out.Reject(reason)
			return
		}
		// The scanner would keep the room that this took.
		defer func() { p.scanners[layer] = fastjson.Scanner{} }()
	}
	scanner, around := &p.scanners[layer], p.out.Context
	for scanner.Init(text); scanner.Next(); p.out.Context = around {
		if !p.value(scanner.Value(), layer) {
			p.outline(scanner.Value())
		}
	}
	if scanner.Error() == nil {
		return
	}
	if reason := frame.Excess(text); reason != "" {
		p.out.Reject(reason)
	} else {
		p.out.Reject(frame.BrokenJSON)
	}
}

// knownJSON reads text if it is a value in a known format.
func (p *Parser) knownJSON(text string, layer int) bool {
	if len(text) >= largeBytes {
		return false
	}
	scanner := &p.scanners[layer]
	scanner.Init(text)
	return scanner.Next() && p.wrapped(scanner.Value(), layer)
}

// value reads a value, and reports whether its format is known.
func (p *Parser) value(v *fastjson.Value, layer int) bool {
	if p.wrapped(v, layer) {
		return true
	}
	record, ok := klog.FromJSON(v)
	if ok {
		p.log(record)
	}
	return ok
}

// wrapped reads a document, or an envelope and all that is in it.
func (p *Parser) wrapped(v *fastjson.Value, layer int) bool {
	if document := p.documentFor(v); document != nil {
		if err := document.Read(v, p.out); err != nil {
			p.out.Reject(err.Error())
		}
		return true
	}
	return envelope.JSON(v, p.out.Context, func(entry envelope.Entry) { p.entry(entry, layer+1) })
}

func (p *Parser) entry(entry envelope.Entry, layer int) {
	p.out.Context = entry.Context
	switch {
	case entry.Err != nil:
		p.out.Reject(entry.Err.Error())
	case layer > maxLayers:
		p.out.Reject(tooManyLayers)
	case entry.JSON == nil:
		p.text(entry.Text, layer)
	case !p.value(entry.JSON, layer):
		p.outline(entry.JSON)
	}
}

func (p *Parser) documentFor(v *fastjson.Value) *rule.Document {
	for i := range p.documents {
		if p.documents[i].Matches(v) {
			return &p.documents[i]
		}
	}
	return nil
}

// outline keeps the keys of a document in no known format. No allow-list says
// which of its values are safe.
func (p *Parser) outline(v *fastjson.Value) {
	var keys []string
	v.GetObject().Visit(func(key []byte, _ *fastjson.Value) {
		if len(keys) < outlineKeys {
			keys = append(keys, string(key[:min(len(key), 64)]))
		}
	})
	if len(keys) == 0 {
		p.unrecognized(scrub.Withheld)
		return
	}
	p.unrecognized("{" + strings.Join(keys, ", ") + "} " + scrub.Withheld)
}
