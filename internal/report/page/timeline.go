package page

import (
	"iter"
	"slices"

	"backwake/internal/report/inert"
	"backwake/internal/report/outline"
	"backwake/schema"
)

// lanes lists the rows of the timeline, with causes above their effects.
var lanes = []lane{
	{schema.LaneDeschedulerRuns, "Descheduler runs"},
	{schema.LaneReplicas, "Rescales"},
	{schema.LaneEvictions, "Evictions"},
	{schema.LanePods, "Pods"},
	{schema.LanePreemptions, "Preemptions"},
	{schema.LaneScaleUps, "Scale-ups"},
	{schema.LaneNodes, "Nodes"},
	{schema.LaneRemovals, "Removals"},
	{schema.LaneMembers, "LB members"},
	{"", "Other"},
}

// timeline gives the data of the page's script, a piece at a time. Times are Unix milliseconds.
type timeline struct {
	Lanes   []lane
	outline outline.Outline
}

type lane struct {
	ID    schema.Lane `json:"id"`
	Label string      `json:"label"`
}

// track is an incident, with its count over time if it has one.
type track struct {
	Title   string      `json:"title"`
	Cluster string      `json:"cluster"`
	Subject string      `json:"subject"`
	Counts  schema.Lane `json:"counts"`
	Points  [][2]int64  `json:"points"`

	chain []schema.Link
}

// mark is a dated link. Lane is an index, and Step the link's place in its chain.
type mark struct {
	Time     int64             `json:"time"`
	Episode  int               `json:"episode"`
	Step     int               `json:"step"`
	Lane     int               `json:"lane"`
	What     string            `json:"what"`
	Basis    schema.Basis      `json:"basis"`
	Evidence []schema.Evidence `json:"evidence"`
}

// Tracks gives those of the incidents that the report shows, each with its index.
func (t timeline) Tracks() iter.Seq2[int, track] {
	return func(yield func(int, track) bool) {
		i := 0
		for _, shown := range []outline.Incidents{t.outline.Told, t.outline.Listed} {
			for incident := range shown.Wholes() {
				if !yield(i, newTrack(incident)) {
					return
				}
				i++
			}
		}
	}
}

// HasMark reports whether there is anything to draw.
func (t timeline) HasMark() bool {
	for _, track := range t.Tracks() {
		for range track.Marks() {
			return true
		}
	}
	return false
}

// Marks gives one for each dated link, with its index among them.
func (t track) Marks() iter.Seq2[int, mark] {
	return func(yield func(int, mark) bool) {
		i := 0
		for step, link := range t.chain {
			if link.Time == nil {
				continue
			}
			if !yield(i, newMark(link, step)) {
				return
			}
			i++
		}
	}
}

func newTrack(incident schema.Incident) track {
	t := track{Title: inert.Line(outline.Headline(incident)), Cluster: incident.Cluster, Subject: inert.Line(incident.Subject), Points: [][2]int64{}, chain: incident.Chain}
	if incident.Series != nil {
		t.Counts = incident.Series.Lane
		for _, point := range incident.Series.Points {
			t.Points = append(t.Points, [2]int64{point.Time.UnixMilli(), int64(point.Value)})
		}
	}
	return t
}

func newMark(link schema.Link, step int) mark {
	m := mark{Time: link.Time.UnixMilli(), Episode: link.Episode, Step: step, What: inert.Line(link.What), Basis: link.Basis, Evidence: []schema.Evidence{}}
	if m.Lane = slices.IndexFunc(lanes, func(l lane) bool { return l.ID == link.Lane }); m.Lane < 0 {
		m.Lane = len(lanes) - 1
	}
	for _, cited := range link.Evidence {
		m.Evidence = append(m.Evidence, schema.Evidence{Origin: inert.Line(cited.Origin), Text: inert.Block(cited.Text)})
	}
	return m
}
