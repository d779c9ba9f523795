package store

import (
	"context"
	"fmt"
	"slices"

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
	missing := slices.DeleteFunc(queries.ViewsFor(statement), func(view queries.View) bool { return slices.Contains(current, view.Name) })
	if err := define(ctx, s.conn, viewDefinitions(missing)); err != nil {
		return fmt.Errorf("create views: %w", err)
	}
	return nil
}

// viewsMark is the comment on the views that this build made.
func viewsMark() string { return fmt.Sprintf("backwake %x", queries.ViewsHash()) }

func viewDefinitions(views []queries.View) []string {
	statements, mark := make([]string, len(views)), viewsMark()
	for i, view := range views {
		statements[i] = fmt.Sprintf("CREATE OR REPLACE VIEW %s AS (%s) COMMENT '%s'", view.Name, view.Select, mark)
	}
	return statements
}
