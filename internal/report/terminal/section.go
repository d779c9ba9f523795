package terminal

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"backwake/internal/report/inert"
	"backwake/internal/report/outline"
	"backwake/schema"
)

// nested is the margin under a section's own headings.
const nested = indent + indent

func (p *printer) section(s outline.Section) {
	p.headline(s)
	p.paragraph(indent, span{text: s.Summary})
	p.part()
	p.paragraph(indent, span{s.Lead, p.strong}, span{text: s.Answer})
	p.part()
	for _, note := range s.Notes {
		p.paragraph(indent+"- ", span{text: note})
	}
	p.chart(s.Series)
	for _, table := range s.Tables {
		p.heading(indent, table.Title)
		p.table(nested, table)
	}
	p.chain(s)
	p.list(indent, "Ruled out", s.Rivals)
	p.fixes(s.Fixes)
	p.missing(indent, s.Missing)
	p.part()
	p.paragraph(indent, span{s.Footer, p.faint})
}

// headline has the time at the right edge, or below if there is no room.
func (p *printer) headline(s outline.Section) {
	style := p.accent
	if s.Severity == schema.SeverityProblem {
		style = p.problem
	}
	badge := style.Render(strings.ToUpper(string(s.Severity))) + indent
	left := badge + p.strong.Render(inert.Line(s.Headline))
	p.part()
	if room := p.prose - lipgloss.Width(left); room >= gutter+len(s.When) {
		p.line(left + lipgloss.PlaceHorizontal(room, lipgloss.Right, render(p.faint, s.When)))
	} else {
		p.paragraph(badge, span{s.Headline, p.strong})
		p.paragraph(strings.Repeat(" ", lipgloss.Width(badge)), span{s.When, p.faint})
	}
	p.part()
}

func (p *printer) chart(series *schema.Series) {
	const labelRoom = 20
	chart, ok := outline.NewChart(series, min(outline.ChartWidth, p.prose-labelRoom))
	if !ok {
		return
	}
	p.part()
	for i, row := range chart.Rows {
		p.line(indent + p.faint.Render(chart.Labels[i]) + render(p.accent, row))
	}
	p.line(indent + p.faint.Render(chart.Times))
}

func (p *printer) chain(s outline.Section) {
	if len(s.Episodes) == 0 {
		return
	}
	p.heading(indent, s.ChainTitle)
	clockWidth := 0
	for _, step := range slices.Concat(s.Episodes...) {
		clockWidth = max(clockWidth, len(spaced(step.Clock)))
	}
	for _, episode := range s.Episodes {
		for i, step := range episode {
			first, later := rail(i, len(episode))
			margin := func(clock, rail string) string {
				return fmt.Sprintf("%s%*s%s ", nested, clockWidth, clock, p.faint.Render(rail))
			}
			p.hang(margin(spaced(step.Clock), first), margin("", later), p.step(step, p.prose-lipgloss.Width(margin("", first)), s.Whole))
		}
	}
}

// spaced parts a clock from the rail. An undated chain has no such column.
func spaced(clock string) string {
	return strings.TrimLeft(clock+" ", " ")
}

// rail brackets the steps of an episode: it gives a step's first line and its later ones.
func rail(step, steps int) (first, later string) {
	switch {
	case steps == 1:
		return "─", " "
	case step == 0:
		return "┌", "│"
	case step == steps-1:
		return "└", " "
	}
	return "├", "│"
}

// step gives a step's lines. Quoted evidence is never wrapped or cut.
func (p *printer) step(step outline.Step, width int, quoted bool) []string {
	if quoted {
		lines := wrap(width, span{text: step.What}, span{"[" + string(step.Basis) + "]", p.faint})
		for _, cited := range step.Evidence {
			lines = append(lines, indent+p.accent.Render(inert.Line(cited.Origin))+indent+p.faint.Render(inert.Line(cited.Text)))
		}
		return lines
	}
	what, grounds := span{text: step.What}, span{"[" + step.Grounds + "]", p.faint}
	// The grounds read best in one piece, so they share a line only if they fit on it.
	lines := wrap(width, what)
	if together := wrap(width, what, grounds); len(together) == len(lines) {
		return together
	}
	return append(lines, wrap(width, grounds)...)
}

func (p *printer) fixes(fixes []schema.Fix) {
	if len(fixes) > 0 {
		p.heading(indent, "What to do")
	}
	for i, fix := range fixes {
		p.paragraph(fmt.Sprintf("%s%d. ", nested, i+1), span{text: fix.What})
		p.verbatim(nested+nested+" ", fix.Change)
	}
}
