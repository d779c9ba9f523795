package ingest

import (
	"backwake/parsers/frame"
	"backwake/parsers/jsonval"
)

// chunk is the frames of one batch, from one file or many.
type chunk struct {
	// text holds the frames' text, which the rows then alias.
	text   []byte
	frames []packedFrame
	runs   []run
}

// packedFrame holds no pointer, so the collector need not look at a chunk's frames.
type packedFrame struct {
	line       uint64
	start, end uint32
	item       uint32
	kind       frame.Kind
}

// run is the frames of a chunk that are from one section of one file.
type run struct {
	reading *reading
	section *frame.Section
	end     int
}

// reserve makes room for text and its lines.
func (c *chunk) reserve(bytes int) {
	const usualLine = 128
	c.text, c.frames = make([]byte, 0, bytes), make([]packedFrame, 0, bytes/usualLine)
}

// add copies a frame into the chunk.
func (c *chunk) add(of *reading, next *frame.Frame) {
	start := len(c.text)
	c.text = append(c.text, next.Text...)
	c.frames = append(c.frames, packedFrame{next.Line, uint32(start), uint32(len(c.text)), next.Item, next.Kind})
	if n := len(c.runs); n == 0 || c.runs[n-1].reading != of || c.runs[n-1].section != next.Section {
		c.runs = append(c.runs, run{reading: of, section: next.Section})
	}
	c.runs[len(c.runs)-1].end = len(c.frames)
}

// frame unpacks one of a run's frames.
func (c *chunk) frame(in *run, i int) frame.Frame {
	packed := &c.frames[i]
	return frame.Frame{Text: jsonval.Alias(c.text[packed.start:packed.end]), Section: in.section, Line: packed.line, Item: packed.item, Kind: packed.kind}
}

func (c *chunk) reset() { *c = chunk{text: c.text[:0], frames: c.frames[:0], runs: c.runs[:0]} }
