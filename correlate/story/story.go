// Package story tells one object's life in order, with the cause of each turn
// as the other correlators found it.
package story

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/correlate/scaledown"
	"backwake/schema"
)

// Kind is the kind of a story's incident.
const Kind schema.IncidentKind = "story"

// Aftermath is how long after a pod left its node the node's removal is
// looked for, and Prelude how long before a turn its cause is.
const (
	Aftermath = time.Hour
	Prelude   = 20 * time.Minute
)

// Input is what happened in the cluster around the subject's turns. Every list
// is in time order.
type Input struct {
	Subject schema.Ref
	// Objects are the subject's own sightings.
	Objects []schema.Object
	// Facts are of the FactKinds.
	Facts      []schema.Fact
	Rescales   []schema.Rescale
	Resizes    []schema.SetResize
	Deletions  []schema.PodDeletion
	ScaleDowns []scaledown.ScaleDown
	ScaleUps   []schema.ScaleUp
	Removals   []schema.NodeRemoval
	// Incidents are the other correlators'. The story is told without the
	// causes of any that are left out.
	Incidents []schema.Incident
}

// Then joins the input with that of a later time.
func (in Input) Then(later Input) Input {
	return Input{
		in.Subject, slices.Concat(in.Objects, later.Objects), slices.Concat(in.Facts, later.Facts),
		slices.Concat(in.Rescales, later.Rescales), slices.Concat(in.Resizes, later.Resizes), slices.Concat(in.Deletions, later.Deletions),
		slices.Concat(in.ScaleDowns, later.ScaleDowns), slices.Concat(in.ScaleUps, later.ScaleUps), slices.Concat(in.Removals, later.Removals),
		slices.Concat(in.Incidents, later.Incidents),
	}
}

// FactKinds lists the facts that stories read.
func FactKinds() []schema.FactKind {
	return []schema.FactKind{
		schema.FactPodCreated, schema.FactJobCreated, schema.FactPodPending, schema.FactPodScheduled, schema.FactContainerRestart,
		schema.FactNodeAdded, schema.FactNodeReady, schema.FactNodeUnneeded, schema.FactNodeGone,
	}
}

// Story is an object's life.
type Story struct {
	Incident schema.Incident
	// Touched are the other incidents that the object has a part in.
	Touched []schema.Incident
	// ScaleDowns are those that it tells of, in the order of the input.
	ScaleDowns []scaledown.ScaleDown
	// WaitedInVain is set if a scale-up for its pods failed.
	WaitedInVain bool
}

// Has reports whether any turn of the story is in one of the lanes.
func (s Story) Has(lanes ...schema.Lane) bool {
	return slices.ContainsFunc(s.Incident.Chain, func(link schema.Link) bool { return slices.Contains(lanes, link.Lane) })
}

// Details is the details of a story.
type Details struct {
	Object schema.Ref `json:"object"`
}

// Tables is empty: the chain is the story.
func (Details) Tables() []schema.Table { return nil }

// teller gathers a story's episodes.
type teller struct {
	Input
	index
	// owned matches the names of the subject's pods, or is nil.
	owned    *regexp.Regexp
	episodes [][]schema.Link
	told     map[string]bool
	// tracing holds the owners whose pods' births are being followed back.
	tracing map[schema.Ref]bool
	// used marks the scale-downs and incidents that the story draws on.
	usedScaleDowns, usedIncidents map[int]bool

	// finished is set if the subject is a pod whose containers exited for good.
	finished     bool
	waitedInVain bool
	summary      []string
	cause        schema.Cause
	missing      []schema.Missing
}

// Tell composes the subject's story.
func Tell(in Input) Story {
	t := &teller{
		Input: in, index: newIndex(in), told: map[string]bool{}, tracing: map[schema.Ref]bool{},
		usedScaleDowns: map[int]bool{}, usedIncidents: map[int]bool{},
		cause: schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown, Explanation: "the records show no turn that has a cause."},
	}
	switch in.Subject.Kind {
	case KindPod:
		t.tellPod()
	case KindNode:
		t.tellNode()
	case KindService:
		t.tellService()
	case hpa.Kind:
		t.tellHPA()
	default:
		t.tellWorkload(in.Subject)
	}
	story := Story{Incident: t.incident(), WaitedInVain: t.waitedInVain}
	for i, incident := range in.Incidents {
		if t.usedIncidents[i] || t.namedBy(incident) {
			story.Touched = append(story.Touched, incident)
		}
	}
	for i, scaleDown := range in.ScaleDowns {
		if t.usedScaleDowns[i] {
			story.ScaleDowns = append(story.ScaleDowns, scaleDown)
		}
	}
	return story
}

