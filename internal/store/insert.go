package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	chcolumn "github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/queries"
)

// blockRows is how many rows go over the wire at once. Small blocks keep the
// driver's buffers in the CPU cache; the server joins them into one part.
const blockRows = 4096

// table says how rows of one type are inserted.
type table[R any] struct {
	name    string
	query   string
	columns []column[R]
}

type column[R any] struct {
	name string
	fill func(target chcolumn.Interface, rows []R) error
}

func newTable[R any](name string, columns ...column[R]) table[R] {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	return table[R]{name, fmt.Sprintf("INSERT INTO %s (%s)", name, strings.Join(names, ", ")), columns}
}

// value is a column of a type that the driver appends as it is.
func value[R, V any](name string, get func(*R) V) column[R] {
	buffers := sync.Pool{New: func() any { return new([blockRows]V) }}
	return column[R]{name, func(target chcolumn.Interface, rows []R) error {
		buffer := buffers.Get().(*[blockRows]V)
		defer buffers.Put(buffer)
		values := buffer[:len(rows)]
		defer clear(values)
		for i := range rows {
			values[i] = get(&rows[i])
		}
		_, err := target.Append(values)
		return err
	}}
}

func text[R any](name string, get func(*R) string) column[R] {
	return value(name, get)
}

func instant[R any](name string, get func(*R) time.Time) column[R] {
	return value(name, func(row *R) time.Time { return queries.Storable(get(row)) })
}

// insert makes one attempt to store the rows.
func (t table[R]) insert(ctx context.Context, conn driver.Conn, rows []R) error {
	batch, err := conn.PrepareBatch(ctx, t.query)
	if err != nil {
		return err
	}
	defer batch.Close()
	targets := batch.Columns()
	for block := range slices.Chunk(rows, blockRows) {
		for i, column := range t.columns {
			if err := column.fill(targets[i], block); err != nil {
				return fmt.Errorf("column %s: %w", column.name, err)
			}
		}
		if err := batch.Flush(); err != nil {
			return err
		}
	}
	return batch.Send()
}

// write stores the rows, retrying while that may help.
func (t table[R]) write(ctx context.Context, s *Store, rows []R) error {
	if len(rows) == 0 {
		return nil
	}
	if err := s.retry(ctx, func() error { return t.insert(ctx, s.conn, rows) }); err != nil {
		return fmt.Errorf("write %s: %w", t.name, err)
	}
	return nil
}
