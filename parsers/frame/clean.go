package frame

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean decodes text by its byte order mark, and removes what terminals and web
// pages add to it.
func Clean(source io.Reader) io.Reader {
	return transform.NewReader(source, transform.Chain(unicode.BOMOverride(transform.Nop), cleaner{}))
}

const (
	escape = 0x1b
	// noBreakLead is the first byte of a no-break space.
	noBreakLead = 0xc2
	// longestCode bounds a colour code, such as ESC [ 38;2;255;255;255 m.
	longestCode = 64
)

var lineBreak, space = []byte("\n"), []byte(" ")

// cleaner drops colour codes, and turns no-break spaces into spaces and lone
// carriage returns into line breaks.
type cleaner struct{ transform.NopResetter }

func (cleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		plain := src[read:]
		for _, special := range [...]byte{'\r', escape, noBreakLead} {
			if i := bytes.IndexByte(plain, special); i >= 0 {
				plain = plain[:i]
			}
		}
		n := copy(dst[written:], plain)
		if written, read = written+n, read+n; read == len(src) {
			break
		}
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		length, replacement := cleanup(src[read:])
		if length == 0 && !atEOF {
			return written, read, transform.ErrShortSrc
		}
		written, read = written+copy(dst[written:], replacement), read+max(length, 1)
	}
	return written, read, nil
}

// cleanup returns how many bytes at the start of text to replace, and with
// what. The length is zero if it takes more text to tell.
func cleanup(text []byte) (length int, replacement []byte) {
	switch {
	case len(text) == 1:
		return 0, text
	case text[0] == '\r' && text[1] != '\n' && text[1] != '\r':
		return 1, lineBreak
	case text[0] == noBreakLead && text[1] == 0xa0:
		return 2, space
	case text[0] != escape || text[1] != '[':
		return 1, text[:1]
	}
	for i := 2; i < len(text); i++ {
		if c := text[i]; c >= '@' && c <= '~' {
			return i + 1, nil
		} else if c < ' ' || c > '~' || i == longestCode {
			return i, nil
		}
	}
	return 0, nil
}
