package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/correlate/story"
	"backwake/queries"
	"backwake/schema"
)

// Unless the user gives a start, a story goes back over at most this many of
// the object's active minutes, and at most this long.
const (
	storyMinutes = 45
	storyLength  = 6 * time.Hour
)

// located is an object with the times that its story covers.
type located struct {
	schema.Ref
	// window holds its recent turns, and birth its first if that is earlier.
	window queries.Window
	birth  *queries.Window
	// notes say what the windows leave out.
	notes []string
}

// The kinds of fact that can name an object, by what they are about. Any can be named by an Event.
var (
	nodeFacts     = []schema.FactKind{schema.FactNodeAdded, schema.FactNodeReady, schema.FactNodeUnneeded, schema.FactNodeGone, schema.FactNodeRemoval}
	hpaFacts      = []schema.FactKind{schema.FactHPARescale, schema.FactHPAFailure}
	serviceFacts  = []schema.FactKind{schema.FactLBSync, schema.FactLBOwner}
	memberFacts   = []schema.FactKind{schema.FactLBChange}
	workloadFacts = []schema.FactKind{schema.FactJobCreated, schema.FactReplicasSet, schema.FactReplicaSetScaled, schema.FactExcessPods}
	podFacts      = []schema.FactKind{
		schema.FactPodCreated, schema.FactPodPending, schema.FactPodScheduled, schema.FactContainerRestart,
		schema.FactPodDeleted, schema.FactEviction, schema.FactPreemption,
	}
	eventFacts = []schema.FactKind{schema.FactEvent}
	turnFacts  = slices.Concat(nodeFacts, hpaFacts, serviceFacts, memberFacts, workloadFacts, podFacts)
)

// factsNaming gives the kinds of fact to look for an object in. Those about its pods
// or its members are far more than its own.
func factsNaming(kind string) (own, others []schema.FactKind) {
	switch kind {
	case story.KindPod:
		return slices.Concat(podFacts, eventFacts), nil
	case hpa.Kind:
		return slices.Concat(hpaFacts, eventFacts), nil
	case story.KindService:
		return serviceFacts, slices.Concat(memberFacts, eventFacts)
	case story.KindNode:
		return nodeFacts, slices.Concat(podFacts, eventFacts)
	}
	return slices.Concat(workloadFacts, hpaFacts), slices.Concat(podFacts, eventFacts)
}

// activities finds where and when the records name an object. If its own facts
// show it, the others are read only where they could move an end of its story.
func activities(ctx context.Context, reader *queries.Reader, window queries.Window, subject schema.Ref) ([]queries.Activity, error) {
	own, others := factsNaming(subject.Kind)
	sought := queries.Sought{Ref: subject, Owned: story.OwnedNames(subject), Kinds: own, InObjects: true, Minutes: storyMinutes}
	found, err := reader.Locate(ctx, window, sought)
	if err != nil || others == nil {
		return found, err
	}
	sought.Kinds, sought.InObjects = others, false
	if first, recent := timesOf(found); len(recent) > 0 {
		sought.Skipped = schema.Span{From: first, To: recent[0].Add(-storyLength)}
	}
	more, err := reader.Locate(ctx, window, sought)
	return append(found, more...), err
}

// timesOf gives the first dated sighting, and the latest active minutes, the latest first.
func timesOf(found []queries.Activity) (first time.Time, recent []time.Time) {
	for _, activity := range found {
		recent = append(recent, activity.Recent...)
		if first.IsZero() || !activity.First.IsZero() && activity.First.Before(first) {
			first = activity.First
		}
	}
	slices.SortFunc(recent, func(a, b time.Time) int { return b.Compare(a) })
	recent = slices.CompactFunc(recent, time.Time.Equal)
	return first, recent[:min(len(recent), storyMinutes)]
}

