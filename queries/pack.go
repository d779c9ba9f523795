package queries

import (
	"bytes"
	"encoding/gob"
	"slices"
	"sync"
	"weak"

	"github.com/klauspost/compress/zstd"

	"backwake/schema"
)

// packActions is how many actions' evidence is compressed together.
const packActions = 128

// Neither can fail with these options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

// pack is the compressed evidence of some actions.
type pack struct {
	compressed []byte
	mutex      sync.Mutex
	// opened spares a reader of one action after another from unpacking for each.
	opened weak.Pointer[[][]schema.Evidence]
}

// packed is one action's place in a pack.
type packed struct {
	*pack
	index int
}

// packEvidence compresses the actions' evidence, which would be most of a long report's memory.
func packEvidence[T any, Row ActionRow[T]](actions []T) error {
	var plain bytes.Buffer
	var compressed []byte
	for some := range slices.Chunk(actions, packActions) {
		into, lists := &pack{}, make([][]schema.Evidence, len(some))
		for i := range some {
			action := Row(&some[i]).Base()
			lists[i], action.Cited = action.Evidence(), packed{into, i}
		}
		plain.Reset()
		if err := gob.NewEncoder(&plain).Encode(lists); err != nil {
			return err
		}
		compressed = packer().EncodeAll(plain.Bytes(), compressed[:0])
		into.compressed = bytes.Clone(compressed)
	}
	return nil
}

// Evidence unpacks the action's evidence.
func (p packed) Evidence() []schema.Evidence {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	lists := p.opened.Value()
	if lists == nil {
		lists = new([][]schema.Evidence)
		plain, err := unpacker().DecodeAll(p.compressed, nil)
		if err == nil {
			err = gob.NewDecoder(bytes.NewReader(plain)).Decode(lists)
		}
		if err != nil {
			panic(err) // packEvidence wrote it, in this process.
		}
		p.opened = weak.Make(lists)
	}
	return (*lists)[p.index]
}
