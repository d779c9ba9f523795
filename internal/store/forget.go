package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/queries"
	"backwake/schema"
)

// Rows are deleted in this order, so that nothing outlasts the record it came from.
var (
	// timedTables hold rows with a cluster and a time.
	timedTables = []string{factTable.name, objectTable.name, recordTable.name}
	rowTables   = append([]string{rejectTable.name}, timedTables...)
)

// Selection says what to forget: the rows that meet every condition given.
type Selection struct {
	Inputs []schema.InputID
	// Cluster includes the records that joined it for want of a name.
	Cluster string
	// Before selects dated rows that are older.
	Before time.Time
}

// Forget deletes the selected rows from disk. An input that loses only some of
// its rows is marked, so that importing it again brings them back. If it is cut
// short, running it again finishes the work.
func (s *Store) Forget(ctx context.Context, selection Selection) error {
	var forget func(context.Context, Selection) error
	switch {
	case selection.Cluster != "" || !selection.Before.IsZero():
		forget = s.forgetRows
	case len(selection.Inputs) > 0:
		forget = s.forgetInputs
	default:
		return errors.New("nothing was selected to forget")
	}
	// Incidents quote the records, so the cache goes too: first in case this is cut
	// short, and last in case a report has filled it meanwhile.
	err := s.deleteWhere(ctx, incidentTable.name, "1")
	if err == nil {
		err = forget(ctx, selection)
	}
	if err != nil {
		return fmt.Errorf("forget: %w", err)
	}
	return errors.Join(s.deleteWhere(ctx, incidentTable.name, "1"), s.dropAbandoned(ctx), s.sweep(ctx))
}

// Unlist removes the paths of inputs whose rows stay under another path.
func (s *Store) Unlist(ctx context.Context, copies []schema.Input) error {
	keys := make([]string, len(copies))
	for i, input := range copies {
		keys[i] = fmt.Sprintf("%d %s", uint64(input.ID), input.Path)
	}
	return s.deleteWhere(ctx, inputTable.name, "concat(toString(id), ' ', path) IN {keys:Array(String)}", clickhouse.Named("keys", keys))
}

// Expire deletes the rows that were stored before a time, whenever their records
// were written.
func (s *Store) Expire(ctx context.Context, storedBefore time.Time) error {
	const old = "ingested_at < toDateTime({before:Int64})"
	before := clickhouse.Named("before", storedBefore.Unix())
	touched, err := s.inputsWith(ctx, rowTables, old, before)
	if err != nil {
		return err
	}
	if len(touched) == 0 {
		return s.resumeRecount(ctx)
	}
	for _, table := range []string{alertTable.name, incidentTable.name} {
		if err := s.deleteWhere(ctx, table, "saved_at < toDateTime({before:Int64})", before); err != nil {
			return err
		}
	}
	if err := s.deleteRows(ctx, touched, rowTables, old, before); err != nil {
		return err
	}
	return errors.Join(s.recount(ctx), s.sweep(ctx))
}

// forgetInputs removes the inputs after their rows, which nothing else could name.
func (s *Store) forgetInputs(ctx context.Context, selection Selection) error {
	ids := idsParameter(selection.Inputs)
	if err := s.deleteRows(ctx, selection.Inputs, rowTables, "input IN {ids:Array(UInt64)}", ids); err != nil {
		return err
	}
	return s.deleteWhere(ctx, inputTable.name, "id IN {ids:Array(UInt64)}", ids)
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
	touched, err := s.inputsWith(ctx, timedTables, selected, args...)
	if err != nil {
		return err
	}
	if err := s.deleteRows(ctx, touched, timedTables, selected, args...); err != nil {
		return err
	}
	return s.recount(ctx)
}

// dropAbandoned deletes the rows of imports that never finished. One that has
// written in the last day may yet.
func (s *Store) dropAbandoned(ctx context.Context) error {
	ids, err := s.selectIDs(ctx, `SELECT input AS id FROM record_rows WHERE input GLOBAL NOT IN (SELECT id FROM input_rows)
		GROUP BY input HAVING max(ingested_at) < now() - INTERVAL 1 DAY`)
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.forgetInputs(ctx, Selection{Inputs: ids})
}

// inputsWith lists the inputs of the rows that meet a condition.
func (s *Store) inputsWith(ctx context.Context, tables []string, condition string, args ...any) ([]schema.InputID, error) {
	selects := make([]string, len(tables))
	for i, table := range tables {
		selects[i] = "SELECT DISTINCT input AS id FROM " + table + " WHERE " + condition
	}
	return s.selectIDs(ctx, strings.Join(selects, " UNION DISTINCT "), args...)
}

func (s *Store) selectIDs(ctx context.Context, query string, args ...any) (ids []schema.InputID, err error) {
	type row struct {
		ID schema.InputID `ch:"id"`
	}
	err = queries.Each(ctx, s.reader, func(found row) error {
		ids = append(ids, found.ID)
		return nil
	}, query, args...)
	return ids, err
}

// deleteRows deletes rows of the touched inputs, having marked those.
func (s *Store) deleteRows(ctx context.Context, touched []schema.InputID, tables []string, condition string, args ...any) error {
	if len(touched) == 0 {
		return nil
	}
	if err := s.markUnfinished(ctx, touched); err != nil {
		return err
	}
	for _, table := range tables {
		if err := s.deleteWhere(ctx, table, condition, args...); err != nil {
			return err
		}
	}
	return nil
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
	if err := s.resumeMerges(ctx, table); err != nil {
		return err
	}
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
