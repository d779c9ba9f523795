package ingest

import "testing"

// SetChunkBytes cuts chunks at another size for the length of a test.
func SetChunkBytes(t testing.TB, size int) {
	before := chunkBytes
	chunkBytes = size
	t.Cleanup(func() { chunkBytes = before })
}
