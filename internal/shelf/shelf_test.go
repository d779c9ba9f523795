package shelf_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/shelf"
	"backwake/schema"
)

// overfill puts more on a shelf than it holds in memory.
func overfill(s *shelf.Shelf) map[int64][]byte {
	random, put := rand.NewChaCha8([32]byte{}), map[int64][]byte{}
	for size := 0; size < 1<<20; size += 50_000 {
		data := make([]byte, size)
		_, _ = random.Read(data)
		put[s.PutBytes(data)] = data
	}
	return put
}

func TestBytesComeBackWithOrWithoutAFolderForThem(t *testing.T) {
	dir := t.TempDir()
	for _, temp := range []string{dir, filepath.Join(dir, "missing")} {
		t.Setenv("TMPDIR", temp)
		var s shelf.Shelf
		for place, want := range overfill(&s) {
			if !bytes.Equal(s.Bytes(place), want) {
				t.Errorf("in %s, the %d bytes at %d differ", temp, len(want), place)
			}
		}
		if left, _ := os.ReadDir(dir); s.Err() != nil || len(left) > 0 || s.Close() != nil {
			t.Errorf("in %s, the error is %v and these files have names: %v", temp, s.Err(), left)
		}
	}
}

func TestAFailedReadIsReported(t *testing.T) {
	var s shelf.Shelf
	overfill(&s)
	_ = s.Close()
	if got := s.Bytes(0); got != nil || s.Err() == nil || !strings.Contains(s.Err().Error(), os.TempDir()) {
		t.Errorf("got %d bytes and the error %v", len(got), s.Err())
	}
}

func TestAValueComesBackAsItWas(t *testing.T) {
	want := []schema.Rescale{{}, {
		Action: schema.Action{Time: time.Unix(1e9, 1).UTC(), Slack: time.Second, Cited: schema.Quoted{{Origin: "a.log:1", Text: "not UTF-8: \xff"}}},
		ToSize: new(int32(0)), Reason: new(""),
	}}
	var s shelf.Shelf
	var got []schema.Rescale
	s.Get(s.Put(want), &got)
	if diff := cmp.Diff(want, got, cmp.Transformer("evidence", func(a schema.Action) []any { return []any{a.Time, a.Slack, a.Evidence()} })); diff != "" || s.Err() != nil {
		t.Errorf("%v (-want +got):\n%s", s.Err(), diff)
	}
}
