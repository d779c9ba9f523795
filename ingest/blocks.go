package ingest

import (
	"bytes"
	"io"

	"github.com/zeebo/xxh3"
)

// blocks hashes a text in blocks of one size, so that what a survey samples does
// not depend on how the text was packed.
type blocks struct {
	text io.Reader
	// err is why the text ended.
	err     error
	current []byte
	// unread is the end of current that Read has not given out.
	unread []byte
	hash   xxh3.Hasher
	size   int64
	// blank is set while there has been only white space.
	blank bool
}

func (b *blocks) reset(text io.Reader) {
	if b.current == nil {
		b.current = make([]byte, blockBytes)
	}
	b.text, b.err, b.size, b.blank = text, nil, 0, true
	b.hash.Reset()
}

// next reads a block, unless the text has ended. Unlike io.ReadFull it keeps the
// end of a text apart from that of a truncated archive.
func (b *blocks) next() bool {
	if b.err != nil {
		return false
	}
	length := 0
	for length < blockBytes && b.err == nil {
		var n int
		n, b.err = b.text.Read(b.current[length:blockBytes])
		length += n
	}
	b.current = b.current[:length]
	b.unread, b.size = b.current, b.size+int64(length)
	b.blank = b.blank && len(bytes.TrimSpace(b.current)) == 0
	_, _ = b.hash.Write(b.current) // A hash takes any bytes.
	return true
}

func (b *blocks) Read(buffer []byte) (int, error) {
	if len(b.unread) == 0 && !b.next() {
		return 0, b.err
	}
	n := copy(buffer, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}
