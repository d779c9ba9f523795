package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"backwake/parsers/frame"
)

// encode writes a batch with another library than the one under test.
func encode(first int64, values ...string) []byte {
	batch := kmsg.RecordBatch{FirstOffset: first, Magic: batchFormat, LastOffsetDelta: int32(len(values) - 1), NumRecords: int32(len(values))}
	for i, value := range values {
		body := (&kmsg.Record{OffsetDelta: int32(i), Value: []byte(value)}).AppendTo(nil)[1:]
		batch.Records = append(binary.AppendVarint(batch.Records, int64(len(body))), body...)
	}
	return sealed(batch.AppendTo(nil))
}

// sealed sets a batch's length and checksum.
func sealed(batch []byte) []byte {
	binary.BigEndian.PutUint32(batch[8:], uint32(len(batch)-12))
	binary.BigEndian.PutUint32(batch[17:], crc32.Checksum(batch[21:], crc32.MakeTable(crc32.Castagnoli)))
	return batch
}

// decode lists the values and the problems of a fetch.
func decode(batches ...[]byte) (read []string) {
	for batch := range (fetched{Batches: slices.Concat(batches...)}).all() {
		if problem := batch.messages(&bytes.Buffer{}, func(m frame.Message) { read = append(read, string(m.Value)) }); problem != "" {
			read = append(read, problem)
		}
	}
	return read
}

func TestABadBatchCostsNoOther(t *testing.T) {
	changed := func(at int, to byte) []byte {
		batch := encode(1, "b")
		batch[at] = to
		return batch
	}
	const magic, attributes, records = 16, 22, 61
	for name, test := range map[string]struct {
		batch []byte
		want  string
	}{
		"sound":             {encode(1, "b"), "b"},
		"a flipped byte":    {changed(records+5, 'x'), damagedBatch},
		"an old format":     {changed(magic, 1), oldBatch},
		"an unknown codec":  {sealed(changed(attributes, 7)), damagedBatch},
		"not really gzip":   {sealed(changed(attributes, 1)), damagedBatch},
		"a record too long": {sealed(changed(records, 120)), damagedBatch},
	} {
		// The broker cuts the last batch of a fetch short.
		got := decode(encode(0, "a"), test.batch, encode(2, "c"), encode(3, "d")[:40])
		if diff := cmp.Diff([]string{"a", test.want, "c"}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(encode(0, "a", "", strings.Repeat("b", 200)))
	f.Fuzz(func(t *testing.T, batch []byte) {
		if len(batch) > 21 {
			if read := decode(sealed(batch), encode(9, "next")); read[len(read)-1] != "next" {
				t.Errorf("the next batch was lost: %q", read)
			}
		}
	})
}

type notices struct {
	Observer
	count int
}

func (n *notices) Notice(string) { n.count++ }

func TestAWriteThatHangsIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		told, calls := &notices{}, 0
		err := (&consumer{Options: Options{Observer: told}}).untilAnswered(t.Context(), func(ctx context.Context) error {
			if calls++; calls < 3 {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		if err != nil || calls != 3 || told.count != 2 {
			t.Errorf("got %v after %d calls and %d notices", err, calls, told.count)
		}
	})
}
