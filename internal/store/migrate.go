package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"backwake/parsers"
	"backwake/queries"
	"backwake/schema"
)

const codeUnknownTable = 60

const createVersions = `CREATE TABLE IF NOT EXISTS version_rows (
	tables UInt32, parsers UInt32, views UInt64, saved_at DateTime64(9, 'UTC') DEFAULT now64(9)
) ENGINE = ReplacingMergeTree(saved_at) ORDER BY tuple()`

// versions says which backwake last prepared a store.
type versions struct {
	Tables  uint32 `ch:"tables"`
	Parsers uint32 `ch:"parsers"`
	// Views is a hash, since views are recreated and never migrated.
	Views uint64 `ch:"views"`
}

var errNewerStore = errors.New("this store was written by a newer backwake; upgrade backwake to open it")

// prepare brings the store up to this build. Every step is safe to repeat and
// the versions are saved last, so commands that start together, or are killed,
// need no lock.
func (s *Store) prepare(ctx context.Context) error {
	migrations, views := schema.Migrations(), queries.Views()
	if s.opts.Scratch {
		return errors.Join(s.migrate(ctx, migrations), s.createViews(ctx, views))
	}
	want := versions{Tables: uint32(len(migrations)), Parsers: parsers.Version, Views: xxh3.HashString(fmt.Sprint(views))}
	have, err := s.versions(ctx)
	switch {
	case err != nil || have == want:
		return err
	case have.Tables > want.Tables || have.Parsers > want.Parsers:
		return errNewerStore
	}
	if err := s.migrate(ctx, migrations[have.Tables:]); err != nil {
		return err
	}
	if err := s.createViews(ctx, views); err != nil {
		return err
	}
	if have.Tables > 0 && have.Parsers < want.Parsers {
		if err := s.rebuild(ctx); err != nil {
			return fmt.Errorf("rebuild facts: %w", err)
		}
	}
	return s.conn.Exec(ctx, "INSERT INTO version_rows (tables, parsers, views) VALUES (?, ?, ?)", want.Tables, want.Parsers, want.Views)
}

func (s *Store) versions(ctx context.Context) (versions, error) {
	rows, err := queries.Select[versions](ctx, s.reader, "SELECT * FROM version_rows ORDER BY saved_at DESC LIMIT 1")
	switch {
	case hasCode(err, codeUnknownTable):
		return versions{}, s.conn.Exec(ctx, createVersions)
	case err != nil:
		return versions{}, fmt.Errorf("read the store's version: %w", err)
	case len(rows) == 0:
		return versions{}, nil
	}
	return rows[0], nil
}

func (s *Store) migrate(ctx context.Context, migrations []schema.Migration) error {
	for _, migration := range migrations {
		for _, statement := range migration {
			if err := s.conn.Exec(ctx, statement); err != nil {
				return fmt.Errorf("create tables: %w", err)
			}
		}
	}
	return nil
}

func (s *Store) createViews(ctx context.Context, views []queries.View) error {
	for _, view := range views {
		if view.Public && s.opts.Scratch {
			continue
		}
		if err := s.conn.Exec(ctx, "CREATE OR REPLACE VIEW "+view.Name+" AS "+view.Select); err != nil {
			return fmt.Errorf("create view %s: %w", view.Name, err)
		}
	}
	return nil
}
