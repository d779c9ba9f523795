package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"backwake/queries"
	"backwake/schema"
)

type incidentRow struct {
	ID        string              `ch:"id"`
	Cluster   string              `ch:"cluster"`
	Kind      schema.IncidentKind `ch:"kind"`
	Body      string
	Withdrawn bool
	SavedAt   time.Time
}

var incidentTable = newTable("incident_rows",
	text("id", func(i *incidentRow) string { return i.ID }),
	text("cluster", func(i *incidentRow) string { return i.Cluster }),
	text("kind", func(i *incidentRow) string { return string(i.Kind) }),
	text("body", func(i *incidentRow) string { return i.Body }),
	value("withdrawn", func(i *incidentRow) bool { return i.Withdrawn }),
	instant("saved_at", func(i *incidentRow) time.Time { return i.SavedAt }),
)

// incidentBytes is how much JSON is held before it is written.
const incidentBytes = 16 << 20

// SaveIncidents adds incidents to the cache, or updates them.
func (s *Store) SaveIncidents(ctx context.Context, incidents []schema.Incident) error {
	var rows []incidentRow
	now, held := time.Now(), 0
	for _, incident := range incidents {
		body, err := json.Marshal(incident)
		if err != nil {
			return fmt.Errorf("encode incident %s: %w", incident.ID, err)
		}
		rows = append(rows, incidentRow{ID: incident.ID, Cluster: incident.Cluster, Kind: incident.Kind, Body: string(body), SavedAt: now})
		if held += len(body); held >= incidentBytes {
			if err := incidentTable.write(ctx, s, rows); err != nil {
				return err
			}
			rows, held = nil, 0
		}
	}
	return incidentTable.write(ctx, s, rows)
}

// ReplaceIncidents makes the cache hold just these incidents.
func (s *Store) ReplaceIncidents(ctx context.Context, incidents []schema.Incident) error {
	stale, err := queries.Select[incidentRow](ctx, s.reader, "SELECT id, cluster, kind FROM incident_rows FINAL WHERE NOT withdrawn")
	if err != nil {
		return fmt.Errorf("read incidents: %w", err)
	}
	current := map[string]bool{}
	for _, incident := range incidents {
		current[incident.ID] = true
	}
	stale = slices.DeleteFunc(stale, func(row incidentRow) bool { return current[row.ID] })
	for i := range stale {
		stale[i].Withdrawn, stale[i].SavedAt = true, time.Now()
	}
	if err := incidentTable.write(ctx, s, stale); err != nil {
		return err
	}
	return s.SaveIncidents(ctx, incidents)
}
