package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/parsers"
	"backwake/queries"
	"backwake/schema"
)

const codeUnknownTable = 60

const createVersions = `CREATE TABLE IF NOT EXISTS version_rows (
	tables UInt32, parsers UInt32, views UInt64, cluster String, saved_at DateTime64(9, 'UTC') DEFAULT now64(9)
) ENGINE = ReplacingMergeTree(saved_at) ORDER BY tuple()`

// versions says which backwake last prepared a store. Each server has its own.
type versions struct {
	Tables  uint32 `ch:"tables"`
	Parsers uint32 `ch:"parsers"`
	// Views is a hash, since views are recreated and never migrated.
	Views uint64 `ch:"views"`
	// Cluster is the ClickHouse cluster that the tables are spread over, if any.
	Cluster string `ch:"cluster"`
}

var errNewerStore = errors.New("this store was written by a newer backwake; upgrade backwake to open it")

// prepare brings the store up to this build. Every step is safe to repeat and the
// versions are saved last, so commands that start together, or are killed, need no lock.
func (s *Store) prepare(ctx context.Context) error {
	if s.opts.Scratch {
		return s.upgrade(ctx, layout{}, s.conn, versions{}, versions{})
	}
	have, err := s.versions(ctx)
	if err != nil {
		return err
	}
	want := versions{Tables: uint32(len(schema.Migrations())), Parsers: parsers.Version, Views: queries.ViewsHash()}
	if want.Cluster, err = chooseCluster(have, s.opts.Cluster); err != nil || have == want {
		return err
	}
	if have.Tables > want.Tables || have.Parsers > want.Parsers {
		return errNewerStore
	}
	spread, err := s.layout(ctx, want.Cluster)
	if err != nil {
		return err
	}
	if err := s.onEach(ctx, spread, func(at layout, conn driver.Conn) error { return s.upgrade(ctx, at, conn, have, want) }); err != nil {
		return err
	}
	if have.Tables > 0 && have.Parsers < want.Parsers {
		if err := s.rebuild(ctx); err != nil {
			return fmt.Errorf("rebuild facts: %w", err)
		}
	}
	return s.onEach(ctx, spread, func(_ layout, conn driver.Conn) error { return saveVersions(ctx, conn, want) })
}

// chooseCluster keeps a store as it was made.
func chooseCluster(have versions, asked string) (string, error) {
	switch {
	case have.Tables == 0:
		return asked, nil
	case asked == "" || asked == have.Cluster:
		return have.Cluster, nil
	case have.Cluster == "":
		return "", errors.New("this store was made on one server; name a new database in --clickhouse to make one on a cluster")
	}
	return "", fmt.Errorf("this store was made on the ClickHouse cluster %q; give that to --clickhouse-cluster, or leave the flag out", have.Cluster)
}

func (s *Store) versions(ctx context.Context) (versions, error) {
	rows, err := queries.Select[versions](ctx, s.reader, "SELECT * FROM version_rows ORDER BY saved_at DESC LIMIT 1")
	switch {
	case hasCode(err, codeUnknownTable), err == nil && len(rows) == 0:
		return versions{}, nil
	case err != nil:
		return versions{}, fmt.Errorf("read the store's version: %w", err)
	}
	return rows[0], nil
}

func saveVersions(ctx context.Context, conn driver.Conn, v versions) error {
	return conn.Exec(ctx, "INSERT INTO version_rows (tables, parsers, views, cluster) VALUES (?, ?, ?, ?)",
		v.Tables, v.Parsers, v.Views, v.Cluster)
}

// upgrade creates the tables and views that one server lacks.
func (s *Store) upgrade(ctx context.Context, at layout, conn driver.Conn, have, want versions) error {
	var statements []string
	for _, written := range slices.Concat(schema.Migrations()[have.Tables:]...) {
		switch {
		case s.engine == nil:
			statements = append(statements, at.adapt(written)...)
		// A scratch store keeps no findings, and each table adds to the wait for its report.
		case !s.opts.Scratch || !strings.Contains(written, incidentTable.name) && !strings.Contains(written, alertTable.name):
			statements = append(statements, written)
		}
	}
	if have.Tables == 0 || have.Views != want.Views {
		statements = append(statements, viewDefinitions(queries.BaseViews())...)
		if s.hasOtherClients() {
			statements = append(statements, viewDefinitions(queries.PublicViews())...)
		}
	}
	if !s.opts.Scratch {
		statements = append(statements, createVersions)
	}
	if err := define(ctx, conn, statements); err != nil {
		return fmt.Errorf("create tables and views: %w", err)
	}
	return nil
}
