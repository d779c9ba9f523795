package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"backwake/internal/docket"
	"backwake/internal/report/inert"
	"backwake/schema"
)

const (
	indent = "  "
	// incidentsOpening starts the list of incidents. No string holds a bare line feed.
	incidentsOpening = "\n" + indent + `"incidents": [`
)

// writeJSON puts one incident after another into the report's frame.
func writeJSON(w io.Writer, d *docket.Docket) error {
	r := d.Frame
	r.Coverage.Sources, r.Coverage.Assumptions = schema.Listed(r.Coverage.Sources), schema.Listed(r.Coverage.Assumptions)
	r.Incidents, r.Checked, r.Missing = []schema.Incident{}, schema.Listed(r.Checked), schema.Listed(r.Missing)
	var frame strings.Builder
	if err := inert.WriteJSON(&frame, r, "", indent); err != nil {
		return err
	}
	before, after, _ := strings.Cut(frame.String(), incidentsOpening)
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(before + incidentsOpening)
	var indented bytes.Buffer
	for i := range d.Len() {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		indented.WriteString("\n" + indent + indent)
		if err := json.Indent(&indented, d.JSON(i), indent+indent, indent); err != nil {
			return err
		}
		if _, err := indented.WriteTo(out); err != nil {
			return err
		}
	}
	if d.Len() > 0 {
		after = "\n" + indent + after
	}
	_, _ = out.WriteString(after + "\n")
	return out.Flush()
}
