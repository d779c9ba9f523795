// Package shelf keeps what a long report cannot hold in memory, compressed, in
// a temporary file that has no name.
package shelf

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"github.com/klauspost/compress/snappy"
)

const (
	// pendingBytes is how much waits in memory, so that a short report makes no file.
	pendingBytes = 4 << 20
	// lengthBytes come before each item.
	lengthBytes = 4
)

// Shelf is safe for concurrent use, and its zero value is empty. It keeps its
// first failure for Err. Where no file can be written, it holds all in memory.
type Shelf struct {
	mutex sync.Mutex
	file  *os.File
	// The items are the filed bytes of the file, and then pending.
	filed      int64
	pending    []byte
	unwritable bool
	failure    error
}

// PutBytes keeps a copy of data, and gives its place.
func (s *Shelf) PutBytes(data []byte) int64 {
	compressed := snappy.Encode(nil, data)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	place := s.filed + int64(len(s.pending))
	s.pending = append(binary.LittleEndian.AppendUint32(s.pending, uint32(len(compressed))), compressed...)
	if len(s.pending) >= pendingBytes && !s.unwritable {
		s.unwritable = s.filePending() != nil
	}
	return place
}

func (s *Shelf) filePending() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "backwake-"); err != nil {
			return err
		}
		// It then goes with the process, however that ends.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.pending); err != nil {
		return err
	}
	s.filed, s.pending = s.filed+int64(len(s.pending)), nil
	return nil
}

// Bytes gives what was put at a place.
func (s *Shelf) Bytes(place int64) []byte {
	compressed, err := s.read(place)
	if err != nil {
		s.Fail(err)
		return nil
	}
	data, err := snappy.Decode(nil, compressed)
	s.Fail(err)
	return data
}

func (s *Shelf) read(place int64) ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if place >= s.filed {
		item := s.pending[place-s.filed:]
		return item[lengthBytes:][:binary.LittleEndian.Uint32(item)], nil
	}
	var length [lengthBytes]byte
	if _, err := s.file.ReadAt(length[:], place); err != nil {
		return nil, err
	}
	compressed := make([]byte, binary.LittleEndian.Uint32(length[:]))
	_, err := s.file.ReadAt(compressed, place+lengthBytes)
	return compressed, err
}

// Fail keeps an error for Err, unless it is nil.
func (s *Shelf) Fail(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.failure = cmp.Or(s.failure, err)
}

// Err gives the first failure. What was read after one cannot be trusted.
func (s *Shelf) Err() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failure != nil {
		return fmt.Errorf("keep a report's parts in %s: %w", os.TempDir(), s.failure)
	}
	return nil
}

// Close gives the disk back.
func (s *Shelf) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
