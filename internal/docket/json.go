package docket

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"backwake/internal/report/inert"
	"backwake/schema"
)

// A list's items are written into the JSON of what holds it, where the list is empty.
// These find it: no string holds a bare quote, and no such key comes before them.
const (
	incidentsOpening = `"incidents": [`
	chainOpening     = `"chain":[`
	indentedOpening  = `"chain": [`
)

const indent = "  "

// WriteJSON writes the JSON report.
func (d *Docket) WriteJSON(w io.Writer) error {
	r := d.Frame
	r.Coverage.Sources, r.Coverage.Assumptions = schema.Listed(r.Coverage.Sources), schema.Listed(r.Coverage.Assumptions)
	r.Incidents, r.Checked, r.Missing = []schema.Incident{}, schema.Listed(r.Checked), schema.Listed(r.Missing)
	var frame bytes.Buffer
	if err := inert.WriteJSON(&frame, r, "", indent); err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	fill(out, frame.Bytes(), incidentsOpening, d.Len(), margin(1), func(i int) {
		c := d.card(i)
		_, _ = out.WriteString(margin(2))
		fill(out, d.indented(c.Chainless, 2), indentedOpening, len(c.Chain), margin(3), func(piece int) {
			_, _ = out.Write(itemsOf(d.indented(c.Chain[piece], 3)))
		})
	})
	_ = out.WriteByte('\n')
	return out.Flush()
}

// JSON gives an incident as the JSON report holds it, on one line.
func (d *Docket) JSON(i int) []byte {
	var out bytes.Buffer
	c := d.card(i)
	out.Grow(c.Size)
	fill(&out, d.shelf.Bytes(c.Chainless), chainOpening, len(c.Chain), "", func(piece int) {
		out.Write(itemsOf(d.shelf.Bytes(c.Chain[piece])))
	})
	return out.Bytes()
}

// fill writes a document, with so many parts in the list that follows the opening.
// The last part is followed by closing. It leaves errors to the writer.
func fill(out io.Writer, document []byte, opening string, parts int, closing string, writePart func(int)) {
	before, after, _ := bytes.Cut(document, []byte(opening))
	_, _ = out.Write(before)
	_, _ = io.WriteString(out, opening)
	for part := range parts {
		writePart(part)
		next := ","
		if part == parts-1 {
			next = closing
		}
		_, _ = io.WriteString(out, next)
	}
	_, _ = out.Write(after)
}

// margin starts a line at a depth.
func margin(depth int) string { return "\n" + strings.Repeat(indent, depth) }

func (d *Docket) indented(place int64, depth int) []byte {
	var out bytes.Buffer
	d.shelf.Fail(json.Indent(&out, d.shelf.Bytes(place), strings.Repeat(indent, depth), indent))
	return out.Bytes()
}

// itemsOf strips a list of its brackets, and of the space before the last.
func itemsOf(list []byte) []byte {
	return bytes.TrimRight(bytes.TrimSuffix(bytes.TrimPrefix(list, []byte("[")), []byte("]")), " \n")
}
