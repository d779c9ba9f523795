package store

import (
	"context"
	"errors"
	"time"

	"backwake/queries"
)

// resumeInterval is how often a run of inserts resumes its table's merges.
const resumeInterval = 5 * time.Second

// keepMerging is resumeMerges for an insert, which does not wait for them.
func (s *Store) keepMerging(ctx context.Context, table string) error {
	if last, ok := s.resumed.Load(table); ok && time.Since(last.(time.Time)) < resumeInterval {
		return nil
	}
	s.resumed.Store(table, time.Now())
	return s.resumeMerges(ctx, table)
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
