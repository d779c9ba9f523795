package terminal

import (
	"bufio"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"backwake/internal/report/inert"
)

// indent is one level of nesting.
const indent = "  "

// printer writes lines that fit a screen. Text reaches it raw, and leaves inert.
type printer struct {
	styles
	out *bufio.Writer
	// width bounds tables, and prose bounds sentences.
	width, prose int
	// started and parted keep blank lines single, and off both ends.
	started, parted bool
}

// span is a run of text in one style.
type span struct {
	text  string
	style lipgloss.Style
}

func (p *printer) line(text string) {
	if p.parted && p.started {
		fmt.Fprintln(p.out)
	}
	p.started, p.parted = true, false
	fmt.Fprintln(p.out, strings.TrimRight(text, " "))
}

// part leaves a blank line before whatever comes next.
func (p *printer) part() {
	p.parted = true
}

func (p *printer) heading(margin, text string) {
	p.part()
	p.paragraph(margin, span{text, p.strong})
}

// paragraph wraps spans after a prefix, under which later lines hang.
func (p *printer) paragraph(prefix string, spans ...span) {
	p.hang(prefix, strings.Repeat(" ", lipgloss.Width(prefix)), wrap(p.prose-lipgloss.Width(prefix), spans...))
}

func (p *printer) hang(first, later string, lines []string) {
	for _, line := range lines {
		p.line(first + line)
		first = later
	}
}

// verbatim prints a command or YAML so that it can be copied: never wrapped,
// and at the left edge if a line of it means something only there.
func (p *printer) verbatim(margin, text string) {
	if text = strings.TrimRight(inert.Block(text), "\n"); text == "" {
		return
	}
	if strings.Contains(text, "<<") || strings.Contains("\n"+text, "\n---") {
		margin = ""
		p.part()
		defer p.part()
	}
	for line := range strings.SplitSeq(text, "\n") {
		p.line(margin + p.accent.TabWidth(lipgloss.NoTabConversion).Render(line))
	}
}

// wrap breaks lines at spaces only. The library's wrapping also breaks after a
// hyphen, which would cut the names that people search for and copy.
func wrap(width int, spans ...span) []string {
	var lines []string
	line, used := "", 0
	for _, s := range spans {
		run := ""
		for word := range strings.FieldsSeq(inert.Line(s.text)) {
			size := lipgloss.Width(word)
			switch {
			case used == 0:
			case used+1+size > width:
				lines = append(lines, line+render(s.style, run))
				line, run, used = "", "", 0
			default:
				run, used = run+" ", used+1
			}
			run, used = run+word, used+size
		}
		line += render(s.style, run)
	}
	if used > 0 {
		lines = append(lines, line)
	}
	return lines
}

func render(style lipgloss.Style, text string) string {
	if text == "" {
		return ""
	}
	return style.Render(text)
}
