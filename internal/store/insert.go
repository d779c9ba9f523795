package store

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// blockRows is how many rows go over the wire at once. Small blocks keep the
// driver's buffers in the CPU cache; the server joins them into one part.
const blockRows = 4096

// table says how rows of one type are inserted.
type table[R any] struct {
	name    string
	query   string
	columns []column[R]
	// block is blockRows, or fewer for a table whose rows are long.
	block int
}

func newTable[R any](name string, columns ...column[R]) table[R] {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	// Reads merge copies, so an insert need not look for them. Several run at once, so each has one thread.
	return table[R]{name, fmt.Sprintf("INSERT INTO %s (%s) SETTINGS optimize_on_insert = 0, max_threads = 1, max_insert_threads = 1", name, strings.Join(names, ", ")), columns, blockRows}
}

// inBlocksOf gives the table a smaller block.
func (t table[R]) inBlocksOf(rows int) table[R] {
	t.block = rows
	return t
}

// insert makes one attempt to store the rows.
func (t table[R]) insert(ctx context.Context, s *Store, pieces iter.Seq[[]R]) error {
	if err := s.keepMerging(ctx, t.name); err != nil {
		return err
	}
	batch, err := s.conn.PrepareBatch(ctx, t.query)
	if err != nil {
		return err
	}
	defer batch.Close()
	targets := batch.Columns()
	for i, column := range t.columns {
		if err := column.prepare(targets[i]); err != nil {
			return err
		}
	}
	for rows := range pieces {
		for block := range slices.Chunk(rows, t.block) {
			for i, column := range t.columns {
				if err := column.fill(targets[i], block, s.login.Protocol == clickhouse.Native); err != nil {
					return fmt.Errorf("column %s: %w", column.name, err)
				}
			}
			if err := batch.Flush(); err != nil {
				return err
			}
		}
	}
	return batch.Send()
}

// write stores the rows, if there are any.
func (t table[R]) write(ctx context.Context, s *Store, rows []R) error {
	if len(rows) == 0 {
		return nil
	}
	return t.writePieces(ctx, s, slices.Values([][]R{rows}))
}

// writePieces stores rows with one statement, retrying while that may help.
func (t table[R]) writePieces(ctx context.Context, s *Store, pieces iter.Seq[[]R]) error {
	if err := s.retry(ctx, func() error { return t.insert(ctx, s, pieces) }); err != nil {
		return fmt.Errorf("write %s: %w", t.name, err)
	}
	return nil
}
