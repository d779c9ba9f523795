package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"backwake/internal/report"
	"backwake/internal/report/outline"
	"backwake/internal/report/terminal"
	"backwake/schema"
)

// Output prints each problem as the report does, or as one line of JSON.
type Output struct {
	Writer io.Writer
	JSON   bool
}

// Name implements Destination.
func (Output) Name() string { return "output" }

// Key implements Destination. The consumers of a store count as one output.
func (o Output) Key() string { return o.Name() }

// Send implements Destination.
func (o Output) Send(_ context.Context, incident schema.Incident) error {
	alone := schema.Report{Incidents: []schema.Incident{incident}}
	if o.JSON {
		return o.line(alone)
	}
	told := outline.New(alone, outline.Options{Stored: true})
	told.Read = ""
	if err := terminal.Write(o.Writer, told, terminal.Detect(o.Writer)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(o.Writer)
	return err
}

// line prints the incident exactly as the JSON report holds it.
func (o Output) line(alone schema.Report) error {
	var text bytes.Buffer
	if err := report.Write(&text, alone, report.Options{Format: report.JSON}); err != nil {
		return err
	}
	var rendered struct{ Incidents []json.RawMessage }
	if err := json.Unmarshal(text.Bytes(), &rendered); err != nil {
		return err
	}
	encoder := json.NewEncoder(o.Writer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(rendered.Incidents[0])
}
