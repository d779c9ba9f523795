// Package frame cuts an input into records. It does all the work that depends
// on the lines before, so that the frames can be parsed in any order.
package frame

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"backwake/parsers/jsonval"
	"backwake/parsers/kubectl"
)

// longLineBytes is the length from which a line of JSON is searched for a list.
const longLineBytes = 1 << 20

const cutLine = "the file is cut short inside this line"

// Kind says what a frame's text is.
type Kind uint8

// The kinds of frame.
const (
	// Text is a line, with the lines that continue it.
	Text Kind = iota
	// JSON is one value, or several back to back.
	JSON
	// YAML is one document.
	YAML
	// Reject is input that is not kept. The text is the reason.
	Reject
)

// Frame is the text of one record, or of an envelope around several.
type Frame struct {
	Text string
	// Section is set between the markers of kubectl cluster-info dump.
	Section *Section
	Line    uint64
	// Item numbers the frame's first record. It leaves room for the records of
	// the earlier frames on the line.
	Item uint32
	Kind Kind
}

// Section is the container whose log a part of the input is.
type Section struct{ Pod, Container string }

// Framer reads one input after another, and keeps its buffers between them.
type Framer struct {
	// Kubectl reads tables and descriptions. Set its capture time before Read.
	Kubectl kubectl.Reader

	window
	yield   func(Frame) error
	failure error
	joined  []byte
	// lastLine is that of the last frame placed by here.
	lastLine uint64

	open      []*openLine
	section   *Section
	table     *table
	inKubectl bool
	// margin is the indent of the description that is open.
	margin int
	// proseUntil is the line up to which no YAML document can start.
	proseUntil uint64
}

// Read frames a whole input. A frame's text is valid only during the call of
// yield. The error is the source's or yield's.
func (f *Framer) Read(source io.Reader, yield func(Frame) error) error {
	*f = Framer{
		Kubectl: f.Kubectl, yield: yield, joined: f.joined,
		window: window{source: source, buffer: f.buffer[:0], line: 1},
	}
	f.run()
	f.closeAll()
	if errors.Is(f.err, io.EOF) {
		return f.failure
	}
	return cmp.Or(f.failure, f.err)
}

func (f *Framer) run() {
	for f.failure == nil {
		f.settle()
		first, ok := f.lineAt(0, longLineBytes)
		switch {
		case ok && f.err != nil && !errors.Is(f.err, io.EOF) && f.text()[first.next-1] != '\n':
			// What is left of a name would pass for another.
			f.emit(Reject, cutLine)
			f.advanceLine(first)
		case ok && f.table == nil && isPlainKlog(first.text):
			f.endKubectl()
			f.emit(Text, first.text)
			f.advanceLine(first)
		case ok:
			f.step(first)
		case f.text() == "":
			f.endKubectl()
			return
		default:
			f.longLine()
		}
	}
}

// isPlainKlog is a quick test for the usual line, which is a frame by itself.
func isPlainKlog(text string) bool {
	return len(text) > 21 && text[5] == ' ' && text[8] == ':' && text[14] == '.' && text[1]-'0' <= 1 &&
		text[len(text)-1] != '<' && !opensDump(text)
}

func (f *Framer) longLine() {
	if _, at := f.peek(0); at < longLineBytes && StartsJSON(f.text()[at:]) {
		f.endKubectl()
		f.document()
	} else if first, ok := f.lineAt(0, MaxRecordBytes); ok {
		f.step(first)
	} else {
		f.emit(Reject, TooLong)
		f.skipLine()
	}
}

// step frames whatever starts at the first line.
func (f *Framer) step(first line) {
	text := strings.TrimSpace(first.text)
	if f.table != nil && text != "" && f.row(first) {
		return
	}
	isJSON := StartsJSON(text)
	isLog := !isJSON && (hasCaller(text) || startsRecord(text))
	if f.offerKubectl(first, isLog || isJSON) {
		return
	}
	switch {
	case text == "" || text == "---":
		f.advanceLine(first)
	case isJSON:
		f.jsonLine(first, text)
	case isLog || !f.yaml(first) && !f.header(first):
		f.textLine(first, text, isLog)
	}
}

// hasCaller reports whether a line has the end of a klog header in it.
func hasCaller(text string) bool {
	_, rest, ok := strings.Cut(text, ".go:")
	return ok && strings.HasPrefix(strings.TrimLeft(rest, "0123456789"), "]")
}

func (f *Framer) jsonLine(first line, text string) {
	if ends := text[:1] + text[len(text)-1:]; ends != "{}" && ends != "[]" {
		f.document()
		return
	}
	if len(f.open) > 0 || mayBePartial(text) {
		if part, ok := jsonPiece(text); ok && f.join(JSON, part) {
			f.advanceLine(first)
			return
		}
	}
	if !mayOpenValue(text) || !f.continuedJSON(first) {
		f.emit(JSON, text)
		f.advanceLine(first)
	}
}

func (f *Framer) textLine(first line, text string, isLog bool) {
	part, isCRI := criPiece(first.text)
	switch {
	case isCRI && f.join(Text, part), f.marker(text):
	case (opensValue(text) || opensDump(text)) && f.continued(first):
		return
	case !isLog && f.folded(first):
		return
	default:
		f.emit(Text, first.text)
	}
	f.advanceLine(first)
}

// header starts a table if the first line is the header of one.
func (f *Framer) header(first line) bool {
	if f.line > headerLines || f.table != nil {
		return false
	}
	if f.table = newTable(first.text); f.table != nil {
		f.advanceLine(first)
	}
	return f.table != nil
}

// marker follows "==== START logs for container C of pod NS/POD ====".
func (f *Framer) marker(text string) bool {
	if strings.HasPrefix(text, "==== END logs for container ") {
		f.section = nil
		return true
	}
	rest, ok := strings.CutPrefix(text, "==== START logs for container ")
	if ok {
		container, pod, _ := strings.Cut(strings.Clone(strings.TrimSuffix(rest, " ====")), " of pod ")
		f.section = &Section{Pod: pod[strings.IndexByte(pod, '/')+1:], Container: container}
	}
	return ok
}

// here returns an empty frame at the window's start. A record takes at least a
// byte, so the column is an item number that no earlier frame has reached.
func (f *Framer) here(kind Kind) Frame {
	frame := Frame{Kind: kind, Line: f.line, Section: f.section}
	if f.line == f.lastLine {
		frame.Item = uint32(f.column)
	}
	f.lastLine = f.line
	return frame
}

func (f *Framer) emit(kind Kind, text string) {
	frame := f.here(kind)
	frame.Text = text
	f.send(frame)
}

func (f *Framer) emitJoined(kind Kind, parts ...string) {
	f.joined = f.joined[:0]
	for _, part := range parts {
		f.joined = append(f.joined, part...)
	}
	f.emit(kind, jsonval.Alias(f.joined))
}

func (f *Framer) send(frame Frame) {
	if f.failure == nil {
		f.failure = f.yield(frame)
	}
}
