package page

import (
	"cmp"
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

// timeline is the data of the page's script. Times are Unix milliseconds.
type timeline struct {
	Lanes     []lane  `json:"lanes"`
	Incidents []track `json:"incidents"`
	// Marks are in order of time.
	Marks []mark `json:"marks"`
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
}

// mark is a dated link. Incident and Lane are indexes, Story numbers the
// episodes of all incidents, and Step is the link's place in its chain.
type mark struct {
	Time     int64             `json:"time"`
	Incident int               `json:"incident"`
	Story    int               `json:"story"`
	Step     int               `json:"step"`
	Lane     int               `json:"lane"`
	What     string            `json:"what"`
	Basis    schema.Basis      `json:"basis"`
	Evidence []schema.Evidence `json:"evidence"`
}

func newTimeline(o outline.Outline) timeline {
	var incidents []schema.Incident
	for _, section := range o.Sections {
		incidents = append(incidents, section.Incident)
	}
	t := timeline{Lanes: lanes}
	stories := map[[2]int]int{}
	for i, incident := range append(incidents, o.Listed...) {
		t.Incidents = append(t.Incidents, newTrack(incident))
		for step, link := range incident.Chain {
			if link.Time == nil {
				continue
			}
			episode := [2]int{i, link.Episode}
			stories[episode] = cmp.Or(stories[episode], len(stories)+1)
			m := newMark(link)
			m.Incident, m.Story, m.Step = i, stories[episode], step
			t.Marks = append(t.Marks, m)
		}
	}
	slices.SortStableFunc(t.Marks, func(a, b mark) int { return cmp.Compare(a.Time, b.Time) })
	return t
}

func newTrack(incident schema.Incident) track {
	t := track{Title: inert.Line(outline.Headline(incident)), Cluster: incident.Cluster, Subject: inert.Line(incident.Subject), Points: [][2]int64{}}
	if incident.Series != nil {
		t.Counts = incident.Series.Lane
		for _, point := range incident.Series.Points {
			t.Points = append(t.Points, [2]int64{point.Time.UnixMilli(), int64(point.Value)})
		}
	}
	return t
}

func newMark(link schema.Link) mark {
	m := mark{Time: link.Time.UnixMilli(), What: inert.Line(link.What), Basis: link.Basis, Evidence: []schema.Evidence{}}
	if m.Lane = slices.IndexFunc(lanes, func(l lane) bool { return l.ID == link.Lane }); m.Lane < 0 {
		m.Lane = len(lanes) - 1
	}
	for _, cited := range link.Evidence {
		m.Evidence = append(m.Evidence, schema.Evidence{Origin: inert.Line(cited.Origin), Text: inert.Block(cited.Text)})
	}
	return m
}
