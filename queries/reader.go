package queries

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/schema"
)

// Reader runs typed reads on a store. It is safe for concurrent use.
type Reader struct {
	conn driver.Conn
	// snapshot is nil unless Snapshot made the reader.
	snapshot *snapshot
	// idleCores is what the reads under way leave of the engine's cores. It is nil if those are not known.
	idleCores *atomic.Int64
}

// NewReader reads through conn, whose database holds the views.
func NewReader(conn driver.Conn) *Reader {
	return &Reader{conn: conn}
}

// OnCores gives the reader of an engine that has so many cores to itself.
func (r Reader) OnCores(cores int) *Reader {
	r.idleCores = &atomic.Int64{}
	r.idleCores.Store(int64(cores))
	return &r
}

// ActionRow is a pointer to a row of an action view.
type ActionRow[T any] interface {
	*T
	Base() *schema.Action
}

// Actions reads an action view in order of time.
func Actions[T any, Row ActionRow[T]](ctx context.Context, r *Reader, view string, window Window, standIns ...standIn) ([]T, error) {
	actions, err := sharedActions[T, Row](ctx, r, view, window, standIns...)
	// Callers sort and filter in place.
	return slices.Clone(actions), err
}

// EachAction is Actions for more than should be held at once.
func EachAction[T any, Row ActionRow[T]](ctx context.Context, r *Reader, view string, window Window, use func(T)) error {
	// In a small store, planning the view again would cost more than keeping its rows.
	if r.isSmall() {
		actions, err := sharedActions[T, Row](ctx, r, view, window)
		for _, action := range actions {
			use(action)
		}
		return err
	}
	query := actionsQuery(view)
	parts, err := r.slicesFor(ctx, query, window)
	if len(parts) > 1 {
		query += inSmallBlocks
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = Each(ctx, r, func(action T) error { use(action); return nil }, query, parts[i].Args()...)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", view, err)
	}
	return nil
}

// sharedActions is Actions for a caller that leaves the list as it is.
func sharedActions[T any, Row ActionRow[T]](ctx context.Context, r *Reader, view string, window Window, standIns ...standIn) ([]T, error) {
	actions, err := remembered(r, view, window, func() ([]T, error) {
		return inSlices[T, Row](ctx, r, actionsQuery(view, standIns...), window, func(query string, part Window) ([]T, error) {
			return Select[T](ctx, r, query, part.Args()...)
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", view, err)
	}
	return actions, nil
}

// actionsQuery sorts actions by every column, so that equal stores give equal reports. The
// columns are one expression, since planning hashes the whole view for each that it sorts by.
func actionsQuery(view string, standIns ...standIn) string {
	return inline("SELECT * FROM "+view+"_in("+WindowCall+") ORDER BY identity((time, cluster, *))", standIns...)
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
	if r.idleCores != nil {
		defer r.idleCores.Add(1)
		// With no core to spare, more threads only add to the work.
		if r.idleCores.Add(-1) <= 0 {
			ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"max_threads": 1}))
		}
	}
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
