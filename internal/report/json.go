package report

import (
	"bufio"
	"io"
	"strings"

	"backwake/internal/report/inert"
	"backwake/schema"
)

const (
	indent = "  "
	// incidentsOpening starts the list of incidents. No string holds a bare line feed.
	incidentsOpening = "\n" + indent + `"incidents": [`
)

// writeJSON encodes one incident at a time, since the encoder holds a value three times over.
// Lists are [] and details {} rather than null, which would make scripts check before every loop.
func writeJSON(w io.Writer, r schema.Report) error {
	incidents := r.Incidents
	r.Coverage.Sources, r.Coverage.Assumptions = listOf(r.Coverage.Sources), listOf(r.Coverage.Assumptions)
	r.Incidents, r.Checked, r.Missing = []schema.Incident{}, listOf(r.Checked), listOf(r.Missing)
	var frame strings.Builder
	if err := inert.WriteJSON(&frame, r, "", indent); err != nil {
		return err
	}
	before, after, _ := strings.Cut(frame.String(), incidentsOpening)
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(before + incidentsOpening)
	for i, incident := range incidents {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.WriteString("\n" + indent + indent)
		if err := inert.WriteJSON(out, withEmptyLists(incident), indent+indent, indent); err != nil {
			return err
		}
	}
	if len(incidents) > 0 {
		after = "\n" + indent + after
	}
	_, _ = out.WriteString(after + "\n")
	return out.Flush()
}

// noDetails is the details of an incident that has none.
type noDetails struct{}

func (noDetails) Tables() []schema.Table { return nil }

func withEmptyLists(incident schema.Incident) schema.Incident {
	incident.Notes, incident.RuledOut, incident.Chain = listOf(incident.Notes), listOf(incident.RuledOut), listOf(incident.Chain)
	incident.Missing, incident.Fixes = listOf(incident.Missing), listOf(incident.Fixes)
	for i, link := range incident.Chain {
		incident.Chain[i].Evidence = listOf(link.Evidence)
	}
	if incident.Details == nil {
		incident.Details = noDetails{}
	}
	return incident
}

func listOf[T any](items []T) []T {
	return append([]T{}, items...)
}
