package shelf

import (
	"math"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"backwake/schema"
)

// quotedTag is a number of no other use, which marks the evidence behind an action's interface.
const quotedTag = 1 << 20

// codec is CBOR, which unlike gob tells nil from a pointer to zero, and unlike JSON
// keeps text that is not UTF-8. None of these calls can fail with these options.
var codec = sync.OnceValues(func() (cbor.EncMode, cbor.DecMode) {
	tags := cbor.NewTagSet()
	_ = tags.Add(cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagRequired}, reflect.TypeFor[schema.Quoted](), quotedTag)
	encoder, _ := cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncModeWithTags(tags)
	decoder, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecModeWithTags(tags)
	return encoder, decoder
})

// Put keeps a copy of a value's exported fields, and gives its place.
func (s *Shelf) Put(value any) int64 {
	encoder, _ := codec()
	data, err := encoder.Marshal(value)
	s.Fail(err)
	return s.PutBytes(data)
}

// Get reads the value at a place into a pointer.
func (s *Shelf) Get(place int64, into any) {
	_, decoder := codec()
	s.Fail(decoder.Unmarshal(s.Bytes(place), into))
}
