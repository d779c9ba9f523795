package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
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
	// These take half of the time to plan a large view, and gain nothing there.
	"optimize_and_compare_chain":               0,
	"optimize_extract_common_expressions":      0,
	"optimize_aggregators_of_group_by_keys":    0,
	"optimize_group_by_function_keys":          0,
	"optimize_injective_functions_in_group_by": 0,
	"optimize_redundant_functions_in_order_by": 0,
	// The views join small sets, for which a parallel join costs more than it saves.
	"join_algorithm": "hash",
}

// serverSettings are what a server needs besides, if it is one of several.
var serverSettings = clickhouse.Settings{
	// A write is acknowledged by its shard, and by most of the shard's replicas.
	"distributed_foreground_insert": 1,
	"insert_quorum":                 "auto",
	// Reads go to the replica that took the writes.
	"load_balancing":           "in_order",
	"prefer_localhost_replica": 0,
	// A shard holds only some of the inputs that a view's subquery lists.
	"distributed_product_mode": "global",
	// A filter that is pushed into a view spells the epoch as '0', which a shard cannot read.
	"allow_push_predicate_ast_for_distributed_subqueries": 0,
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
	if s.engine != nil {
		return createDatabase(ctx, *s.login)
	}
	// A server's login may be allowed to use its database, yet not to create one.
	if err = s.conn.Ping(ctx); hasCode(err, codeUnknownDatabase) {
		err = createDatabase(ctx, *s.login)
	}
	if err != nil {
		return fmt.Errorf("cannot use ClickHouse at %s (%w); check the address and login in --clickhouse, or leave it out to use the embedded store",
			strings.Join(s.login.Addr, ", "), err)
	}
	return nil
}

func (s *Store) startEngine(ctx context.Context) (_ *clickhouse.Options, err error) {
	s.engine, err = engine.Open(ctx, engine.Options{Dir: s.opts.Dir, Scratch: s.opts.Scratch, HoldMerges: !s.opts.Scratch, Notices: s.opts.Notices})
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
	// The driver wants to be told twice.
	if address, err := url.Parse(dsn); err == nil && address.Scheme == "https" && !address.Query().Has("secure") {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&secure=true", "&")
		dsn = address.String()
	}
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
	settings := maps.Clone(serverSettings)
	maps.Copy(settings, login.Settings)
	login.Settings = settings
	return login, nil
}

func createDatabase(ctx context.Context, login clickhouse.Options) error {
	name := login.Auth.Database
	login.Auth.Database = "system"
	conn, err := open(login, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", clickhouse.Named("name", name))
}

// OpenReadOnly opens connections that cannot change the store, for a user's own
// statement on the public views. The caller closes them before the store.
func (s *Store) OpenReadOnly(ctx context.Context, statement string) (driver.Conn, error) {
	if err := s.provideViews(ctx, statement); err != nil {
		return nil, err
	}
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
