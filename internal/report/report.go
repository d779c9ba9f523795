// Package report renders a report for a terminal, a script, a ticket or a
// browser. It knows nothing of the kinds of incident.
package report

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"backwake/internal/docket"
	"backwake/internal/report/markdown"
	"backwake/internal/report/outline"
	"backwake/internal/report/page"
	"backwake/internal/report/redact"
	"backwake/internal/report/terminal"
	"backwake/schema"
)

// redactKeyVariable may hold a secret, without which a pseudonym cannot be
// tested against a guess.
const redactKeyVariable = "BACKWAKE_REDACT_KEY"

// Format is a way to render a report.
type Format string

// The formats of a report.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// ParseFormat reads the value of --format.
func ParseFormat(name string) (Format, error) {
	switch format := Format(name); format {
	case Text, JSON, Markdown, HTML:
		return format, nil
	}
	return "", fmt.Errorf("%q is not a report format; use text, json, markdown or html", name)
}

// Options says how to render a report. The zero value gives folded text.
type Options struct {
	Format Format
	// All tells of ordinary actions even when there are problems.
	All bool
	// Full folds nothing within an incident, and quotes its evidence.
	Full bool
	// Stored means that "backwake report ID" can find the incidents again.
	Stored bool
	// Redact swaps names for pseudonyms.
	Redact bool
	// Names are what the store knows to be names, for Redact to find in text.
	Names []schema.Name
}

// Write renders a report. Text takes its colour and width from w.
func Write(w io.Writer, d *docket.Docket, opts Options) error {
	if opts.Redact {
		var redacted docket.Docket
		defer redacted.Close()
		if err := redact.Report(d, &redacted, opts.Names, os.Getenv(redactKeyVariable)); err != nil {
			return err
		}
		d = &redacted
	}
	if err := d.Err(); err != nil {
		return err
	}
	err := render(w, d, opts)
	return cmp.Or(d.Err(), err)
}

func render(w io.Writer, d *docket.Docket, opts Options) error {
	if opts.Format == JSON {
		return d.WriteJSON(w)
	}
	o := outline.New(d, outline.Options{All: opts.All, Full: opts.Full, Stored: opts.Stored})
	switch opts.Format {
	case Markdown:
		return markdown.Write(w, o)
	case HTML:
		return page.Write(w, o)
	}
	return terminal.Write(w, o, terminal.Detect(w))
}
