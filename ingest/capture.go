package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"backwake/schema"
	"backwake/schema/kube"
)

// Ages count back from a file's time, which copying or pasting changes. Where
// other records give the time of the same happenings, they show when the file
// was really captured.

const (
	maxLandmarks      = 200
	landmarksPerQuery = 10_000
	// drift is how far two records of one happening may lie apart.
	drift = 15 * time.Second
)

// landmarks is the earliest that a file's ages allow for each happening.
type landmarks map[schema.Landmark]schema.Sighting

// add notes a fact that has only an age, if it can happen only once.
func (l *landmarks) add(fact *schema.Fact) {
	mark := schema.Landmark{Kind: fact.Kind, Name: fact.Object.Name}
	switch {
	case fact.Slack <= time.Second:
		return
	case fact.Kind == schema.FactNodeRemoval:
		mark.Name = fact.Node
	case !slices.Contains([]schema.FactKind{schema.FactPodScheduled, schema.FactEviction, schema.FactPreemption}, fact.Kind) || !kube.IsGenerated(mark.Name):
		return
	}
	if first, met := (*l)[mark]; mark.Name == "" || met && first.Time.Before(fact.Time) || !met && len(*l) == maxLandmarks {
		return
	}
	if *l == nil {
		*l = landmarks{}
	}
	mark.Name = strings.Clone(mark.Name)
	(*l)[mark] = schema.Sighting{Time: fact.Time, Slack: fact.Slack}
}

// shift says how far to move the capture so that most of the landmarks fall on
// their stated times. It is zero if they do already, or if they disagree.
func (l landmarks) shift(stated map[schema.Landmark]time.Time) time.Duration {
	type estimate struct{ shift, doubt time.Duration }
	var estimates []estimate
	anyPod := false
	for mark, aged := range l {
		if at, ok := stated[mark]; ok {
			estimates = append(estimates, estimate{at.Sub(aged.Time) - aged.Slack/2, aged.Slack/2 + drift})
			anyPod = anyPod || mark.Kind != schema.FactNodeRemoval
		}
	}
	// A node's name may be used again, so one of them alone shows nothing.
	if len(estimates) < 2 && !anyPod {
		return 0
	}
	fitsMost := func(shift time.Duration) bool {
		fitting := slices.DeleteFunc(slices.Clone(estimates), func(e estimate) bool { return (e.shift - shift).Abs() > e.doubt })
		return 2*len(fitting) > len(estimates)
	}
	// The median of the finest ages is the best guess.
	slices.SortFunc(estimates, func(a, b estimate) int { return cmp.Or(cmp.Compare(a.doubt, b.doubt), cmp.Compare(a.shift, b.shift)) })
	finest := slices.DeleteFunc(slices.Clone(estimates), func(e estimate) bool { return e.doubt > estimates[0].doubt })
	if best := finest[len(finest)/2].shift; !fitsMost(0) && fitsMost(best) {
		return best.Round(time.Second)
	}
	return 0
}

// anchor sets the shift of each file with landmarks, and returns those that it changed.
func anchor(ctx context.Context, sink Sink, files []*file) (moved []*file, err error) {
	var marks []schema.Landmark
	for _, file := range files {
		marks = slices.AppendSeq(marks, maps.Keys(file.landmarks))
	}
	stated := map[schema.Landmark]time.Time{}
	for some := range slices.Chunk(marks, landmarksPerQuery) {
		dated, err := sink.DateLandmarks(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, mark := range dated {
			stated[mark.Landmark] = mark.Time
		}
	}
	for _, file := range files {
		if shift := file.landmarks.shift(stated); shift != file.shift {
			file.shift, moved = shift, append(moved, file)
		}
	}
	return moved, nil
}

// agesFrom is the time that a file's ages count back from.
func (f *file) agesFrom() time.Time {
	if f.shift == 0 {
		return f.clues.CapturedAt
	}
	return f.clues.CapturedAt.Truncate(time.Second).Add(f.shift)
}
