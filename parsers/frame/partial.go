package frame

import (
	"slices"
	"strings"

	"backwake/parsers/klog"
	"backwake/parsers/stamp"
)

const (
	// maxOpenStreams bounds the lines that wait for their other parts.
	maxOpenStreams = 64
	// dockerPartBytes is the length at which Docker cuts a line.
	dockerPartBytes = 16 << 10
)

// piece is a line around the text that a container runtime captured. In JSON
// the text is still escaped, so that pieces join without being parsed.
type piece struct {
	before, text, after string
	// stream tells apart the writers whose pieces may interleave.
	stream  string
	partial bool
	// unmarked is set if only a missing line break says that it is partial.
	unmarked bool
}

// openLine is a line whose last piece has not come yet.
type openLine struct {
	frame   Frame
	first   piece
	text    []byte
	tooLong bool
}

// criPiece splits "2025-03-14T10:00:00.123456789Z stderr P text".
func criPiece(text string) (piece, bool) {
	if len(text) < 29 || text[4] != '-' || text[10] != 'T' {
		return piece{}, false
	}
	_, rest, _ := strings.Cut(text, " ")
	if !strings.HasPrefix(rest, "stdout ") && !strings.HasPrefix(rest, "stderr ") {
		return piece{}, false
	}
	tags, content, _ := strings.Cut(rest[7:], " ")
	return piece{before: text[:len(text)-len(content)], text: content, stream: rest[:6], partial: strings.HasPrefix(tags, "P")}, true
}

// textKeys are where runtimes and shippers put the captured text.
var textKeys = []string{`"log":`, `"message":`, `"line":`, `"textPayload":`, `"MESSAGE":`}

// jsonPiece splits a line of Docker's json-file log, or a shipper's record.
func jsonPiece(text string) (piece, bool) {
	for _, key := range textKeys {
		start, end := stringAfter(text, key)
		if start == 0 {
			continue
		}
		found := piece{before: text[:start], text: text[start:end], after: text[end:]}
		found.stream = member(text, `"stream":`) + member(text, `"pod_name":`) + member(text, `"container_name":`)
		found.unmarked = isDockerPartial(text)
		found.partial = found.unmarked || member(text, `"_p":`) == "P" || member(text, `"logtag":`) == "P"
		if inner, ok := criPiece(found.text); ok {
			found.before, found.text = text[:start+len(inner.before)], inner.text
			found.stream, found.partial = found.stream+inner.stream, inner.partial
		}
		return found, true
	}
	return piece{}, false
}

// stringAfter locates the content of the JSON string that follows a key.
func stringAfter(text, key string) (start, end int) {
	_, rest, _ := strings.Cut(text, key)
	rest, ok := strings.CutPrefix(strings.TrimPrefix(rest, " "), `"`)
	length := (&scanner{}).stringLength(rest)
	if !ok || length == len(rest) {
		return 0, 0
	}
	start = len(text) - len(rest)
	return start, start + length
}

func member(text, key string) string {
	start, end := stringAfter(text, key)
	return text[start:end]
}

// isDockerPartial reports whether a line is Docker's own, and lacks its line
// break. Shippers' records have the same keys and more, and drop the break.
func isDockerPartial(text string) bool {
	rest, ok := strings.CutPrefix(text, `{"log":"`)
	if !ok {
		return false
	}
	end := strings.LastIndex(rest, `","stream":"`)
	if end < 0 {
		end = (&scanner{}).stringLength(rest)
		ok = rest[end:] == `"}`
	} else {
		ok = strings.HasSuffix(rest, `Z"}`) && !strings.Contains(rest[end:], `"kubernetes"`)
	}
	return ok && !strings.HasSuffix(rest[:end], `\n`)
}

// mayBePartial is a quick test that spares most lines of JSON a closer look.
func mayBePartial(text string) bool {
	for rest := text; ; {
		before, after, found := strings.Cut(rest, "P")
		if !found {
			return isDockerPartial(text)
		}
		if strings.HasPrefix(after, " ") || strings.HasPrefix(after, `"`) && strings.HasSuffix(before, `"`) {
			return true
		}
		rest = after
	}
}

// join holds a partial line back until its last piece comes. It reports whether
// it took the line.
func (f *Framer) join(kind Kind, next piece) bool {
	i := slices.IndexFunc(f.open, func(open *openLine) bool { return open.first.stream == next.stream })
	if i >= 0 && f.open[i].first.unmarked && len(f.open[i].text) < dockerPartBytes && startsLine(next.text) {
		f.close(i)
		i = -1
	}
	if i < 0 {
		if next.partial {
			f.hold(kind, next)
		}
		return next.partial
	}
	open := f.open[i]
	if open.tooLong = open.tooLong || f.openBytes()+len(next.text) > MaxRecordBytes; open.tooLong {
		open.text = nil
	} else {
		open.text = append(open.text, next.text...)
	}
	if !next.partial {
		f.close(i)
	}
	return true
}

// startsLine reports whether escaped text is more likely a line than part of one.
func startsLine(text string) bool {
	_, _, dated := stamp.Cut(text)
	return dated || startsRecord(text) || strings.HasPrefix(text, `{\"`)
}

func startsRecord(text string) bool {
	_, _, ok := klog.ParseHeader(text)
	return ok
}

func (f *Framer) hold(kind Kind, first piece) {
	if len(f.open) == maxOpenStreams {
		f.close(0)
	}
	kept := piece{
		before: strings.Clone(first.before), after: strings.Clone(first.after),
		stream: strings.Clone(first.stream), unmarked: first.unmarked,
	}
	f.open = append(f.open, &openLine{frame: f.here(kind), first: kept, text: []byte(first.text)})
}

func (f *Framer) openBytes() (total int) {
	for _, open := range f.open {
		total += len(open.text)
	}
	return total
}

// close frames an open line as far as it has come.
func (f *Framer) close(i int) {
	open := f.open[i]
	f.open = slices.Delete(f.open, i, i+1)
	open.frame.Text = open.first.before + string(open.text) + open.first.after
	if open.tooLong {
		open.frame.Kind, open.frame.Text = Reject, TooLong
	}
	f.send(open.frame)
}

func (f *Framer) closeAll() {
	for len(f.open) > 0 {
		f.close(0)
	}
}
