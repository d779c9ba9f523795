package outline

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"backwake/correlate/story"
	"backwake/internal/docket"
	"backwake/schema"
)

// Incidents is some of a report's incidents. Each is read when its turn comes.
type Incidents struct {
	docket *docket.Docket
	places []int
	// nameClusters puts each one's cluster in its title.
	nameClusters bool
}

// classify sorts all of a report's incidents into three lists.
func classify(d *docket.Docket) (stories, problems, ordinary Incidents) {
	none := Incidents{docket: d}
	for i := range d.Len() {
		none.nameClusters = none.nameClusters || d.Heading(i).Cluster != d.Heading(0).Cluster
	}
	stories, problems, ordinary = none, none, none
	for i := range d.Len() {
		switch heading := d.Heading(i); {
		case heading.Kind == story.Kind:
			stories.places = append(stories.places, i)
		case heading.Severity == schema.SeverityProblem:
			problems.places = append(problems.places, i)
		default:
			ordinary.places = append(ordinary.places, i)
		}
	}
	return stories, problems, ordinary
}

// Len counts them.
func (in Incidents) Len() int { return len(in.places) }

// Cut parts them after the first few, or after all if there are no more.
func (in Incidents) Cut(few int) (first, rest Incidents) {
	first, rest, few = in, in, min(few, in.Len())
	first.places, rest.places = in.places[:few], in.places[few:]
	return first, rest
}

func (in Incidents) then(more Incidents) Incidents {
	in.places = slices.Concat(in.places, more.places)
	return in
}

// Wholes gives each with all that it holds.
func (in Incidents) Wholes() iter.Seq[schema.Incident] { return in.read(in.docket.Whole) }

// Briefs gives each with only its heading, title, cause and times.
func (in Incidents) Briefs() iter.Seq[schema.Incident] { return in.read(in.docket.Brief) }

func (in Incidents) read(at func(int) schema.Incident) iter.Seq[schema.Incident] {
	return func(yield func(schema.Incident) bool) {
		for _, place := range in.places {
			incident := at(place)
			if in.nameClusters && incident.Cluster != "" {
				incident.Title = incident.Cluster + ": " + Headline(incident)
			}
			if !yield(incident) {
				return
			}
		}
	}
}

// Index gives each a row.
func (in Incidents) Index() schema.Table { return in.index(true) }

func (in Incidents) index(timed bool) schema.Table {
	table := schema.Table{Columns: []string{"id", "what", "cause"}}
	if timed {
		table.Columns = append(table.Columns, "when")
	}
	for incident := range in.Briefs() {
		cause := fmt.Sprintf("%s (%s)", incident.Cause.Type, incident.Cause.Confidence)
		if incident.Cause.Confidence == schema.Unknown {
			cause = string(incident.Cause.Type)
		}
		row := []string{incident.ID, Headline(incident), cause, Span(incident.Start, incident.End)}
		table.Rows = append(table.Rows, row[:len(table.Columns)])
	}
	return table
}

// kinds gives "3 hpa-scaling, 14 replica-scale-down".
func (in Incidents) kinds() string {
	counts := map[schema.IncidentKind]int{}
	var order []schema.IncidentKind
	for _, place := range in.places {
		kind := in.docket.Heading(place).Kind
		if counts[kind]++; counts[kind] == 1 {
			order = append(order, kind)
		}
	}
	parts := make([]string, len(order))
	for i, kind := range order {
		parts[i] = fmt.Sprintf("%d %s", counts[kind], kind)
	}
	return strings.Join(parts, ", ")
}
