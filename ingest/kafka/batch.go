package kafka

import (
	"bytes"
	"hash/crc32"
	"io"
	"iter"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"backwake/parsers/frame"
)

const (
	batchFormat = 2
	// appendTime is the attribute of a batch that the broker has dated.
	appendTime    = 1 << 3
	maxBatchBytes = 128 << 20
)

// The reasons for rejecting a whole batch.
const (
	damagedBatch = "a batch of messages is damaged"
	oldBatch     = "a message is in the format of Kafka 0.10 or older"
	hugeBatch    = "a batch of messages expands past the limit of 128 MiB"
)

// batch is the messages that a producer sent together.
type batch struct {
	// first and last span its offsets, of which compaction may have left none.
	first, last int64
	// hidden is set for a transaction's marker, and for what an aborted one wrote.
	hidden bool
	// problem is the reason that it cannot be read, if any.
	problem string

	attributes          protocol.Attributes
	firstTime, lastTime int64
	producer, count     int64
	records             []byte
}

// all yields the batches of a fetch, but for a last one that was cut short.
func (f fetched) all() iter.Seq[batch] {
	return func(yield func(batch) bool) {
		// ended has the offset of each producer's latest marker.
		ended := map[int64]int64{}
		aborted := map[int64][]int64{}
		for _, transaction := range f.Aborted {
			aborted[transaction.ProducerID] = append(aborted[transaction.ProducerID], transaction.FirstOffset)
		}
		for w := (wire{rest: f.Batches}); len(w.rest) > 0; {
			first := w.int(8)
			body := w.bytes(int(w.int(4)))
			if w.short {
				return
			}
			next := readBatch(first, body)
			if next.hidden = next.attributes.Control(); next.hidden {
				ended[next.producer] = next.last + 1
			}
			for _, start := range aborted[next.producer] {
				next.hidden = next.hidden || next.attributes.Transactional() && start >= ended[next.producer] && start <= next.last
			}
			if !yield(next) {
				return
			}
		}
	}
}

func readBatch(first int64, body []byte) batch {
	w := wire{rest: body}
	w.int(4) // leader epoch
	if w.int(1) != batchFormat {
		return batch{first: first, last: first, problem: oldBatch}
	}
	if sum := uint32(w.int(4)); sum != crc32.Checksum(w.rest, crc32.MakeTable(crc32.Castagnoli)) {
		return batch{first: first, last: first, problem: damagedBatch}
	}
	b := batch{first: first, attributes: protocol.Attributes(w.int(2))}
	b.last, b.firstTime, b.lastTime, b.producer = first+w.int(4), w.int(8), w.int(8), w.int(8)
	w.bytes(2 + 4) // producer epoch and sequence
	b.count = w.int(4)
	b.records = w.rest
	return b
}

// messages yields the batch's messages, but for tombstones, and returns the reason
// if it cannot. They may alias the buffer.
func (b batch) messages(buffer *bytes.Buffer, yield func(frame.Message)) (problem string) {
	if b.problem != "" || b.hidden || b.count == 0 {
		return b.problem
	}
	w := wire{rest: b.records}
	if b.attributes.Compression() != 0 {
		if w.rest, problem = b.expand(buffer); problem != "" {
			return problem
		}
	}
	for range b.count {
		record := wire{rest: w.bytes(int(w.varint()))}
		record.int(1) // attributes
		stamp, offset := b.firstTime+record.varint(), b.first+record.varint()
		record.bytes(int(record.varint())) // key
		length := int(record.varint())
		value := record.bytes(length)
		if b.attributes&appendTime != 0 {
			stamp = b.lastTime
		}
		if record.short {
			return damagedBatch
		} else if length >= 0 {
			yield(frame.Message{Offset: uint64(offset), Time: messageTime(stamp), Value: value})
		}
	}
	return ""
}

// messageTime makes do with the clock for a producer that sent no time.
func messageTime(milliseconds int64) time.Time {
	if milliseconds <= 0 {
		return time.Now().UTC()
	}
	return time.UnixMilli(milliseconds).UTC()
}

func (b batch) expand(into *bytes.Buffer) (records []byte, problem string) {
	codec := b.attributes.Compression().Codec()
	if codec == nil {
		return nil, damagedBatch
	}
	plain := codec.NewReader(bytes.NewReader(b.records))
	defer plain.Close()
	into.Reset()
	switch size, err := into.ReadFrom(io.LimitReader(plain, maxBatchBytes+1)); {
	case err != nil:
		return nil, damagedBatch
	case size > maxBatchBytes:
		return nil, hugeBatch
	}
	return into.Bytes(), ""
}
