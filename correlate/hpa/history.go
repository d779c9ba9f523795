package hpa

import (
	"cmp"
	"fmt"
	"reflect"
	"sort"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// toldEdits is how many of the latest changes of an HPA's range get a note.
const toldEdits = 3

type version = *state.Version[kube.HPA]

// history is an HPA's versions. Its status may be written at every sync, so
// what takes a look at them all is noted as they come.
type history struct {
	*paged.List[state.Version[kube.HPA]]
	ref, target schema.Ref
	seen        extent
	// ranges has the versions that pass hasRange, and specs those that pass hasSpec.
	ranges, specs specChanges
	// edits tell of the latest writes that changed minReplicas or maxReplicas, and bounds has the last of those.
	edits  []string
	bounds string
	// ambiguous is the first version in which the controller refuses to act, or nil.
	ambiguous version
	// audited is set if any version is a write, and listings names the files of the others.
	audited  bool
	listings map[string]bool
}

func newVersionPool(spill paged.Spill) *paged.Pool[state.Version[kube.HPA]] {
	return paged.NewPool(spill, func(v version) time.Time { return v.Time })
}

func (h *history) add(v version) {
	meta := v.Object.Meta
	v.Object.Meta = kube.Meta{UID: meta.UID, CreationTimestamp: meta.CreationTimestamp}
	h.Append(*v)
	h.seen.cover(meta.CreationTimestamp, v.Time)
	if target := v.Object.Spec.Target; target.Name != "" {
		h.target = schema.Ref{Kind: target.Kind, Namespace: h.ref.Namespace, Name: target.Name}
	}
	if hasRange(v) {
		h.ranges.add(v)
	}
	if hasSpec(v) {
		h.specs.add(v)
	}
	if h.ambiguous == nil && v.Object.Status.Conditions.Get("ScalingActive").Reason == reasonAmbiguous {
		h.ambiguous = v
	}
	if v.Sighting.Change != schema.ChangeSnapshot {
		h.audited = true
		h.noteEdit(v)
	} else if end := strings.LastIndexByte(v.Sighting.Origin, ':'); end > 0 {
		if h.listings == nil {
			h.listings = map[string]bool{}
		}
		h.listings[v.Sighting.Origin[:end]] = true
	}
}

func (h *history) noteEdit(write version) {
	if !hasRange(write) {
		return
	}
	now := fmt.Sprintf("%d-%d", *cmp.Or(write.Object.Spec.MinReplicas, new(int32(1))), write.Object.Spec.MaxReplicas)
	if h.bounds != "" && now != h.bounds && write.Sighting.Subresource == "" {
		edit := fmt.Sprintf("At %s, %s changed its range from %s to %s.", correlate.Clock(write.Time), write.Sighting.Actor, h.bounds, now)
		h.edits = append(h.edits[max(len(h.edits)-toldEdits+1, 0):], edit)
	}
	h.bounds = now
}

// deleted reports whether the last version is of the HPA's end.
func (h *history) deleted() bool { return h.Len() > 0 && h.At(h.Len()-1).Deleted }

// latest prefers a version that shows the whole spec.
func (h *history) latest() (version, bool) {
	return cmp.Or(h.specs.latest, h.ranges.latest, &state.Version[kube.HPA]{}), h.ranges.latest != nil
}

// surestFirst goes backward through the versions. kubectl's text is the least surely dated, so it comes last.
func (h *history) surestFirst(yield func(version) bool) {
	for _, fromText := range []bool{false, true} {
		for v := range h.Before(h.Len()) {
			if (v.Object.Meta.UID == "") == fromText && !yield(v) {
				return
			}
		}
	}
}

// specChanges follows the spec through some versions.
type specChanges struct {
	// changes has the first of them, and each whose spec differs from the one before.
	changes []version
	latest  version
}

func (s *specChanges) add(v version) {
	if s.latest == nil || !reflect.DeepEqual(s.latest.Object.Spec, v.Object.Spec) {
		s.changes = append(s.changes, v)
	}
	s.latest = v
}

// at gives a version with the spec of that time or else the first spec, and nil if there is none.
func (s specChanges) at(t time.Time) version {
	if len(s.changes) == 0 {
		return nil
	}
	later := sort.Search(len(s.changes), func(i int) bool { return s.changes[i].Time.After(t) })
	return s.changes[max(later-1, 0)]
}

// extent is from the first to the last of some times, but for the zero one.
type extent struct{ first, last time.Time }

func (e *extent) cover(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() && (e.first.IsZero() || t.Before(e.first)) {
			e.first = t
		}
		e.last = correlate.Later(e.last, t)
	}
}
