package report

import (
	"backwake/schema"
)

// noDetails is the details of an incident that has none.
type noDetails struct{}

func (noDetails) Tables() []schema.Table { return nil }

// withEmptyLists copies a report so that its JSON has [] and {} rather than
// null, which would make scripts check before every loop.
func withEmptyLists(r schema.Report) schema.Report {
	r.Coverage.Sources, r.Coverage.Assumptions = listOf(r.Coverage.Sources), listOf(r.Coverage.Assumptions)
	r.Incidents, r.Checked, r.Missing = listOf(r.Incidents), listOf(r.Checked), listOf(r.Missing)
	for i := range r.Incidents {
		incident := &r.Incidents[i]
		incident.Notes, incident.RuledOut, incident.Chain = listOf(incident.Notes), listOf(incident.RuledOut), listOf(incident.Chain)
		incident.Missing, incident.Fixes = listOf(incident.Missing), listOf(incident.Fixes)
		for j, link := range incident.Chain {
			incident.Chain[j].Evidence = listOf(link.Evidence)
		}
		if incident.Details == nil {
			incident.Details = noDetails{}
		}
	}
	return r
}

func listOf[T any](items []T) []T {
	return append([]T{}, items...)
}
