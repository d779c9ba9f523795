package queries

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Reader runs typed reads on a store. It is safe for concurrent use.
type Reader struct {
	conn driver.Conn
	// snapshot is nil unless Snapshot made the reader.
	snapshot *snapshot
}

// NewReader reads through conn, whose database holds the views.
func NewReader(conn driver.Conn) *Reader {
	return &Reader{conn: conn}
}

// Actions reads an action view in order of time.
func Actions[T any](ctx context.Context, r *Reader, view string, window Window) ([]T, error) {
	return actionsOf[T](ctx, r, view, actionsQuery(view), window)
}

func actionsOf[T any](ctx context.Context, r *Reader, view, query string, window Window) ([]T, error) {
	actions, err := remembered(r, view, window, func() ([]T, error) {
		return inSlices(ctx, r, query, window, func(part Window) ([]T, error) { return Select[T](ctx, r, query, part.Args()...) })
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", view, err)
	}
	return actions, nil
}

func actionsQuery(view string) string { return inOrder(view + "_in(" + WindowCall + ")") }

// inOrder sorts actions by every column, so that equal stores give equal reports. The
// columns are one expression, since planning hashes the whole view for each that it sorts by.
func inOrder(actions string) string {
	return "SELECT * FROM " + actions + " ORDER BY identity((time, cluster, *))"
}

// Select reads a query's rows into structs; see Each.
func Select[T any](ctx context.Context, r *Reader, query string, args ...any) ([]T, error) {
	var all []T
	err := Each(ctx, r, func(row T) error {
		all = append(all, row)
		return nil
	}, query, args...)
	return all, err
}

// Each reads a query's rows into structs, one at a time, by their fields' ch
// tags. Columns without a field are skipped. NULL and the epoch read as the zero
// value, a named tuple as a struct, and any number or string as a field of any
// number or string type.
func Each[T any](ctx context.Context, r *Reader, use func(T) error, query string, args ...any) error {
	text, args := r.snapshot.pin(inline(query), args)
	rows, err := r.conn.Query(ctx, text, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	scanner := newScanner[T](rows)
	for rows.Next() {
		row, err := scanner.scan()
		if err != nil {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
