package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/internal/engine"
)

const (
	dialTimeout = 10 * time.Second
	// readTimeout allows for a long mutation or a user's heavy query.
	readTimeout = time.Hour
	connections = 16

	codeUnknownDatabase = 81
)

// sessionSettings are what the views and writes rely on, whatever a server's
// own defaults are.
var sessionSettings = clickhouse.Settings{
	"session_timezone": "UTC",
	"join_use_nulls":   0,
	"async_insert":     0,
	// One batch may span years of monthly partitions.
	"max_partitions_per_insert_block": 0,
	// A row's time is part of its key, so its copies share a partition.
	"do_not_merge_across_partitions_select_final": 1,
	// Filters carry long lists of names and times.
	"max_query_size": 64 << 20,
}

func (s *Store) connect(ctx context.Context) (err error) {
	if s.opts.DSN != "" {
		s.login, err = serverLogin(s.opts.DSN)
	} else {
		s.login, err = s.startEngine(ctx)
	}
	if err != nil {
		return err
	}
	if s.conn, err = open(*s.login, nil); err != nil {
		return err
	}
	if err = s.conn.Ping(ctx); hasCode(err, codeUnknownDatabase) {
		err = s.createDatabase(ctx)
	}
	if err != nil && s.engine == nil {
		return fmt.Errorf("cannot use ClickHouse at %s (%w); check the address and login in --clickhouse, or leave it out to use the embedded store",
			strings.Join(s.login.Addr, ", "), err)
	}
	return err
}

func (s *Store) startEngine(ctx context.Context) (_ *clickhouse.Options, err error) {
	s.engine, err = engine.Open(ctx, engine.Options{Dir: s.opts.Dir, Scratch: s.opts.Scratch, Notices: s.opts.Notices})
	if err != nil {
		return nil, err
	}
	owner := s.engine.Owner()
	return &clickhouse.Options{
		Addr:        []string{"embedded"},
		Auth:        clickhouse.Auth{Database: engine.Database, Username: owner.User, Password: owner.Password},
		DialContext: func(ctx context.Context, _ string) (net.Conn, error) { return s.engine.Dial(ctx) },
		// This is also the wait for an engine that has to be started again.
		DialTimeout: time.Minute,
	}, nil
}

func serverLogin(dsn string) (*clickhouse.Options, error) {
	login, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		// The parser's error quotes the DSN, password and all.
		return nil, errors.New("--clickhouse is not a DSN; write it as clickhouse://user:password@host:9000/database")
	}
	if login.Auth.Database == "" {
		login.Auth.Database = engine.Database
	}
	if login.DialTimeout == 0 {
		login.DialTimeout = dialTimeout
	}
	return login, nil
}

func (s *Store) createDatabase(ctx context.Context) error {
	login := *s.login
	login.Auth.Database = "system"
	conn, err := open(login, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", clickhouse.Named("name", s.login.Auth.Database))
}

// ReadOnly opens connections that cannot change the store, for a user's own SQL.
// The caller closes them before the store.
func (s *Store) ReadOnly() (driver.Conn, error) {
	login := *s.login
	if s.engine != nil {
		reader := s.engine.Reader()
		login.Auth.Username, login.Auth.Password = reader.User, reader.Password
		return open(login, nil)
	}
	return open(login, clickhouse.Settings{"readonly": 1})
}

func open(login clickhouse.Options, extra clickhouse.Settings) (driver.Conn, error) {
	settings := maps.Clone(sessionSettings)
	maps.Copy(settings, login.Settings)
	maps.Copy(settings, extra)
	login.Settings = settings
	login.MaxOpenConns, login.MaxIdleConns = connections, connections
	if login.ReadTimeout == 0 {
		login.ReadTimeout = readTimeout
	}
	return clickhouse.Open(&login)
}

func hasCode(err error, code int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && exception.Code == code
}
