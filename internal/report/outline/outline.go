// Package outline decides what a report for people says, what it folds away and
// how it words times and counts, so that the formats differ only in markup.
package outline

import (
	"fmt"
	"iter"

	"github.com/dustin/go-humanize/english"

	"backwake/internal/docket"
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
	Story bool
	// Told incidents get a section each. Problems are those that the report leads with.
	Told, Problems Incidents
	// Listed incidents get one line each, and Hidden counts those that get none.
	Listed Incidents
	Hidden string
	// Checked is empty when a problem is the answer.
	Checked []string
	Missing []schema.Missing
	// Read counts the records, and Sources has a row for each source of them.
	Read        string
	Sources     schema.Table
	Assumptions []string

	opts Options
}

// New lays out a report: a story, the problems, and the rest, each in the order given.
func New(d *docket.Docket, opts Options) Outline {
	report := d.Frame
	stories, problems, ordinary := classify(d)
	o := Outline{
		Verdict:     verdict(report.Coverage, stories, problems, ordinary),
		Story:       stories.Len() > 0,
		Missing:     report.Missing,
		Read:        read(report.Coverage),
		Sources:     sources(report.Coverage.Sources),
		Assumptions: report.Coverage.Assumptions,
		opts:        opts,
	}
	shown, told := stories.then(problems).then(ordinary), toldIncidents
	switch {
	case opts.All:
		told = shown.Len()
	case o.Story:
		told = min(told, stories.Len()+problems.Len())
	case problems.Len() > 0 && ordinary.Len() > 0:
		shown = problems
		o.Hidden = fmt.Sprintf("Not shown: %s (%s). Add --all to see them.", count(ordinary.Len(), "ordinary action"), ordinary.kinds())
	}
	if opts.All || problems.Len() == 0 {
		o.Checked = report.Checked
	}
	if o.Told, o.Listed = shown.Cut(told); !o.Story {
		o.Problems, _ = problems.Cut(told)
	}
	return o
}

// Sections gives those of the told incidents.
func (o Outline) Sections() iter.Seq[Section] { return o.sections(o.Told.Wholes()) }

// Answers gives sections with only the headline, time and cause of some incidents.
func (o Outline) Answers(of Incidents) iter.Seq[Section] { return o.sections(of.Briefs()) }

func (o Outline) sections(incidents iter.Seq[schema.Incident]) iter.Seq[Section] {
	return func(yield func(Section) bool) {
		for incident := range incidents {
			if !yield(newSection(incident, o.opts)) {
				return
			}
		}
	}
}

// ListedTitle heads the incidents that get one line each.
func (o Outline) ListedTitle() string {
	return count(o.Listed.Len(), "more incident") + " (--all tells of each)"
}

// Overview is an index of the leading problems, if there are several.
func (o Outline) Overview() (schema.Table, bool) {
	return o.Problems.index(false), o.Problems.Len() > 1
}

func verdict(coverage schema.Coverage, stories, problems, ordinary Incidents) string {
	for told := range stories.Briefs() {
		return Headline(told)
	}
	switch {
	case problems.Len() > 0:
		return count(problems.Len(), "problem") + " found."
	case ordinary.Len() > 0:
		return fmt.Sprintf("No problem found. %s explained.", count(ordinary.Len(), "ordinary action"))
	case coverage.Records+coverage.Unrecognized+coverage.Rejected == 0:
		return "Nothing to explain: there are no records, or none in the time asked for."
	case coverage.Records == 0:
		return "Nothing to explain: there is no record in a known format."
	}
	return "No problem found."
}

func count(n int, singular string) string {
	return english.Plural(n, singular, "")
}
