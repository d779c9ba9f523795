package ingest

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"backwake/parsers/clock"
	"backwake/parsers/envelope"
	"backwake/parsers/frame"
)

// The limits on one file on disk. Logs compress 10 to 50 times.
const (
	maxNesting   = 8
	maxMembers   = 200_000
	maxExpansion = 200
	freeBytes    = 512 << 20
	// maxZstdWindow is the memory that zstd --long needs.
	maxZstdWindow = 128 << 20
)

const (
	readBytes  = 64 << 10
	sniffBytes = 512
	tarMagicAt = 257
)

// unpacker streams the text in a source, through any compression and archives.
type unpacker struct {
	ctx   context.Context
	visit func(place, io.Reader) error
	// budget is the bytes that the source may expand to, at each depth.
	budget  int64
	spent   [maxNesting + 1]int64
	members int
	buffers [maxNesting + 1]*bufio.Reader
}

// unpack calls visit with each file in a source, always in the same order.
func (u *unpacker) unpack(ctx context.Context, from *source, visit func(place, io.Reader) error) error {
	content, done, err := from.open()
	if err != nil {
		return err
	}
	defer done() //nolint:errcheck // The file was only read.
	u.ctx, u.visit, u.members, u.budget = ctx, visit, 0, max(freeBytes, maxExpansion*from.size)
	clear(u.spent[:])
	return u.open(from.place, content, 0)
}

func (u *unpacker) open(where place, content io.Reader, depth int) error {
	if depth > maxNesting {
		return errNested
	}
	if u.buffers[depth] == nil {
		u.buffers[depth] = bufio.NewReaderSize(nil, readBytes)
	}
	buffered := u.buffers[depth]
	buffered.Reset(&metered{u, content, depth})
	head, _ := buffered.Peek(sniffBytes)
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return u.gzip(where, buffered, depth)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18")):
		return u.zstd(where, buffered, depth)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return u.zip(where, content, buffered, depth)
	case len(head) == sniffBytes && isTar(head[tarMagicAt:]):
		return u.tar(where, buffered, depth)
	case envelope.MayBeOTLP(head):
		content, converted := envelope.FromOTLP(buffered)
		if !converted {
			content = frame.Clean(content)
		}
		return u.visit(where, content)
	}
	return u.visit(where, frame.Clean(buffered))
}

func isTar(magic []byte) bool {
	return bytes.HasPrefix(magic, []byte("ustar\x00")) || bytes.HasPrefix(magic, []byte("ustar  \x00"))
}

func (u *unpacker) gzip(where place, content io.Reader, depth int) error {
	inner, err := gzip.NewReader(content)
	if err != nil {
		return u.visit(where, failing{err})
	}
	return u.open(where.at(inner.ModTime), inner, depth+1)
}

func (u *unpacker) zstd(where place, content io.Reader, depth int) error {
	inner, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	defer inner.Close()
	return u.open(where, inner, depth+1)
}

func (u *unpacker) tar(where place, content io.Reader, depth int) error {
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !header.FileInfo().Mode().IsRegular() || header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeXGlobalHeader:
			// What a link points to is either in the archive or not to be read.
			continue
		}
		if err := u.member(where, header.Name, header.ModTime, archive, depth); err != nil {
			return err
		}
	}
}

// zip reads an archive by the index at its end, so one that is itself inside a
// stream has to be held, still compressed.
func (u *unpacker) zip(where place, content, buffered io.Reader, depth int) error {
	whole, ok := content.(*io.SectionReader)
	if !ok {
		held, err := newSpool(buffered)
		if err != nil {
			return err
		}
		defer held.close()
		whole = held.reader()
	}
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return u.visit(where, failing{err})
	}
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		inner, err := entry.Open()
		if err != nil {
			inner = io.NopCloser(failing{err})
		}
		err = u.member(where, entry.Name, entry.Modified, inner, depth)
		if inner.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) member(archive place, name string, modified time.Time, content io.Reader, depth int) error {
	if u.members++; u.members > maxMembers {
		return errMembers
	}
	inner, name := archive.at(modified), path.Clean("/"+name)
	inner.name, inner.path, inner.named = archive.name+name, archive.path+name, false
	return u.open(inner, content, depth+1)
}

// at gives a place the time that an archive states, unless that is a default.
func (p place) at(modified time.Time) place {
	if modified.Year() >= clock.FirstYear {
		p.modified, p.piped = modified, false
	}
	return p
}

// metered counts what is read against the budget, and stops when the import does.
type metered struct {
	*unpacker
	content io.Reader
	depth   int
}

func (m *metered) Read(buffer []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	if m.spent[m.depth] > m.budget {
		return 0, errExpands
	}
	n, err := m.content.Read(buffer)
	m.spent[m.depth] += int64(n)
	if err != nil {
		// bufio forgets an error once Peek has returned it.
		m.content = failing{err}
	}
	return n, err
}

// failing is a file that cannot be read.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
