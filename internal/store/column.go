package store

import (
	"bytes"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	chcolumn "github.com/ClickHouse/clickhouse-go/v2/lib/column"

	"backwake/queries"
)

// column says how one column is filled from a block of rows. The target is empty
// if flushed is set; over HTTP it still holds the earlier blocks.
type column[R any] struct {
	name string
	fill func(target chcolumn.Interface, rows []R, flushed bool) error
	// isLong marks text that is most of its table.
	isLong bool
}

// value is a column of a type that the driver appends as it is.
func value[R, V any](name string, get func(*R) V) column[R] {
	buffers := &sync.Pool{New: func() any { return new([blockRows]V) }}
	return column[R]{name: name, fill: func(target chcolumn.Interface, rows []R, _ bool) error {
		buffer := buffers.Get().(*[blockRows]V)
		defer buffers.Put(buffer)
		values := buffer[:len(rows)]
		defer clear(values)
		for i := range rows {
			values[i] = get(&rows[i])
		}
		_, err := target.Append(values)
		return err
	}}
}

func instant[R any](name string, get func(*R) time.Time) column[R] {
	return value(name, func(row *R) time.Time { return queries.Storable(get(row)) })
}

// text is a String or LowCardinality(String) column.
func text[R any](name string, get func(*R) string) column[R] {
	plain := value(name, get)
	return column[R]{name: name, fill: func(target chcolumn.Interface, rows []R, flushed bool) error {
		if _, ok := target.(*chcolumn.LowCardinality); !ok || !flushed {
			return plain.fill(target, rows, flushed)
		}
		words := dictionaries.Get().(*dictionary)
		defer dictionaries.Put(words)
		for i := range rows {
			words.add(get(&rows[i]))
		}
		return words.moveTo(target)
	}}
}

// long is a String column of whole messages or bodies.
func long[R any](name string, get func(*R) string) column[R] {
	made := value(name, get)
	made.isLong = true
	return made
}

// longBlock is about the size of a block of a long column.
var longBlock [1<<20 + 1<<16]byte

// prepare gives a long column its room at once. For each insert, the driver would
// grow a new buffer a quarter at a time.
func (c column[R]) prepare(target chcolumn.Interface) error {
	if !c.isLong {
		return nil
	}
	defer target.Reset()
	return target.AppendRow(longBlock[:])
}

// dictionary encodes a block of a LowCardinality column. The driver's Append
// boxes and hashes every value twice, which would cost more than parsing does,
// so the column is handed over in its wire form.
type dictionary struct {
	keyOf   map[string]uint16
	words   proto.ColStr
	keys    proto.ColUInt16
	last    string
	encoded proto.Buffer
	source  bytes.Reader
	reader  *proto.Reader
}

var dictionaries = sync.Pool{New: func() any {
	d := &dictionary{keyOf: map[string]uint16{}}
	d.reader = proto.NewReader(&d.source)
	return d
}}

func (d *dictionary) add(word string) {
	if len(d.keys) > 0 && word == d.last {
		d.keys = append(d.keys, d.keys[len(d.keys)-1])
		return
	}
	key, known := d.keyOf[word]
	if !known {
		key = uint16(len(d.keyOf))
		d.keyOf[word] = key
		d.words.Append(word)
	}
	d.keys, d.last = append(d.keys, key), word
}

// moveTo fills an empty column and empties the dictionary.
func (d *dictionary) moveTo(target chcolumn.Interface) error {
	d.encoded.Reset()
	proto.ColLowCardinalityRaw{Index: &d.words, Key: proto.KeyUInt16, Keys16: d.keys}.EncodeColumn(&d.encoded)
	d.source.Reset(d.encoded.Buf)
	err := target.Decode(d.reader, len(d.keys))
	clear(d.keyOf)
	d.words.Reset()
	d.keys, d.last = d.keys[:0], ""
	return err
}
