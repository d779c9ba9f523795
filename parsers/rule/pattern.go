package rule

import (
	"fmt"
	"strings"
)

// maxCaptures keeps a Match free of allocation.
const maxCaptures = 10

// pattern is a compiled Message.Pattern: a literal, then pairs of a capture and
// the literal after it.
type pattern struct {
	prefix   string
	captures []capture
}

type capture struct {
	name    string
	anyText bool
	then    string
}

// compile panics on a malformed pattern, which only a faulty table can hold.
func compile(text string) *pattern {
	prefix, rest, more := strings.Cut(text, "{")
	compiled := &pattern{prefix: prefix}
	for more {
		name, after, closed := strings.Cut(rest, "}")
		if !closed || len(compiled.captures) == maxCaptures {
			panic(fmt.Sprintf("bug: malformed pattern %q", text))
		}
		var next capture
		next.name, next.anyText = strings.CutSuffix(name, "...")
		next.then, rest, more = strings.Cut(after, "{")
		compiled.captures = append(compiled.captures, next)
	}
	return compiled
}

// match fills values and reports whether all of text fits. A capture ends at
// the first occurrence of the literal after it, and the last at the end of the
// text, so matching never backtracks.
func (p *pattern) match(text string, values *[maxCaptures]string) bool {
	text, ok := strings.CutPrefix(text, p.prefix)
	if !ok {
		return false
	}
	for i, capture := range p.captures {
		end := capture.end(text, i == len(p.captures)-1)
		if end < 0 {
			return false
		}
		values[i], text = text[:end], text[end+len(capture.then):]
	}
	return text == ""
}

// end returns where the capture stops in text, or -1 if it does not fit.
func (c capture) end(text string, last bool) int {
	end := len(text) - len(c.then)
	switch {
	case last:
	case !c.anyText && strings.HasPrefix(c.then, " "):
		end = strings.IndexByte(text, ' ')
	default:
		end = strings.Index(text, c.then)
	}
	if end < 0 || !strings.HasPrefix(text[end:], c.then) {
		return -1
	}
	if !c.anyText && (end == 0 || strings.IndexByte(text[:end], ' ') >= 0) {
		return -1
	}
	return end
}
