package live

import (
	"context"
	"fmt"
	"io"

	"backwake/internal/docket"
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
	alone := docket.Of(schema.Report{Incidents: []schema.Incident{incident}})
	defer alone.Close()
	if err := alone.Err(); err != nil {
		return err
	}
	if o.JSON {
		_, err := fmt.Fprintf(o.Writer, "%s\n", alone.JSON(0))
		return err
	}
	told := outline.New(alone, outline.Options{Stored: true})
	told.Read = ""
	if err := terminal.Write(o.Writer, told, terminal.Detect(o.Writer)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(o.Writer)
	return err
}
