// Package store keeps backwake's tables in ClickHouse, embedded or remote: the
// connection, the migrations and every write.
package store

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/internal/engine"
	"backwake/queries"
)

// Options say which store to open.
type Options struct {
	// Dir is an embedded store's folder. It is not used if DSN is set.
	Dir string
	// DSN names a ClickHouse server.
	DSN string
	// Cluster names the ClickHouse cluster to spread a new store over. A store
	// remembers it.
	Cluster string
	// Scratch makes an embedded store that is thrown away when it is closed.
	Scratch bool
	// Private says that no other client reads the server, so that its public views
	// can wait for OpenReadOnly, as an embedded store's do.
	Private bool
	// Patience is how long a write is retried; zero means a default, and a
	// negative value until the context ends.
	Patience time.Duration
	// Notices is told of slow work, such as fetching the engine. It may be nil.
	Notices io.Writer
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	opts   Options
	engine *engine.Engine // nil for a server
	login  *clickhouse.Options
	conn   driver.Conn
	reader *queries.Reader
	// resumed holds, by table, the time at which its merges were last resumed.
	resumed *sync.Map
	// factWrites counts the batches of facts since the last commit.
	factWrites *atomic.Int64
}

// Open connects to a store, and creates or upgrades its tables and views.
func Open(ctx context.Context, opts Options) (*Store, error) {
	if opts.Notices == nil {
		opts.Notices = io.Discard
	}
	s := &Store{opts: opts, resumed: &sync.Map{}, factWrites: &atomic.Int64{}}
	if err := s.connect(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if s.reader = queries.NewReader(s.conn); s.engine != nil {
		s.reader = s.reader.OnCores(runtime.GOMAXPROCS(0))
	}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Reader gives the typed reads.
func (s *Store) Reader() *queries.Reader { return s.reader }

// Close ends the connections, and the embedded engine if nothing else uses it.
func (s *Store) Close() error {
	var err error
	if s.conn != nil {
		err = s.conn.Close()
	}
	if s.engine != nil {
		err = errors.Join(err, s.engine.Close())
	}
	return err
}
