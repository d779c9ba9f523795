package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"backwake/internal/docket"
	"backwake/queries"
	"backwake/schema"
)

type incidentRow struct {
	ID        string              `ch:"id"`
	Cluster   string              `ch:"cluster"`
	Kind      schema.IncidentKind `ch:"kind"`
	Body      []byte
	Withdrawn bool
	SavedAt   time.Time
}

var incidentTable = newTable("incident_rows",
	text("id", func(i *incidentRow) string { return i.ID }),
	text("cluster", func(i *incidentRow) string { return i.Cluster }),
	text("kind", func(i *incidentRow) string { return string(i.Kind) }),
	value("body", func(i *incidentRow) []byte { return i.Body }),
	value("withdrawn", func(i *incidentRow) bool { return i.Withdrawn }),
	instant("saved_at", func(i *incidentRow) time.Time { return i.SavedAt }),
)

// incidentBytes is how much JSON is held before it is written.
const incidentBytes = 4 << 20

// SaveIncidents adds a report's incidents to the cache, or updates them.
func (s *Store) SaveIncidents(ctx context.Context, report *docket.Docket) error {
	if report.Len() == 0 {
		return nil
	}
	now := time.Now()
	// One statement takes one connection, and each keeps a buffer as long as its longest block.
	err := incidentTable.writePieces(ctx, s, func(yield func([]incidentRow) bool) {
		var rows []incidentRow
		held := 0
		for i := range report.Len() {
			heading, body := report.Heading(i), report.JSON(i)
			if report.Err() != nil {
				return
			}
			rows = append(rows, incidentRow{ID: heading.ID, Cluster: heading.Cluster, Kind: heading.Kind, Body: body, SavedAt: now})
			if held += len(body); held < incidentBytes && i < report.Len()-1 {
				continue
			}
			if !yield(rows) {
				return
			}
			rows, held = nil, 0
		}
	})
	return cmp.Or(report.Err(), err)
}

// ReplaceIncidents makes the cache hold just a report's incidents.
func (s *Store) ReplaceIncidents(ctx context.Context, report *docket.Docket) error {
	current := make(map[string]bool, report.Len())
	for i := range report.Len() {
		current[report.Heading(i).ID] = true
	}
	var stale []incidentRow
	if err := queries.Each(ctx, s.reader, func(row incidentRow) error {
		if !current[row.ID] {
			row.Withdrawn, row.SavedAt = true, time.Now()
			stale = append(stale, row)
		}
		return nil
	}, "SELECT id, cluster, kind FROM incident_rows FINAL WHERE NOT withdrawn"); err != nil {
		return fmt.Errorf("read incidents: %w", err)
	}
	if err := incidentTable.write(ctx, s, stale); err != nil {
		return err
	}
	return s.SaveIncidents(ctx, report)
}
