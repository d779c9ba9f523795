package kafka

import "encoding/binary"

// wire reads the Kafka protocol's numbers and strings. Past the end of its
// bytes it gives zeros, and sets short.
type wire struct {
	rest  []byte
	short bool
}

func (w *wire) bytes(n int) []byte {
	if n > len(w.rest) {
		w.rest, w.short = nil, true
	}
	if n <= 0 || w.short {
		return nil
	}
	taken := w.rest[:n:n]
	w.rest = w.rest[n:]
	return taken
}

// int reads a signed big-endian number of so many bytes.
func (w *wire) int(size int) int64 {
	var value int64
	for _, b := range w.bytes(size) {
		value = value<<8 | int64(b)
	}
	unused := 64 - 8*size
	return value << unused >> unused
}

func (w *wire) varint() int64 {
	value, size := binary.Varint(w.rest)
	w.short = w.short || size <= 0
	w.bytes(size)
	return value
}

func (w *wire) uvarint() int {
	value, size := binary.Uvarint(w.rest)
	w.short = w.short || size <= 0
	w.bytes(size)
	return int(value)
}

// compactLength reads the length of a compact string or array; null gives -1.
func (w *wire) compactLength() int { return w.uvarint() - 1 }

func (w *wire) skipString() { w.bytes(w.compactLength()) }

func (w *wire) skipTags() {
	for tags := w.uvarint(); tags > 0 && !w.short; tags-- {
		w.uvarint()
		w.bytes(w.uvarint())
	}
}
