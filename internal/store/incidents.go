package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/zeebo/xxh3"

	"backwake/internal/docket"
	"backwake/queries"
	"backwake/schema"
)

type incidentRow struct {
	ID        string
	Cluster   string
	Kind      schema.IncidentKind
	Body      []byte
	Withdrawn bool
}

var incidentTable = newTable("incident_rows",
	text("id", func(i *incidentRow) string { return i.ID }),
	text("cluster", func(i *incidentRow) string { return i.Cluster }),
	text("kind", func(i *incidentRow) string { return string(i.Kind) }),
	value("body", func(i *incidentRow) []byte { return i.Body }),
	value("withdrawn", func(i *incidentRow) bool { return i.Withdrawn }),
	instant("saved_at", func(*incidentRow) time.Time { return time.Now() }),
)

// incidentBytes is how much JSON is held before it is written.
const incidentBytes = 4 << 20

// SaveIncidents adds a report's incidents to the cache, or updates them.
func (s *Store) SaveIncidents(ctx context.Context, report *docket.Docket) error {
	if report.Len() == 0 {
		return nil
	}
	return cmp.Or(s.writeIncidents(ctx, rowsOf(report)), report.Err())
}

// WithdrawIncidents takes incidents out of the cache.
func (s *Store) WithdrawIncidents(ctx context.Context, incidents []schema.Incident) error {
	rows := make([]incidentRow, len(incidents))
	for i, incident := range incidents {
		rows[i] = incidentRow{ID: incident.ID, Withdrawn: true}
	}
	return incidentTable.write(ctx, s, rows)
}

// ReplaceIncidents makes the cache hold just the incidents of a report on the whole
// store. It writes only those that differ, since an embedded engine seldom lives to
// merge the old copies away.
func (s *Store) ReplaceIncidents(ctx context.Context, report *docket.Docket, basis Basis) error {
	cached, err := s.cachedIncidents(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(s.writeIncidents(ctx, func(yield func(incidentRow) bool) {
		current := make(digests, report.Len())
		for row := range rowsOf(report) {
			// Of two that drew one id, the cache would otherwise hold each in turn.
			if _, taken := current[row.ID]; taken {
				continue
			}
			if current[row.ID] = xxh3.Hash(row.Body); current[row.ID] != cached.digests[row.ID] && !yield(row) {
				return
			}
		}
		if report.Err() != nil {
			return
		}
		for id := range cached.digests {
			if _, kept := current[id]; !kept && !yield(incidentRow{ID: id, Withdrawn: true}) {
				return
			}
		}
		if seal := basis.seal(current); !cached.bears(seal) {
			yield(incidentRow{ID: sealID, Body: seal, Withdrawn: true})
		}
	}), report.Err())
}

// rowsOf stops at an incident that cannot be read.
func rowsOf(report *docket.Docket) iter.Seq[incidentRow] {
	return func(yield func(incidentRow) bool) {
		for i := range report.Len() {
			heading, body := report.Heading(i), report.JSON(i)
			if report.Err() != nil || !yield(incidentRow{ID: heading.ID, Cluster: heading.Cluster, Kind: heading.Kind, Body: body}) {
				return
			}
		}
	}
}

// writeIncidents uses one statement, since each takes a connection, which keeps a buffer as long as its longest block.
func (s *Store) writeIncidents(ctx context.Context, rows iter.Seq[incidentRow]) error {
	return incidentTable.writePieces(ctx, s, func(yield func([]incidentRow) bool) {
		var piece []incidentRow
		held := 0
		for row := range rows {
			piece, held = append(piece, row), held+len(row.Body)
			if held >= incidentBytes {
				if !yield(piece) {
					return
				}
				piece, held = nil, 0
			}
		}
		yield(piece)
	})
}

// digests has the hash of each incident's JSON, by its id.
type digests map[string]uint64

// cache is what the store holds of incidents.
type cache struct {
	digests    digests
	sealDigest uint64
}

func (s *Store) cachedIncidents(ctx context.Context) (cache, error) {
	type latest struct {
		ID        string `ch:"id"`
		Digest    uint64 `ch:"digest"`
		Withdrawn bool   `ch:"gone"`
	}
	cached := cache{digests: digests{}}
	if err := queries.Each(ctx, s.reader, func(row latest) error {
		switch {
		case row.ID == sealID:
			cached.sealDigest = row.Digest
		case !row.Withdrawn:
			cached.digests[row.ID] = row.Digest
		}
		return nil
	}, "SELECT id, argMax(xxh3(body), saved_at) AS digest, argMax(withdrawn, saved_at) AS gone FROM incident_rows GROUP BY id"); err != nil {
		return cached, fmt.Errorf("read incidents: %w", err)
	}
	return cached, nil
}
