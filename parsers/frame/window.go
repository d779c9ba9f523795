package frame

import (
	"io"
	"strings"

	"backwake/parsers/jsonval"
)

const windowBytes = 256 << 10

// window is the unread part of an input. The strings that it returns alias its
// buffer, and stay valid until the next call of settle.
type window struct {
	source io.Reader
	// err is why the source ended.
	err    error
	buffer []byte
	start  int
	// line and column place the first unread byte.
	line, column uint64
}

func (w *window) text() string {
	return jsonval.Alias(w.buffer[w.start:])
}

// settle reuses the room that the text already read takes up.
func (w *window) settle() {
	if w.err == nil && w.start > cap(w.buffer)/4*3 {
		w.buffer, w.start = append(w.buffer[:0], w.buffer[w.start:]...), 0
	}
}

// more reads on, and reports whether there was anything to read.
func (w *window) more() bool {
	for w.err == nil {
		if unread := w.buffer[w.start:]; len(w.buffer) == cap(w.buffer) {
			size := max(windowBytes, min(4*len(unread), len(unread)+MaxRecordBytes/2))
			w.buffer, w.start = append(make([]byte, 0, size), unread...), 0
		}
		var n int
		n, w.err = w.source.Read(w.buffer[len(w.buffer):cap(w.buffer)])
		w.buffer = w.buffer[:len(w.buffer)+n]
		if n > 0 {
			return true
		}
	}
	return false
}

// line is a line of the window, without its ending.
type line struct {
	text string
	// next is the offset of the line after it.
	next int
}

// lineAt returns the line at an offset. It fails at the end of the input, and
// if the line ends more than limit bytes into the window.
func (w *window) lineAt(offset, limit int) (line, bool) {
	for searched := offset; ; {
		text := w.text()
		if i := strings.IndexByte(text[searched:], '\n'); i >= 0 {
			return line{trimReturns(text[offset : searched+i]), searched + i + 1}, searched+i <= limit
		}
		searched = len(text)
		if searched > limit {
			return line{}, false
		}
		if !w.more() {
			return line{trimReturns(text[offset:]), searched}, searched > offset
		}
	}
}

func trimReturns(text string) string {
	for text != "" && text[len(text)-1] == '\r' {
		text = text[:len(text)-1]
	}
	return text
}

// peek returns the first byte from an offset on that is not white space, or 0.
func (w *window) peek(offset int) (next byte, at int) {
	for at = offset; at <= MaxRecordBytes && (at < len(w.text()) || w.more()); at++ {
		if next = w.buffer[w.start+at]; !isSpace(next) {
			return next, at
		}
	}
	return 0, at
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// advance marks n bytes as read.
func (w *window) advance(n int) {
	read := w.text()[:n]
	if lines := strings.Count(read, "\n"); lines > 0 {
		w.line += uint64(lines)
		w.column, read = 0, read[strings.LastIndexByte(read, '\n')+1:]
	}
	w.column += uint64(len(read))
	w.start += n
}

// advanceLine is advance for the window's first line.
func (w *window) advanceLine(first line) {
	w.start += first.next
	w.line++
	w.column = 0
}

// skipLine drops the rest of a line of any length.
func (w *window) skipLine() {
	for {
		if i := strings.IndexByte(w.text(), '\n'); i >= 0 {
			w.advanceLine(line{next: i + 1})
			return
		}
		w.start = len(w.buffer)
		if w.settle(); !w.more() {
			return
		}
	}
}
