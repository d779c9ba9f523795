package rows

import (
	"encoding/csv"
	"io"
	"strings"

	"backwake/internal/report/inert"
)

// formulaStarts are the characters that make a spreadsheet evaluate a cell.
const formulaStarts = "=+-@＝＋－＠"

type csvEncoder struct {
	out *csv.Writer
}

func newCSVEncoder(out io.Writer, columns []string) csvEncoder {
	e := csvEncoder{csv.NewWriter(out)}
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = literal(column)
	}
	_ = e.out.Write(header) // The writer keeps the error for the next call.
	return e
}

func (e csvEncoder) row(cells []any) error {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		if s, isText := cell.(string); isText {
			fields[i] = literal(s)
		} else {
			fields[i] = text(cell)
		}
	}
	return e.out.Write(fields)
}

func (e csvEncoder) end() error {
	e.out.Flush()
	return e.out.Error()
}

// literal puts an apostrophe before text that a spreadsheet would evaluate.
func literal(field string) string {
	field = inert.Block(field)
	if strings.IndexAny(strings.TrimSpace(field), formulaStarts) == 0 {
		return "'" + field
	}
	return field
}
