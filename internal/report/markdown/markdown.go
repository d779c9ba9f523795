// Package markdown renders a report for a ticket or a post-mortem, in
// CommonMark with GitHub's tables.
package markdown

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"backwake/internal/report/inert"
	"backwake/internal/report/outline"
	"backwake/schema"
)

// document writes blocks, with blank lines between them.
type document struct {
	out     *bufio.Writer
	started bool
}

// Write renders a report.
func Write(w io.Writer, o outline.Outline) error {
	d := document{out: bufio.NewWriter(w)}
	if !o.Story {
		d.add("# " + strings.TrimSuffix(o.Verdict, "."))
	}
	if overview, several := o.Overview(); several {
		d.table(outline.Table{Table: overview})
	}
	for section := range o.Sections() {
		d.section(section)
	}
	if o.Listed.Len() > 0 {
		d.add("## " + o.ListedTitle())
		d.table(outline.Table{Table: o.Listed.Index()})
	}
	d.add(sentence(o.Hidden))
	d.list("## Checked", o.Checked)
	d.missing("##", o.Missing)
	d.list("## Assumed", o.Assumptions)
	d.add("## Sources", o.Read)
	d.table(outline.Table{Table: o.Sources})
	return d.out.Flush()
}

func (d *document) add(blocks ...string) {
	for _, block := range blocks {
		if block == "" {
			continue
		}
		if d.started {
			fmt.Fprintln(d.out)
		}
		fmt.Fprintln(d.out, block)
		d.started = true
	}
}

func (d *document) section(s outline.Section) {
	d.add(fmt.Sprintf("## %s: %s", strings.ToUpper(string(s.Severity)), inline(s.Headline)), s.When, sentence(s.Summary))
	if s.Lead != "" {
		d.add("**" + s.Lead + "** " + inline(s.Answer))
	}
	d.list("", s.Notes)
	if chart, ok := outline.NewChart(s.Series, outline.ChartWidth); ok {
		d.add(fenced("", "text", strings.Join(chart.Lines(), "\n")))
	}
	for _, table := range s.Tables {
		if table.Title != "" {
			d.add("### " + inline(table.Title))
		}
		d.table(table)
	}
	d.chain(s)
	d.list("### Ruled out", s.Rivals)
	if len(s.Fixes) > 0 {
		d.add("### What to do")
	}
	for i, fix := range s.Fixes {
		d.item(fmt.Sprintf("%d. ", i+1), sentence(fix.What), "", fix.Change)
	}
	d.missing("###", s.Missing)
	d.add(sentence(s.Footer))
}

func (d *document) chain(s outline.Section) {
	if len(s.Episodes) > 0 {
		d.add("### " + s.ChainTitle)
	}
	for _, step := range slices.Concat(s.Episodes...) {
		var quotes []string
		for _, cited := range step.Quotes {
			quotes = append(quotes, inert.Line(cited.Origin+"  "+cited.Text))
		}
		what := sentence(step.What)
		if step.Clock != "" {
			what = "**" + step.Clock + "** " + inline(step.What)
		}
		d.item("- ", what+" ("+inline(step.Grounds)+")", "text", strings.Join(quotes, "\n"))
	}
}

func (d *document) missing(level string, missing []schema.Missing) {
	if len(missing) > 0 {
		d.add(level + " To learn more")
	}
	for _, m := range missing {
		d.item("- ", sentence(m.What), "sh", m.Command)
	}
}

// item adds a list item, and its code block if it has any code.
func (d *document) item(marker, markup, language, code string) {
	d.add(marker + markup)
	if code != "" {
		d.add(fenced(strings.Repeat(" ", len(marker)), language, code))
	}
}

func (d *document) list(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + sentence(item)
	}
	d.add(heading, strings.Join(lines, "\n"))
}

func (d *document) table(t outline.Table) {
	if len(t.Rows) == 0 {
		return
	}
	lines := []string{row(t.Columns), "|" + strings.Repeat("---|", len(t.Columns))}
	for i, cells := range t.Rows {
		if t.Gap != "" && i == t.GapAt {
			lines = append(lines, row([]string{t.Gap}))
		}
		lines = append(lines, row(cells))
	}
	d.add(strings.Join(lines, "\n"))
}

func row(cells []string) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = inline(cell)
	}
	return "| " + strings.Join(texts, " | ") + " |"
}
