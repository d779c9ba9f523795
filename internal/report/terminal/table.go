package terminal

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"backwake/internal/report/inert"
	"backwake/internal/report/outline"
)

const (
	gutter = 2
	// narrowestProse is as far as a column of sentences is squeezed.
	narrowestProse = 22
)

// table prints columns if they fit with no word broken, else a block per row.
func (p *printer) table(margin string, t outline.Table) {
	widths, fits := columnWidths(t, p.width-len(margin))
	if fits {
		p.row(margin, t.Columns, widths, p.faint)
	}
	for i, cells := range t.Rows {
		if t.Gap != "" && i == t.GapAt {
			p.paragraph(margin, span{t.Gap, p.faint})
		}
		if fits {
			p.row(margin, cells, widths, p.plain)
		} else {
			p.stackedRow(margin, t.Columns, cells)
		}
	}
}

func (p *printer) row(margin string, cells []string, widths []int, style lipgloss.Style) {
	blocks := []string{margin}
	for i, cell := range cells[:min(len(cells), len(widths))] {
		text := strings.Join(wrap(widths[i], span{cell, style}), "\n")
		blocks = append(blocks, lipgloss.PlaceHorizontal(widths[i]+gutter, lipgloss.Left, text))
	}
	for line := range strings.SplitSeq(lipgloss.JoinHorizontal(lipgloss.Top, blocks...), "\n") {
		p.line(line)
	}
}

// stackedRow gives each cell a line of its own.
func (p *printer) stackedRow(margin string, columns, cells []string) {
	marker := "- "
	for i, cell := range cells[:min(len(cells), len(columns))] {
		if cell != "" {
			p.paragraph(margin+marker, span{columns[i] + ":", p.faint}, span{cell, p.plain})
			marker = indent
		}
	}
}

// columnWidths takes room from the widest columns until the table fits.
func columnWidths(t outline.Table, room int) (widths []int, fits bool) {
	widths, floors := make([]int, len(t.Columns)), make([]int, len(t.Columns))
	for _, cells := range append([][]string{t.Columns}, t.Rows...) {
		for i, cell := range cells[:min(len(cells), len(widths))] {
			cell = inert.Line(cell)
			widths[i] = max(widths[i], lipgloss.Width(cell))
			floors[i] = max(floors[i], min(widths[i], narrowestProse), longestWord(cell))
		}
	}
	room -= gutter * (len(widths) - 1)
	if len(widths) == 0 || sum(floors) > room {
		return nil, false
	}
	for limit := min(slices.Max(widths), room); sum(widths) > room; limit-- {
		for i := range widths {
			widths[i] = max(floors[i], min(widths[i], limit))
		}
	}
	return widths, true
}

func longestWord(text string) int {
	longest := 0
	for word := range strings.FieldsSeq(text) {
		longest = max(longest, lipgloss.Width(word))
	}
	return longest
}

func sum(values []int) int {
	total := 0
	for _, value := range values {
		total += value
	}
	return total
}
