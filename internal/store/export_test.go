package store

import (
	"context"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/queries"
)

// GatherAfter makes an import of so many writes a long one, for the length of a test.
func GatherAfter(t testing.TB, writes int64) {
	usual := gatherAfter
	gatherAfter = writes
	t.Cleanup(func() { gatherAfter = usual })
}

// Exec runs a statement as the store's owner.
func (s *Store) Exec(ctx context.Context, statement string) error { return s.conn.Exec(ctx, statement) }

// Watched gives the same store, calling before ahead of each statement. If that
// fails, so does the statement.
func (s *Store) Watched(before func(statement string) error) *Store {
	watched := *s
	watched.conn = watchedConn{s.conn, before}
	watched.reader = queries.NewReader(watched.conn)
	return &watched
}

type watchedConn struct {
	driver.Conn

	before func(statement string) error
}

func (c watchedConn) Exec(ctx context.Context, query string, args ...any) error {
	if err := c.before(query); err != nil {
		return err
	}
	return c.Conn.Exec(ctx, query, args...)
}

func (c watchedConn) Query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	if err := c.before(query); err != nil {
		return nil, err
	}
	return c.Conn.Query(ctx, query, args...)
}

func (c watchedConn) PrepareBatch(ctx context.Context, query string, opts ...driver.PrepareBatchOption) (driver.Batch, error) {
	if err := c.before(query); err != nil {
		return nil, err
	}
	return c.Conn.PrepareBatch(ctx, query, opts...)
}
