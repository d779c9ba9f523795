// Package state rebuilds what an object looked like at any instant, from audit
// bodies, patches and snapshots.
package state

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"backwake/schema"
)

// Life is one object from its creation to its deletion. A name that is used
// again has several.
type Life[T any] struct {
	Ref schema.Ref
	// Versions is never empty, and is in time order.
	Versions []Version[T]
}

// Version is an object from one sighting until the next.
type Version[T any] struct {
	// Life numbers the lives of one name, from 0.
	Life int
	// Time is zero for an undated manifest.
	Time   time.Time
	Object T
	// Whole is false while only patches have been seen, and after a write
	// whose body was not logged: a zero field of Object is then just unknown.
	Whole bool
	// Deleted is true from the first request to delete or evict the object.
	Deleted bool
	// Sighting is the write or snapshot that made this version, without its body.
	Sighting schema.Object
	// Partial is as the sighting was.
	Partial bool
	// Mistyped names the first field whose value has the wrong type, or is "".
	Mistyped string
}

// Evidence cites the version's record.
func (v Version[T]) Evidence() schema.Evidence {
	seen := v.Sighting
	text := seen.Ref.Kind + " " + seen.Ref.Key()
	if seen.Change != schema.ChangeSnapshot {
		text = string(seen.Change) + " " + text
		if seen.Subresource != "" {
			text += " (" + seen.Subresource + ")"
		}
		text += " by " + seen.Actor
	}
	return schema.Evidence{Origin: seen.Origin, Text: text}
}

// At returns the version in force at t, or false if none is that old.
func (l Life[T]) At(t time.Time) (Version[T], bool) {
	later := sort.Search(len(l.Versions), func(i int) bool { return l.Versions[i].Time.After(t) })
	if later == 0 {
		return Version[T]{}, false
	}
	return l.Versions[later-1], true
}

// Last returns the latest version.
func (l Life[T]) Last() Version[T] { return l.Versions[len(l.Versions)-1] }

// Build replays the sightings, in any order, of objects that decode as T. The
// lives are sorted by kind, namespace, name and time.
func Build[T any](objects []schema.Object) []Life[T] {
	sightings := make([]sighting, len(objects))
	for i, object := range objects {
		sightings[i] = read(object)
	}
	slices.SortFunc(sightings, func(a, b sighting) int { return compareNames(a.Ref, b.Ref) })
	var lives []Life[T]
	for len(sightings) > 0 {
		count := sort.Search(len(sightings), func(i int) bool { return compareNames(sightings[i].Ref, sightings[0].Ref) > 0 })
		lives = append(lives, livesOf[T](sightings[:count])...)
		sightings = sightings[count:]
	}
	return lives
}

func compareNames(a, b schema.Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// livesOf replays all the sightings of one name.
func livesOf[T any](sightings []sighting) (lives []Life[T]) {
	placeSnapshots(sightings)
	var name namesakes
	for _, seen := range sightings {
		life := name.lifeOf(seen)
		if life.number == len(lives) {
			lives = append(lives, Life[T]{Ref: seen.Ref})
		}
		told := &lives[life.number]
		told.Ref.UID = cmp.Or(told.Ref.UID, seen.Ref.UID)
		if version, ok := advance[T](life, seen); ok {
			told.Versions = append(told.Versions, version)
		}
	}
	return lives
}

// advance applies a life's next sighting, unless that adds nothing.
func advance[T any](life *life, seen sighting) (version Version[T], ok bool) {
	if life.supersedes(seen) {
		return version, false
	}
	version = Version[T]{Life: life.number, Time: seen.at, Sighting: seen.Object, Partial: seen.Partial()}
	version.Sighting.Body = ""
	life.apply(seen, &version.Object)
	version.Mistyped = decode(life.body, &version.Object)
	version.Whole, version.Deleted = life.whole, life.deleted
	return version, true
}
