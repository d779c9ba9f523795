// Package outline decides what a report for people says, what it folds away and
// how it words times and counts, so that the formats differ only in markup.
package outline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"backwake/correlate/story"
	"backwake/schema"
)

// toldIncidents is how many incidents get a section before the rest get a line.
const toldIncidents = 20

// Options says how much of a report to show.
type Options struct {
	// All tells of ordinary actions even when there are problems.
	All bool
	// Full folds nothing within an incident, and quotes its evidence.
	Full bool
	// Stored means that "backwake report ID" can find the incidents again.
	Stored bool
}

// Outline is a report in reading order.
type Outline struct {
	// Verdict is the whole report in a sentence.
	Verdict string
	// Story means that the first section answers the user's own question, and
	// so nothing goes above it.
	Story    bool
	Sections []Section
	// Listed incidents get one line each, and Hidden counts those that get none.
	Listed []schema.Incident
	Hidden string
	// Checked is empty when a problem is the answer.
	Checked []string
	Missing []schema.Missing
	// Read counts the records, and Sources has a row for each source of them.
	Read        string
	Sources     schema.Table
	Assumptions []string
}

// New lays out a report: a story, the problems, and the rest, each in the order given.
func New(report schema.Report, opts Options) Outline {
	stories, problems, ordinary := classify(namingClusters(report.Incidents))
	o := Outline{
		Verdict:     verdict(report.Coverage, stories, problems, ordinary),
		Story:       len(stories) > 0,
		Missing:     report.Missing,
		Read:        read(report.Coverage),
		Sources:     sources(report.Coverage.Sources),
		Assumptions: report.Coverage.Assumptions,
	}
	shown := slices.Concat(stories, problems, ordinary)
	told := min(len(shown), toldIncidents)
	switch {
	case opts.All:
		told = len(shown)
	case o.Story:
		told = min(told, len(stories)+len(problems))
	case len(problems) > 0 && len(ordinary) > 0:
		shown, told = problems, min(told, len(problems))
		o.Hidden = fmt.Sprintf("Not shown: %s (%s). Add --all to see them.", count(len(ordinary), "ordinary action"), kinds(ordinary))
	}
	if opts.All || len(problems) == 0 {
		o.Checked = report.Checked
	}
	for _, incident := range shown[:told] {
		o.Sections = append(o.Sections, newSection(incident, opts))
	}
	o.Listed = shown[told:]
	return o
}

// ListedTitle heads the incidents that get one line each.
func (o Outline) ListedTitle() string {
	return count(len(o.Listed), "more incident") + " (--all tells of each)"
}

// Problems gives the sections of the problems that the report leads with.
func (o Outline) Problems() []Section {
	if o.Story {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.Sections), func(s Section) bool { return s.Severity != schema.SeverityProblem })
}

// Index gives each incident a row.
func Index(incidents []schema.Incident) schema.Table {
	return index(incidents, true)
}

func index(incidents []schema.Incident, timed bool) schema.Table {
	table := schema.Table{Columns: []string{"id", "what", "cause"}}
	if timed {
		table.Columns = append(table.Columns, "when")
	}
	for _, incident := range incidents {
		cause := fmt.Sprintf("%s (%s)", incident.Cause.Type, incident.Cause.Confidence)
		if incident.Cause.Confidence == schema.Unknown {
			cause = string(incident.Cause.Type)
		}
		row := []string{incident.ID, Headline(incident), cause, Span(incident.Start, incident.End)}
		table.Rows = append(table.Rows, row[:len(table.Columns)])
	}
	return table
}

// Overview is an index of the leading problems, if there are several.
func (o Outline) Overview() (schema.Table, bool) {
	var problems []schema.Incident
	for _, section := range o.Problems() {
		problems = append(problems, section.Incident)
	}
	return index(problems, false), len(problems) > 1
}

// namingClusters puts each incident's cluster in its title, if there are several.
func namingClusters(incidents []schema.Incident) []schema.Incident {
	if !slices.ContainsFunc(incidents, func(i schema.Incident) bool { return i.Cluster != incidents[0].Cluster }) {
		return incidents
	}
	named := slices.Clone(incidents)
	for i, incident := range named {
		if incident.Cluster != "" {
			named[i].Title = incident.Cluster + ": " + Headline(incident)
		}
	}
	return named
}

func classify(incidents []schema.Incident) (stories, problems, ordinary []schema.Incident) {
	for _, incident := range incidents {
		switch {
		case incident.Kind == story.Kind:
			stories = append(stories, incident)
		case incident.Severity == schema.SeverityProblem:
			problems = append(problems, incident)
		default:
			ordinary = append(ordinary, incident)
		}
	}
	return stories, problems, ordinary
}

func verdict(coverage schema.Coverage, stories, problems, ordinary []schema.Incident) string {
	switch {
	case len(stories) > 0:
		return Headline(stories[0])
	case len(problems) > 0:
		return count(len(problems), "problem") + " found."
	case len(ordinary) > 0:
		return fmt.Sprintf("No problem found. %s explained.", count(len(ordinary), "ordinary action"))
	case coverage.Records+coverage.Unrecognized+coverage.Rejected == 0:
		return "Nothing to explain: there are no records, or none in the time asked for."
	case coverage.Records == 0:
		return "Nothing to explain: there is no record in a known format."
	}
	return "No problem found."
}

// kinds gives "3 hpa-scaling, 14 replica-scale-down".
func kinds(incidents []schema.Incident) string {
	counts := map[schema.IncidentKind]int{}
	var order []schema.IncidentKind
	for _, incident := range incidents {
		if counts[incident.Kind]++; counts[incident.Kind] == 1 {
			order = append(order, incident.Kind)
		}
	}
	parts := make([]string, len(order))
	for i, kind := range order {
		parts[i] = fmt.Sprintf("%d %s", counts[kind], kind)
	}
	return strings.Join(parts, ", ")
}

func count(n int, singular string) string {
	return english.Plural(n, singular, "")
}
