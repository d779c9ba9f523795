package frame

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"

	"backwake/parsers/jsonval"
	"backwake/parsers/klog"
	"backwake/parsers/kubectl"
)

const (
	// shortWait is how long a record that may be whole waits for more lines, and
	// longWait how long one that is not.
	shortWait = 2 * time.Second
	longWait  = 30 * time.Second
	// maxHeldLines bounds the lines that are read again after a restart.
	maxHeldLines = 1_000_000
)

// Message is one message of a stream. It holds whatever a file may, or one line
// of a file.
type Message struct {
	Offset uint64
	Time   time.Time
	Value  []byte
}

// Stream frames the messages of one partition. A record may span several, so it
// holds a run of them back until what follows shows that the run has ended. That
// depends only on the messages and their times: a Stream that starts where
// another held nothing gives the same frames, however the messages arrive.
type Stream struct {
	// Yield is given each frame, valid only during the call, with the time of the
	// message that it starts in. Line is that message's offset.
	Yield func(Frame, time.Time)

	framer Framer
	// lines places each line since the stream last held nothing.
	lines []linePlace
	// run is the text of the lines from lines[framed] on.
	run    []byte
	framed int
	shape  runShape
}

// linePlace is a line's message, and how far into it the line starts. A record
// takes at least a byte, so that is an item number which no earlier line reaches.
type linePlace struct {
	offset uint64
	time   time.Time
	start  uint32
}

// runShape is what the first line of a run says of the rest.
type runShape uint8

const (
	noRun runShape = iota
	// proseRun is YAML, kubectl's text or the like, which ends at the next record.
	proseRun
	// dumpRun is a log line that indented lines may follow.
	dumpRun
	// valueRun is a log line with a value that ends at " >".
	valueRun
	// jsonRun is an indented document, which ends at a bracket in the margin.
	jsonRun
)

// Add frames a message, unless it may be continued.
func (s *Stream) Add(message Message) {
	if n := len(s.lines); n > 0 && (n >= maxHeldLines || len(s.run)+len(message.Value) > MaxRecordBytes ||
		message.Time.Sub(s.lines[n-1].time) > s.Wait() || message.Time.Sub(s.lines[0].time) > 2*longWait) {
		s.Flush()
	}
	value := bytes.TrimSuffix(message.Value, []byte("\n"))
	text := trimReturns(jsonval.Alias(value))
	oneLine := !strings.Contains(text, "\n")
	if s.shape != noRun && (!oneLine || !s.shape.takes(text)) {
		s.endRun()
	}
	s.place(message, value)
	if oneLine {
		s.shape = s.shape.after(text)
	}
	if s.shape == noRun && len(s.run) == 0 {
		s.frame(value)
		return
	}
	if s.run = append(append(s.run, value...), '\n'); s.shape == noRun {
		s.endRun()
	}
}

// Held returns the oldest message that is not wholly framed yet, without its value.
func (s *Stream) Held() (Message, bool) {
	if len(s.lines) == 0 {
		return Message{}, false
	}
	return Message{Offset: s.lines[0].offset, Time: s.lines[0].time}, true
}

// Unfinished reports whether what is held is known to lack its end.
func (s *Stream) Unfinished() bool { return s.shape >= valueRun || len(s.framer.open) > 0 }

// Wait is how long a silence ends what is held.
func (s *Stream) Wait() time.Duration {
	if s.Unfinished() {
		return longWait
	}
	return shortWait
}

// Flush frames what is held, as far as it has come.
func (s *Stream) Flush() {
	s.endRun()
	s.framer.closeAll()
	s.lines, s.framed = s.lines[:0], 0
}

func (s *Stream) place(message Message, value []byte) {
	for start, more := 0, true; more; {
		s.lines = append(s.lines, linePlace{message.Offset, message.Time, uint32(start)})
		length := bytes.IndexByte(value[start:], '\n')
		start, more = start+length+1, length >= 0
	}
}

func (s *Stream) endRun() {
	if s.shape = noRun; len(s.run) > 0 {
		s.frame(s.run)
		s.run = s.run[:0]
	}
}

// frame runs the framer over the lines that have been placed since it last ran.
// Only partial lines stay open from one run to the next.
func (s *Stream) frame(text []byte) {
	f := &s.framer
	*f = Framer{
		Kubectl: kubectl.Reader{CapturedAt: s.lines[s.framed].time}, yield: s.yield, joined: f.joined, open: f.open,
		window: window{err: io.EOF, buffer: text, line: uint64(s.framed) + 1},
	}
	f.run()
	// Docker cuts only long lines. A short one has lost its line break to a shipper.
	for i, open := range slices.Backward(f.open) {
		if open.first.unmarked && len(open.text) < dockerPartBytes && !open.tooLong {
			f.close(i)
		}
	}
	if f.buffer, s.framed = nil, len(s.lines); len(f.open) == 0 {
		s.lines, s.framed = s.lines[:0], 0
	}
}

func (s *Stream) yield(next Frame) error {
	// A value that is cut off may be rejected at the line after the last.
	at := s.lines[min(int(next.Line), len(s.lines))-1]
	next.Line, next.Item = at.offset, at.start+next.Item
	s.Yield(next, at.time)
	return nil
}

// takes reports whether a line belongs to a run.
func (r runShape) takes(text string) bool {
	if r == proseRun {
		return !isRecord(text) && shapeOf(text) == proseRun
	}
	if r != jsonRun {
		text = inside(text)
	}
	return text == "" || strings.IndexByte(" \t}])", text[0]) >= 0 || strings.HasPrefix(text, `\t`) || strings.HasPrefix(text, `\u0009`)
}

// after gives the shape of a run once it has taken a line.
func (r runShape) after(text string) runShape {
	switch {
	case r == noRun:
		return shapeOf(text)
	case r == jsonRun && (text == "}" || text == "]" || text == "}]"):
		return noRun
	case r == valueRun && strings.HasPrefix(inside(text), " >") && !opensValue(inside(text)):
		return noRun
	}
	return r
}

// shapeOf says what may follow a line that continues nothing.
func shapeOf(text string) runShape {
	switch {
	case text == "{" || text == "[" || text == "[{":
		return jsonRun
	case !isRecord(text):
		return proseRun
	case text[0] != '{' && opensValue(text), text[0] == '{' && mayOpenValue(text) && opensValue(inside(text)):
		return valueRun
	case text[0] != '{' && opensDump(text):
		return dumpRun
	}
	return noRun
}

// isRecord reports whether a line starts a record, whatever came before it.
func isRecord(text string) bool {
	if text == "" || isSpace(text[0]) {
		return false
	}
	if isPlainKlog(text) || StartsJSON(text) || hasCaller(text) {
		return true
	}
	_, isConsole := klog.ParseConsole(text)
	_, isCRI := criPiece(text)
	return isConsole || isCRI || startsRecord(text)
}

// inside returns the text that a line's envelope holds. In JSON it is still escaped.
func inside(text string) string {
	if strings.HasPrefix(text, `{"`) {
		if wrapped, ok := jsonPiece(text); ok {
			return unescapeBrackets(wrapped.text)
		}
	}
	return captured(text)
}
