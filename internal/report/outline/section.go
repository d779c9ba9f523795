package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/correlate/story"
	"backwake/schema"
)

// A table of more than longestTable rows keeps foldedRows, from its two ends.
const (
	longestTable = 16
	foldedRows   = 10
)

// Section is one incident, folded for reading.
type Section struct {
	schema.Incident
	Headline, When string
	// Lead is "Cause (proven):", and Answer the rest of that sentence.
	Lead, Answer string
	Tables       []Table
	Episodes     [][]Step
	// ChainTitle heads the episodes, and says how many are folded away.
	ChainTitle string
	// Rivals say why each other cause was ruled out.
	Rivals []string
	// Whole means that nothing is folded.
	Whole bool
	// Footer names the incident and the way to see what was folded.
	Footer string
}

// Table is a details table with its middle rows folded away.
type Table struct {
	schema.Table
	// Unfolded has every row, for a format that can scroll.
	Unfolded schema.Table
	// Gap stands for the folded rows, before the row at GapAt. It may be empty.
	Gap   string
	GapAt int
}

func newSection(incident schema.Incident, opts Options) Section {
	s := Section{
		Incident: incident,
		Headline: Headline(incident),
		When:     Span(incident.Start, incident.End),
		Whole:    opts.Full,
		Footer:   footer(incident, opts),
	}
	s.Lead, s.Answer = cause(incident)
	s.Episodes, s.ChainTitle = foldChain(incident, opts.Full)
	if incident.Details != nil {
		for _, table := range incident.Details.Tables() {
			if len(table.Rows) > 0 {
				s.Tables = append(s.Tables, foldTable(withoutBlankColumns(table), opts.Full))
			}
		}
	}
	for _, rival := range incident.RuledOut {
		s.Rivals = append(s.Rivals, causeName(rival.Type, rival.Name)+": "+rival.Why)
	}
	return s
}

// Headline is the title of an incident.
func Headline(incident schema.Incident) string {
	return cmp.Or(incident.Title, string(incident.Kind)+" "+incident.Subject)
}

func cause(incident schema.Incident) (lead, answer string) {
	c := incident.Cause
	if incident.Kind == story.Kind && c.Explanation == "" {
		return "", ""
	}
	if c.Explanation == "" && (c.Type == "" || c.Type == schema.CauseUnknown) {
		c.Explanation = "the records do not say"
	}
	answer = cmp.Or(c.Explanation, causeName(c.Type, c.Name))
	if !strings.HasSuffix(answer, ".") {
		answer += "."
	}
	return fmt.Sprintf("Cause (%s):", cmp.Or(c.Confidence, schema.Unknown)), answer
}

func causeName(kind schema.CauseType, name string) string {
	if name == string(kind) {
		return name
	}
	return strings.TrimSpace(string(kind) + " " + name)
}

// withoutBlankColumns drops each column in which nothing is known.
func withoutBlankColumns(table schema.Table) schema.Table {
	kept := schema.Table{Title: table.Title, Rows: make([][]string, len(table.Rows))}
	for column, name := range table.Columns {
		cell := func(row []string) string { return strings.Join(row[min(column, len(row)):min(column+1, len(row))], "") }
		if slices.ContainsFunc(table.Rows, func(row []string) bool { return cell(row) != "" && cell(row) != "?" }) {
			kept.Columns = append(kept.Columns, name)
			for i, row := range table.Rows {
				kept.Rows[i] = append(kept.Rows[i], cell(row))
			}
		}
	}
	return kept
}

func foldTable(table schema.Table, whole bool) Table {
	if whole || len(table.Rows) <= longestTable {
		return Table{Table: table, Unfolded: table}
	}
	const half = foldedRows / 2
	folded := len(table.Rows) - foldedRows
	ends := table
	ends.Rows = slices.Concat(table.Rows[:half], table.Rows[half+folded:])
	return Table{Table: ends, Unfolded: table, Gap: "… " + count(folded, "more row"), GapAt: half}
}

func footer(incident schema.Incident, opts Options) string {
	text := "Incident " + incident.ID
	if incident.Cluster != "" {
		text += " in cluster " + incident.Cluster
	}
	switch {
	case opts.Full || len(incident.Chain) == 0:
		return text + "."
	case opts.Stored:
		return text + ". For the whole evidence: backwake report " + incident.ID
	}
	return text + ". Add --full for the whole evidence."
}