// locate finds the one object that the subject names.
func locate(ctx context.Context, reader *queries.Reader, window queries.Window, subject schema.Ref) (located, error) {
	found, err := activities(ctx, reader, window, subject)
	if err != nil {
		return located{}, err
	}
	if len(found) == 0 {
		return located{}, notFound(ctx, reader, window, subject)
	}
	var clusters, namespaces []string
	for _, activity := range found {
		clusters = append(clusters, cmp.Or(activity.Cluster, "(none)"))
		if activity.Namespace != "" {
			namespaces = append(namespaces, activity.Namespace)
		}
	}
	slices.Sort(clusters)
	slices.Sort(namespaces)
	if clusters = slices.Compact(clusters); len(clusters) > 1 {
		return located{}, fmt.Errorf("%s is in the clusters %s; choose one with --cluster", spelled(subject), correlate.List(clusters))
	}
	if namespaces = slices.Compact(namespaces); len(namespaces) > 1 {
		return located{}, fmt.Errorf("%s is in the namespaces %s; choose one with -n", spelled(subject), correlate.List(namespaces))
	}
	subject.Namespace, window.Cluster = strings.Join(namespaces, ""), found[0].Cluster
	first, recent := timesOf(found)
	place := cover(subject, window, first, recent)
	if window.Since.IsZero() || len(recent) == 0 {
		return place, nil
	}
	window.Since = time.Time{}
	err = place.fit(ctx, reader, cover(subject, window, first, recent).window.Since, recent[0].Add(story.Aftermath))
	return place, err
}

// fit narrows a window that is more than memory holds, and says so. It keeps at
// least the span that would be told if the user had given no start.
func (place *located) fit(ctx context.Context, reader *queries.Reader, keptFrom, keptTo time.Time) error {
	held, err := reader.LatestFacts(ctx, place.window, turnFacts, heldStoryFacts)
	if err != nil {
		return err
	}
	// A Service's story has no end, but what came after its last turn must not push that out.
	if held.Since.After(keptFrom) && held != place.window && place.window.Holds(keptTo.Add(time.Nanosecond)) {
		place.window.Until = keptTo
		place.notes = append(place.notes, fmt.Sprintf("No record names it after %s UTC, and the later history is longer than a story holds. `backwake report` tells of that.", correlate.Clock(keptTo)))
		return place.fit(ctx, reader, keptFrom, keptTo)
	}
	if since := correlate.Earlier(held.Since, keptFrom); since.After(place.window.Since) {
		place.window.Since = since
		place.notes = append(place.notes, correlate.Curtailed(since))
	}
	return nil
}

// cover narrows the window to the object's recent turns, with room for their
// causes and effects.
func cover(subject schema.Ref, window queries.Window, first time.Time, recent []time.Time) located {
	place := located{Ref: subject, window: window}
	if len(recent) == 0 {
		// Undated records lie at the epoch.
		place.window.Until = queries.Epoch.Add(time.Second)
		return place
	}
	last, start := recent[0], recent[len(recent)-1]
	if !window.Since.IsZero() {
		start = first
	} else if earliest := last.Add(-storyLength); start.Before(earliest) {
		start = slices.MinFunc(slices.DeleteFunc(recent, earliest.After), time.Time.Compare)
	}
	if since := start.Add(-story.Prelude); since.After(window.Since) {
		place.window.Since = since
	}
	// A load balancer's changes need not name its Service.
	if until := last.Add(story.Aftermath); subject.Kind != story.KindService && (window.Until.IsZero() || until.Before(window.Until)) {
		place.window.Until = until
	}
	if first.Before(place.window.Since) {
		until := slices.MinFunc([]time.Time{first.Add(story.Prelude), place.window.Since.Add(-time.Nanosecond)}, time.Time.Compare)
		place.birth = &queries.Window{Cluster: window.Cluster, Since: first.Add(-story.Prelude), Until: until}
		place.notes = []string{fmt.Sprintf("Its records begin at %s UTC, and only the turns from %s on are all told. Use --since and --until for others.",
			correlate.Clock(first), correlate.Clock(place.window.Since.Add(story.Prelude)))}
	}
	return place
}

func notFound(ctx context.Context, reader *queries.Reader, window queries.Window, subject schema.Ref) error {
	similar, err := reader.Similar(ctx, window, queries.Sought{Ref: subject, Kinds: slices.Concat(turnFacts, eventFacts)})
	if err != nil {
		return err
	}
	if len(similar) == 0 {
		return fmt.Errorf("no record names %s; `backwake status` shows what the store covers", spelled(subject))
	}
	names := make([]string, len(similar))
	for i, ref := range similar {
		names[i] = spelled(ref)
	}
	return fmt.Errorf("no record names %s; did you mean one of these?\n  %s", spelled(subject), strings.Join(names, "\n  "))
}

// spelled writes an object as the why command takes it.
func spelled(ref schema.Ref) string {
	text := strings.ToLower(ref.Kind) + "/" + ref.Name
	if ref.Namespace != "" {
		text += " -n " + ref.Namespace
	}
	return text
}
