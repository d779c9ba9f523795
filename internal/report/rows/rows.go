// Package rows streams the rows of a result as a table, JSON or CSV.
package rows

import (
	"bufio"
	"fmt"
	"io"
)

// Format is a way to print rows.
type Format string

// The formats of rows.
const (
	// Table aligns columns for people.
	Table Format = "table"
	// JSON is one array of objects, with their keys in column order.
	JSON Format = "json"
	// CSV has a header, and no cell that a spreadsheet would take for a formula.
	CSV Format = "csv"
)

// ParseFormat reads the value of --format.
func ParseFormat(name string) (Format, error) {
	switch format := Format(name); format {
	case Table, JSON, CSV:
		return format, nil
	}
	return "", fmt.Errorf("%q is not a format for rows; use table, json or csv", name)
}

// encoder prints rows whose cells have been through simplify.
type encoder interface {
	row(cells []any) error
	end() error
}

// Writer prints rows as they come, in bounded memory.
type Writer struct {
	out     *bufio.Writer
	encoder encoder
}

// NewWriter starts a result with the given columns. The zero format is Table.
func NewWriter(w io.Writer, format Format, columns ...string) *Writer {
	out := bufio.NewWriter(w)
	switch format {
	case JSON:
		return &Writer{out, newJSONEncoder(out, columns)}
	case CSV:
		return &Writer{out, newCSVEncoder(out, columns)}
	}
	return &Writer{out, newTableEncoder(out, columns)}
}

// Write prints a row, with one value for each column. A value may be a number,
// text, a time, nil, or a pointer, slice or map of these; it is not retained.
func (w *Writer) Write(values ...any) error {
	cells := make([]any, len(values))
	for i, value := range values {
		cells[i] = simplify(value)
	}
	return w.encoder.row(cells)
}

// Close ends the result. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.encoder.end(); err != nil {
		return err
	}
	return w.out.Flush()
}
