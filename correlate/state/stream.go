package state

import (
	"maps"
	"slices"
	"time"

	"backwake/schema"
)

// pieceSightings is about how many of one name's sightings are put in order together. Those of one time stay together.
const pieceSightings = 2048

// Stream is Build for histories that are too long to hold.
type Stream[T any] struct {
	// Use gets the versions of one name after another, each name's in order of time.
	Use func(Version[T])

	name     namesakes
	last     schema.Ref
	lastTime time.Time
	// pending has yet to be replayed. The first few were carried from the last piece.
	pending []sighting
	carried int
}

// Add takes the next sighting, in order of name and time.
func (s *Stream[T]) Add(object schema.Object) {
	switch {
	case compareNames(object.Ref, s.last) != 0:
		s.Flush()
	case len(s.pending) >= s.carried+pieceSightings && object.Time.After(s.lastTime):
		s.replayPiece()
	}
	s.pending, s.last, s.lastTime = append(s.pending, read(object)), object.Ref, object.Time
}

// Flush replays what is left of a name.
func (s *Stream[T]) Flush() {
	placeSnapshots(s.pending)
	s.replay(len(s.pending))
	s.name = namesakes{}
}

// replayPiece stops at the last write with a revision, since a snapshot after that may belong after later ones too.
func (s *Stream[T]) replayPiece() {
	placeSnapshots(s.pending)
	settled, revised := len(s.pending), false
	for i, seen := range slices.Backward(s.pending) {
		if seen.Change != schema.ChangeSnapshot && seen.revision > 0 {
			settled, revised = i+1, true
			break
		}
	}
	before := s.name.count
	s.replay(settled)
	// No write has placed the snapshots, so they must not supersede those that are to come.
	if !revised {
		s.name.current.revision = 0
	}
	// A life that was followed by another before this piece is over.
	maps.DeleteFunc(s.name.byUID, func(_ string, l *life) bool { return l.number < before-1 })
}

func (s *Stream[T]) replay(count int) {
	for _, seen := range s.pending[:count] {
		if version, ok := advance[T](s.name.lifeOf(seen), seen); ok {
			s.Use(version)
		}
	}
	s.pending = slices.Delete(s.pending, 0, count)
	s.carried = len(s.pending)
}
