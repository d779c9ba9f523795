package rows

import (
	"bufio"
	"encoding/json"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"backwake/internal/report/inert"
)

const (
	// measuredRows are held back to size the columns; later rows stream.
	measuredRows = 1000
	// widestPadding stops one long cell from pushing every row's later columns away.
	widestPadding = 80
	gutter        = "  "
)

// tableEncoder prints one row a line and never cuts a value short.
type tableEncoder struct {
	out     *bufio.Writer
	held    [][]string
	widths  []int
	numeric []bool
}

func newTableEncoder(out *bufio.Writer, columns []string) *tableEncoder {
	e := &tableEncoder{out: out, widths: make([]int, len(columns)), numeric: make([]bool, len(columns))}
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = inert.Line(column)
	}
	e.hold(header)
	return e
}

func (e *tableEncoder) row(cells []any) error {
	line := make([]string, len(cells))
	for i, cell := range cells {
		line[i] = inert.Line(text(cell))
		switch cell.(type) {
		case nil:
			line[i] = "NULL"
		case json.Number:
			e.numeric[i] = true
		}
	}
	if e.held == nil {
		return e.print(line)
	}
	if e.hold(line); len(e.held) > measuredRows {
		return e.end()
	}
	return nil
}

func (e *tableEncoder) hold(line []string) {
	for i, cell := range line {
		e.widths[i] = max(e.widths[i], min(ansi.StringWidth(cell), widestPadding))
	}
	e.held = append(e.held, line)
}

func (e *tableEncoder) end() error {
	for _, line := range e.held {
		if err := e.print(line); err != nil {
			return err
		}
	}
	e.held = nil
	return nil
}

func (e *tableEncoder) print(line []string) error {
	for i, cell := range line {
		padding := strings.Repeat(" ", max(e.widths[i]-ansi.StringWidth(cell), 0))
		if e.numeric[i] {
			line[i] = padding + cell
		} else {
			line[i] = cell + padding
		}
	}
	_, err := e.out.WriteString(strings.TrimRight(strings.Join(line, gutter), " ") + "\n")
	return err
}
