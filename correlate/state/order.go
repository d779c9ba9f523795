package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"backwake/schema"
)

// sighting is an object row with its place in the object's history.
type sighting struct {
	schema.Object
	at time.Time
	// revision is the body's resourceVersion, or 0.
	revision    uint64
	terminating bool
}

var parsers fastjson.ParserPool

func read(object schema.Object) sighting {
	seen := sighting{Object: object, at: object.Time}
	if object.Change == schema.ChangePatch {
		return seen
	}
	parser := parsers.Get()
	defer parsers.Put(parser)
	if body, err := parser.Parse(object.Body); err == nil {
		seen.revision, _ = strconv.ParseUint(string(body.GetStringBytes("metadata", "resourceVersion")), 10, 64)
		seen.terminating = body.GetStringBytes("metadata", "deletionTimestamp") != nil
	}
	return seen
}

// life is an object as far as it has been replayed.
type life struct {
	document
	number  int
	written bool
}

// namesakes parts the sightings of one name, which come in order, by UID.
type namesakes struct {
	byUID      map[string]*life
	count      int
	current    *life
	currentUID string
}

// lifeOf gives a sighting without a UID to the life that was current at its time.
func (n *namesakes) lifeOf(seen sighting) *life {
	uid := seen.Ref.UID
	found, known := n.byUID[uid]
	if !known {
		created := seen.Change == schema.ChangeCreate && seen.Subresource == ""
		if n.current == nil || uid != "" && n.currentUID != "" || created && n.current.written {
			n.current, n.currentUID = &life{document: document{body: []byte("{}")}, number: n.count}, ""
			n.count++
		}
		if found = n.current; uid != "" {
			if n.byUID == nil {
				n.byUID = map[string]*life{}
			}
			n.byUID[uid], n.currentUID = found, uid
		}
	}
	found.written = found.written || seen.Change != schema.ChangeSnapshot
	return found
}

// placeSnapshots sorts by time. A snapshot is dated by what it states, which
// can be long before it was taken, so it is moved after the writes it includes.
func placeSnapshots(sightings []sighting) {
	slices.SortFunc(sightings, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(a.revision, b.revision), compareSightings(a, b))
	})
	latest := map[string]time.Time{}
	for i := range sightings {
		seen := &sightings[i]
		uid := seen.Ref.UID
		if seen.revision == 0 && seen.Change != schema.ChangeCreate {
			continue
		}
		if seen.at.After(latest[uid]) {
			latest[uid] = seen.at
		} else if seen.Change == schema.ChangeSnapshot {
			seen.at = latest[uid]
		}
	}
	slices.SortFunc(sightings, func(a, b sighting) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.revision, b.revision), compareSightings(a, b))
	})
}

// compareOrigins orders "file:9" before "file:10".
func compareOrigins(a, b string) int {
	file := func(origin string) string { return strings.TrimRight(origin, "0123456789") }
	return cmp.Or(cmp.Compare(file(a), file(b)), len(a)-len(b), cmp.Compare(a, b))
}

// compareSightings puts writes before snapshots, and undated rows, such as a
// watch prints, in the order of their lines. Otherwise it only keeps the order
// of import out of the result.
func compareSightings(a, b sighting) int {
	if snapshot := a.Change == schema.ChangeSnapshot; snapshot != (b.Change == schema.ChangeSnapshot) {
		if snapshot {
			return 1
		}
		return -1
	}
	if a.at.IsZero() && b.at.IsZero() {
		return cmp.Or(compareOrigins(a.Origin, b.Origin), cmp.Compare(a.Body, b.Body))
	}
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.Body, b.Body), cmp.Compare(a.Origin, b.Origin))
}