// episode adds links that follow from one another, leaving out any that has
// been told.
func (t *teller) episode(links ...schema.Link) {
	var fresh []schema.Link
	for _, link := range links {
		if key := fmt.Sprint(link.Time, link.What); !t.told[key] {
			t.told[key] = true
			fresh = append(fresh, link)
		}
	}
	if len(fresh) > 0 {
		t.episodes = append(t.episodes, fresh)
	}
}

func (t *teller) incident() schema.Incident {
	incident := schema.Incident{
		Kind: Kind, Severity: schema.SeverityInfo, Subject: t.Subject.Key(), Key: t.Subject.Kind,
		Title:   fmt.Sprintf("The story of %s %s", t.Subject.Kind, t.Subject.Key()),
		Summary: cmp.Or(strings.Join(t.summary, " "), "The records name it, but show no turn in its life."),
		Cause:   t.cause, Missing: t.missing, Details: Details{t.Subject},
	}
	slices.SortStableFunc(t.episodes, func(a, b []schema.Link) int { return correlate.CompareLinks(a[0], b[0]) })
	for i, episode := range t.episodes {
		for _, link := range episode {
			link.Episode = i + 1
			incident.Chain = append(incident.Chain, link)
		}
	}
	incident.Start, incident.End = correlate.Extent(incident.Chain)
	return incident
}

func (t *teller) say(format string, args ...any) {
	t.summary = append(t.summary, fmt.Sprintf(format, args...))
}

// namedBy reports whether an incident about nodes names the subject or one of
// its pods. Any other is touched only by being drawn on.
func (t *teller) namedBy(incident schema.Incident) bool {
	aboutNodes := slices.Contains([]schema.IncidentKind{schema.NodeFlapping, schema.ScaleUpFailed, schema.ScaleDownBlocked, schema.EvictionLoop}, incident.Kind)
	if !aboutNodes || t.Subject.Kind == KindService {
		return false
	}
	texts := []string{incident.Subject, incident.Cause.Name}
	for _, link := range incident.Chain {
		texts = append(texts, link.What)
		for _, cited := range link.Evidence {
			texts = append(texts, cited.Text)
		}
	}
	return slices.ContainsFunc(words(texts...), t.isOwnName)
}

// isOwnName takes a bare name only where it cannot be a plain word.
func (t *teller) isOwnName(word string) bool {
	named := schema.ParseRef("", word)
	if named.Namespace != "" && t.Subject.Namespace != "" && named.Namespace != t.Subject.Namespace {
		return false
	}
	if t.Subject.Kind == KindPod || t.Subject.Kind == KindNode {
		return named.Name == t.Subject.Name
	}
	return named.Namespace != "" && named.Name == t.Subject.Name || t.owned != nil && t.owned.MatchString(named.Name)
}

// words splits texts into what can be names.
func words(texts ...string) []string {
	all := strings.FieldsFunc(strings.Join(texts, " "), func(r rune) bool { return strings.ContainsRune(" ,;:=()[]{}\"'", r) })
	for i, word := range all {
		all[i] = strings.TrimSuffix(word, ".")
	}
	return all
}

func link(at time.Time, lane schema.Lane, basis schema.Basis, evidence []schema.Evidence, format string, args ...any) schema.Link {
	return schema.Link{Time: schema.When(at), What: fmt.Sprintf(format, args...), Basis: basis, Evidence: evidence, Lane: lane}
}

func stated(fact schema.Fact, lane schema.Lane, format string, args ...any) schema.Link {
	return link(fact.Time, lane, schema.Stated, []schema.Evidence{fact.Evidence()}, format, args...)
}
