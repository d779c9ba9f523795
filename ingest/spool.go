package ingest

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// spoolMemoryBytes is how much of a stream is kept off the disk.
const spoolMemoryBytes = 16 << 20

// spool holds a stream so that it can be read again, or from its end.
type spool struct {
	content io.ReaderAt
	size    int64
	close   func()
}

func newSpool(stream io.Reader) (*spool, error) {
	head, err := io.ReadAll(io.LimitReader(stream, spoolMemoryBytes))
	if err != nil || len(head) < spoolMemoryBytes {
		return &spool{bytes.NewReader(head), int64(len(head)), func() {}}, err
	}
	overflow, err := os.CreateTemp("", "backwake-")
	if err != nil {
		return nil, err
	}
	// With no name the file is gone when the process is, however that ends.
	err = os.Remove(overflow.Name())
	size, copyErr := io.Copy(overflow, io.MultiReader(bytes.NewReader(head), stream))
	if err = errors.Join(err, copyErr); err != nil {
		overflow.Close()
		return nil, err
	}
	return &spool{overflow, size, func() { overflow.Close() }}, nil
}

func (s *spool) reader() *io.SectionReader { return io.NewSectionReader(s.content, 0, s.size) }
