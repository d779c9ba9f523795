package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/queries"
	"backwake/schema"
)

// timedTables hold rows with a cluster and a time.
var timedTables = []string{recordTable.name, factTable.name, objectTable.name}

// Selection says what to forget: the rows that meet every condition given.
type Selection struct {
	Inputs []schema.InputID
	// Cluster includes the records that joined it for want of a name.
	Cluster string
	// Before selects dated rows that are older.
	Before time.Time
}

// Forget deletes the selected rows from disk. An input that loses only some of
// its rows is marked, so that importing it again brings them back.
func (s *Store) Forget(ctx context.Context, selection Selection) error {
	var err error
	switch {
	case selection.Cluster != "" || !selection.Before.IsZero():
		err = s.forgetRows(ctx, selection)
	case len(selection.Inputs) > 0:
		err = s.forgetInputs(ctx, selection.Inputs)
	default:
		return errors.New("nothing was selected to forget")
	}
	if err != nil {
		return fmt.Errorf("forget: %w", err)
	}
	// Incidents quote the records, so the cache goes too.
	return errors.Join(s.deleteWhere(ctx, incidentTable.name, "1"), s.sweep(ctx))
}

// Expire deletes the rows that were stored before a time, whenever their records
// were written.
func (s *Store) Expire(ctx context.Context, storedBefore time.Time) error {
	before := clickhouse.Named("before", storedBefore.Unix())
	const old = "ingested_at < toDateTime({before:Int64})"
	var found uint8
	err := s.conn.QueryRow(ctx, "SELECT count() > 0 FROM (SELECT 1 FROM record_rows WHERE "+old+" LIMIT 1 UNION ALL SELECT 1 FROM reject_rows WHERE "+old+" LIMIT 1)", before).Scan(&found)
	if err != nil || found == 0 {
		return err
	}
	// The records go last, so that a run which is cut short is repeated.
	for _, table := range []string{alertTable.name, incidentTable.name, factTable.name, objectTable.name, rejectTable.name, recordTable.name} {
		condition := old
		if table == alertTable.name || table == incidentTable.name {
			condition = "saved_at < toDateTime({before:Int64})"
		}
		if err := s.deleteWhere(ctx, table, condition, before); err != nil {
			return err
		}
	}
	return errors.Join(s.recount(ctx), s.sweep(ctx))
}

func (s *Store) forgetInputs(ctx context.Context, inputs []schema.InputID) error {
	ids := idsParameter(inputs)
	// The input goes first, which hides its rows at once.
	if err := s.deleteWhere(ctx, inputTable.name, "id IN {ids:Array(UInt64)}", ids); err != nil {
		return err
	}
	for _, table := range append(slices.Clone(timedTables), rejectTable.name) {
		if err := s.deleteWhere(ctx, table, "input IN {ids:Array(UInt64)}", ids); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) forgetRows(ctx context.Context, selection Selection) error {
	type row struct {
		Sole string `ch:"sole_cluster"`
	}
	index, err := queries.Select[row](ctx, s.reader, "SELECT sole_cluster FROM input_index")
	if err != nil {
		return err
	}
	const selected = `(empty({ids:Array(UInt64)}) OR input IN {ids:Array(UInt64)})
		AND ({cluster:String} IN ('', cluster) OR (cluster = '' AND {cluster:String} = {sole:String}))
		AND ({before:Int64} = 0 OR toUnixTimestamp64Nano(time) BETWEEN 1 AND {before:Int64} - 1)`
	args := []any{
		idsParameter(selection.Inputs), clickhouse.Named("cluster", selection.Cluster), clickhouse.Named("sole", index[0].Sole),
		clickhouse.Named("before", queries.Storable(selection.Before).UnixNano()),
	}
	for _, table := range timedTables {
		if err := s.deleteWhere(ctx, table, selected, args...); err != nil {
			return err
		}
	}
	return s.recount(ctx)
}

// recount brings the inputs' tallies into line with the records that are left.
func (s *Store) recount(ctx context.Context) error {
	left, err := s.tallies(ctx, "1")
	if err != nil {
		return err
	}
	inputs, err := s.Inputs(ctx)
	if err != nil {
		return err
	}
	var emptied []schema.InputID
	var thinned []schema.Input
	for _, input := range inputs {
		switch tallies := left[input.ID]; {
		case input.Stream:
			// A cluster that is gone must not keep the other from being the only one.
			if len(tallies) < len(input.Tallies) {
				input.Tallies, input.ImportedAt = tallies, input.ImportedAt.Add(time.Nanosecond)
				thinned = append(thinned, input)
			}
		case len(tallies) == 0 && len(input.Tallies) > 0:
			emptied = append(emptied, input.ID)
		case countRecords(tallies) != countRecords(input.Tallies):
			input.Tallies, input.Partial, input.ImportedAt = tallies, true, input.ImportedAt.Add(time.Nanosecond)
			thinned = append(thinned, input)
		}
	}
	if err := inputTable.write(ctx, s, thinned); err != nil || len(emptied) == 0 {
		return err
	}
	return s.forgetInputs(ctx, emptied)
}

func countRecords(tallies []schema.Tally) (count uint64) {
	for _, tally := range tallies {
		count += tally.Records
	}
	return count
}

func idsParameter(inputs []schema.InputID) any {
	ids := make([]uint64, len(inputs))
	for i, id := range inputs {
		ids[i] = uint64(id)
	}
	return clickhouse.Named("ids", ids)
}

// deleteWhere rewrites the table's parts, so the rows really leave the disk.
func (s *Store) deleteWhere(ctx context.Context, table, condition string, args ...any) error {
	have, err := s.versions(ctx)
	if err != nil {
		return err
	}
	spread, err := s.layout(ctx, have.Cluster)
	if err != nil {
		return err
	}
	return s.onEach(ctx, spread, func(at layout, conn driver.Conn) error {
		return conn.Exec(ctx, "ALTER TABLE "+at.local(table)+" DELETE WHERE "+condition+" SETTINGS mutations_sync = 2", args...)
	})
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
