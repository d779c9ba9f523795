package ingest

import (
	"backwake/parsers/frame"
	"backwake/parsers/jsonval"
)

// chunk is the frames of one batch, from one file or many.
type chunk struct {
	// text holds the frames' text, which the rows then alias.
	text   []byte
	bytes  int
	frames []frame.Frame
	runs   []run
}

// run is the frames of a chunk that are from one file.
type run struct {
	reading *reading
	end     int
}

// reserve makes room for text and its lines. What is never written costs no memory.
func (c *chunk) reserve(bytes int) {
	const shortLine = 64
	c.text, c.frames = make([]byte, 0, bytes), make([]frame.Frame, 0, min(bytes/shortLine, chunkFrames))
}

// add copies a frame into the chunk.
func (c *chunk) add(of *reading, next frame.Frame) {
	c.bytes += len(next.Text)
	start := len(c.text)
	c.text = append(c.text, next.Text...)
	next.Text = jsonval.Alias(c.text[start:])
	c.frames = append(c.frames, next)
	if len(c.runs) == 0 || c.runs[len(c.runs)-1].reading != of {
		c.runs = append(c.runs, run{reading: of})
	}
	c.runs[len(c.runs)-1].end = len(c.frames)
}

func (c *chunk) reset() { *c = chunk{text: c.text[:0], frames: c.frames[:0], runs: c.runs[:0]} }
