package frame

import (
	"bufio"
	"encoding/csv"
	"slices"
	"strings"

	"backwake/parsers/envelope"
	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
)

// headerLines is how far into an input a table's header may be.
const headerLines = 50

const unreadableTime = "the row's time is not in ISO 8601, as happens when a spreadsheet saves an export; give the export as it was downloaded"

// documentColumns are the columns, in lower case, that mark a table of documents.
var documentColumns = []string{
	"textpayload", "insertid", "protopayload.methodname", "jsonpayload.message",
	"event name", "eventname", "auditid", "operation name", "operationname",
}

// table reads the rows of CSV, or of its tab and semicolon forms.
type table struct {
	columns []string
	// times are the columns that may hold a row's time.
	times  []int
	row    strings.Reader
	buffer *bufio.Reader
	reader *csv.Reader
	json   jsonval.Writer
}

// newTable returns the table that a line is the header of, or nil.
func newTable(header string) *table {
	for _, separator := range ",\t;" {
		if !strings.ContainsRune(header, separator) && header != "@message" {
			continue
		}
		t := &table{}
		t.buffer = bufio.NewReader(&t.row)
		t.reader = csv.NewReader(t.buffer)
		t.reader.Comma, t.reader.FieldsPerRecord, t.reader.ReuseRecord = separator, -1, true
		t.reader.TrimLeadingSpace = separator != '\t'
		for i, column := range t.split(header) {
			if t.columns = append(t.columns, columnName(column)); envelope.IsTimeKey(t.columns[i]) {
				t.times = append(t.times, i)
			}
		}
		if slices.ContainsFunc(t.columns, isRecordColumn) && !slices.ContainsFunc(t.columns, isSentence) {
			return t
		}
	}
	return nil
}

// columnName undoes a spreadsheet's capitals in the columns of Logs Insights.
func columnName(cell string) string {
	name := strings.TrimSpace(cell)
	if lower := strings.ToLower(name); lower == "@message" || lower == "@timestamp" {
		return lower
	}
	return name
}

func isRecordColumn(name string) bool {
	return envelope.IsLineKey(name) || slices.Contains(documentColumns, strings.ToLower(name))
}

func isSentence(name string) bool { return strings.Count(name, " ") > 3 || strings.Contains(name, "=") }

// split returns a row's cells, or nil if it is malformed.
func (t *table) split(row string) []string {
	t.row.Reset(row)
	t.buffer.Reset(&t.row)
	cells, err := t.reader.Read()
	if err != nil {
		return nil
	}
	return cells
}

// object returns a row as JSON, keyed by the header. The next call overwrites it.
func (t *table) object(cells []string) string {
	t.json.Reset()
	t.json.Open('{')
	for i, column := range t.columns {
		t.json.String(column, cells[i])
	}
	t.json.Close('}')
	return jsonval.Alias(t.json.Bytes)
}

// hasLostTime reports whether a row's only time is in a spelling that is not read,
// as it is once a spreadsheet has saved it: 05/06/2026 may be in May or in June.
func (t *table) hasLostTime(cells []string) bool {
	lost := false
	for _, i := range t.times {
		if !stamp.Parse(cells[i]).IsZero() {
			return false
		}
		lost = lost || cells[i] != ""
	}
	return lost && !slices.ContainsFunc(cells, func(cell string) bool { return startsRecord(cell) || strings.HasPrefix(cell, `{"`) })
}

// row frames the row that starts at the first line, if one does.
func (f *Framer) row(first line) bool {
	end := first.next
	for open := strings.Count(first.text, `"`)%2 == 1; open; {
		next, ok := f.lineAt(end, MaxRecordBytes)
		if !ok {
			return false
		}
		end, open = next.next, strings.Count(next.text, `"`)%2 == 0
	}
	cells, width := f.table.split(f.text()[:end]), len(f.table.columns)
	if len(cells) < width || strings.Join(cells[width:], "") != "" {
		return false
	}
	switch {
	case slices.Equal(cells, f.table.columns) || !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }):
	case f.table.hasLostTime(cells):
		f.emit(Reject, unreadableTime)
	default:
		f.emit(JSON, f.table.object(cells))
	}
	f.advance(end)
	return true
}
