// Package terminal lays a report out as text: the answer, the evidence, and
// then what to do.
package terminal

import (
	"bufio"
	"io"

	"backwake/internal/report/outline"
	"backwake/schema"
)

// Write prints a report to fit a screen.
func Write(w io.Writer, o outline.Outline, screen Screen) error {
	width := max(screen.Width, minimumWidth)
	p := &printer{styles: newStyles(screen.Colour), out: bufio.NewWriter(w), width: width, prose: min(width, proseWidth)}
	p.verdict(o)
	for section := range o.Sections() {
		p.section(section)
	}
	if o.Listed.Len() > 0 {
		p.heading("", o.ListedTitle())
		p.table(indent, outline.Table{Table: o.Listed.Index()})
	}
	p.part()
	p.paragraph("", span{text: o.Hidden})
	p.list("", "Checked", o.Checked)
	p.missing("", o.Missing)
	p.list("", "Assumed", o.Assumptions)
	p.part()
	p.paragraph("", span{o.Read, p.faint})
	if len(o.Sources.Rows) > 0 {
		p.table(indent, outline.Table{Table: o.Sources})
	}
	return p.out.Flush()
}

// verdict opens the report, unless its only problem or story says the same.
func (p *printer) verdict(o outline.Outline) {
	if overview, several := o.Overview(); several {
		p.paragraph("", span{o.Verdict, p.problem})
		p.table(indent, outline.Table{Table: overview})
	} else if !o.Story && o.Problems.Len() == 0 && o.Told.Len() != 1 {
		p.paragraph("", span{o.Verdict, p.fine})
	}
}

func (p *printer) list(margin, title string, items []string) {
	if len(items) > 0 {
		p.heading(margin, title)
	}
	for _, item := range items {
		p.paragraph(margin+indent+"- ", span{text: item})
	}
}

func (p *printer) missing(margin string, missing []schema.Missing) {
	if len(missing) > 0 {
		p.heading(margin, "To learn more")
	}
	for _, m := range missing {
		p.paragraph(margin+indent+"- ", span{text: m.What})
		p.verbatim(margin+indent+indent+indent, m.Command)
	}
}
