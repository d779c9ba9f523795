package storetest

import (
	"slices"
	"testing"

	"backwake/ingest"
	"backwake/schema"
)

// IncidentsOf reads each text as a cluster of that name, and gives the incidents
// of one kind by cluster. The texts must differ. Lines without a year are of 2025.
func IncidentsOf(t testing.TB, kind schema.IncidentKind, texts map[string]string) map[string][]schema.Incident {
	t.Helper()
	into := Open(t)
	for cluster, text := range texts {
		Import(t, into, ingest.Options{Cluster: cluster, Year: 2025}, File(t, "input.log", text))
	}
	found := map[string][]schema.Incident{}
	for _, incident := range slices.DeleteFunc(Report(t, into).Incidents, func(i schema.Incident) bool { return i.Kind != kind }) {
		found[incident.Cluster] = append(found[incident.Cluster], incident)
	}
	return found
}
