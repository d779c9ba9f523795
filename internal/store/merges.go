package store

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"backwake/queries"
	"backwake/schema"
)

// resumeInterval is how often a run of inserts resumes its table's merges.
const resumeInterval = 5 * time.Second

// keepMerging is resumeMerges for an insert, which does not wait for them.
func (s *Store) keepMerging(ctx context.Context, table string) error {
	if last, ok := s.resumed.Load(table); ok && time.Since(last.(time.Time)) < resumeInterval {
		return nil
	}
	if err := s.resumeMerges(ctx, table); err != nil {
		return err
	}
	s.resumed.Store(table, time.Now())
	return nil
}

// resumeMerges comes again and again, since the embedded engine may have been
// started anew.
//
// It merges no other table. A merge that outlasts the engine is lost, so each
// command that only reads would begin it again, at the cost of half its speed.
func (s *Store) resumeMerges(ctx context.Context, table string) error {
	if s.engine == nil || s.opts.Scratch {
		return nil
	}
	return s.conn.Exec(ctx, "SYSTEM START MERGES "+table)
}

// gatherAfter is how many writes of facts make an import long enough to bear the
// second that gatherFacts takes. It is a variable for tests.
var gatherAfter int64 = 100

// gatherFacts merges the small parts that a long import leaves. An embedded engine
// stops before it comes to them, and each would slow every one of a report's reads.
func (s *Store) gatherFacts(ctx context.Context, inputs []schema.Input) error {
	streams := slices.ContainsFunc(inputs, func(input schema.Input) bool { return input.Stream })
	if s.factWrites.Swap(0) < gatherAfter || s.engine == nil || streams {
		return nil
	}
	const crowded = `SELECT sum(parts) FROM (SELECT count() AS parts FROM system.parts
		WHERE database = currentDatabase() AND table = 'fact_rows' AND active AND level = 0 GROUP BY partition_id HAVING parts > 3)`
	for before := uint64(math.MaxUint64); ; {
		var parts uint64
		if err := s.conn.QueryRow(ctx, crowded).Scan(&parts); err != nil || parts == 0 || parts >= before {
			return err
		}
		// This merges the cheapest run of parts. Given a partition, it would rewrite all of it.
		if err := s.conn.Exec(ctx, "OPTIMIZE TABLE fact_rows"); err != nil {
			return err
		}
		before = parts
	}
}

// sweep deletes the parts that merges and mutations have left behind. A server
// does so by itself, but an embedded engine seldom lives long enough.
func (s *Store) sweep(ctx context.Context) error {
	if s.engine == nil {
		return nil
	}
	type row struct {
		Table string `ch:"table"`
	}
	rows, err := queries.Select[row](ctx, s.reader, "SELECT DISTINCT table FROM system.parts WHERE database = currentDatabase() AND NOT active")
	for _, row := range rows {
		// Dropping a partition that cannot exist clears old parts as a side effect.
		err = errors.Join(err, s.conn.Exec(ctx, "SYSTEM WAIT LOADING PARTS "+row.Table), s.conn.Exec(ctx, "ALTER TABLE "+row.Table+" DROP PARTITION ID '0'"))
	}
	return err
}
