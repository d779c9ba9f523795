package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/queries"
)

// The public views are slow to create, and an embedded engine parses each of them
// whenever it starts. So a store that only backwake reads gets one when a
// statement first names it.

func (s *Store) hasOtherClients() bool { return s.engine == nil && !s.opts.Private }

// provideViews creates or renews the public views that a statement may read.
func (s *Store) provideViews(ctx context.Context, statement string) error {
	if s.hasOtherClients() {
		return nil
	}
	var current []string
	err := s.conn.QueryRow(ctx, "SELECT groupArray(name) FROM system.tables WHERE database = currentDatabase() AND comment = ?", viewsMark()).Scan(&current)
	if err != nil {
		return fmt.Errorf("list the views: %w", err)
	}
	return createViews(ctx, s.conn, slices.DeleteFunc(queries.ViewsFor(statement), func(view queries.View) bool { return slices.Contains(current, view.Name) }))
}

// viewsMark is the comment on the views that this build made.
func viewsMark() string { return fmt.Sprintf("backwake %x", queries.ViewsHash()) }

func createViews(ctx context.Context, conn driver.Conn, views []queries.View) error {
	mark := viewsMark()
	for _, view := range views {
		if err := conn.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE VIEW %s AS (%s) COMMENT '%s'", view.Name, view.Select, mark)); err != nil {
			return fmt.Errorf("create view %s: %w", view.Name, err)
		}
	}
	return nil
}
