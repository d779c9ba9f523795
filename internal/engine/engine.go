// Package engine runs real ClickHouse (libchdb) as a child process on loopback,
// so that backwake needs no server.
//
// Any number of commands may open one store. The first starts the engine, the
// others join it, and it stops when the last has gone, however that one ends.
// They agree on this through three lock files; see lock.go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// Version is the version of ClickHouse in the pinned engine library.
	Version = "26.7.2.1"
	// Database is the database that the Reader login may read. The caller creates it.
	Database = "backwake"

	// patience bounds a start or a stop, including the wait for another command's.
	patience = 2 * time.Minute
)

// Options say where and how the engine runs.
type Options struct {
	// Dir holds the store, and is created if need be. With Scratch it may be
	// empty, for a private temporary directory.
	Dir string
	// Scratch makes a throwaway store: nothing is synced to disk, and it is
	// removed afterwards, even if the command is killed.
	Scratch bool
	// HoldMerges starts the engine with the merges of its tables stopped, each until
	// SYSTEM START MERGES names it.
	HoldMerges bool
	// Notices is told when the engine library has to be fetched. It may be nil.
	Notices io.Writer
	// ExtraConfig is XML, without the <clickhouse> root, that is merged over the
	// server configuration. Like HTTP, it applies to an engine that this command starts.
	ExtraConfig string
	// ExtraUsers is XML for more users, such as one that a cluster's servers share.
	ExtraUsers string
	// HTTP also opens ClickHouse's HTTP interface; see Engine.HTTPAddr.
	HTTP bool
}

// Engine is one command's hold on a store's engine. It is safe for concurrent use.
type Engine struct {
	opts    Options
	dir     home
	library string
	logins  logins
	use     *os.File // useLock, held shared until Close

	mu     sync.Mutex
	child  *os.Process // the last engine that this command started
	conns  map[*conn]struct{}
	closed bool
}

// Open joins the engine of the store in opts.Dir, starting it if none runs.
// The program must have called RunIfChild.
func Open(ctx context.Context, opts Options) (*Engine, error) {
	library, err := Library(ctx, opts.Notices)
	if err != nil {
		return nil, err
	}
	dir, err := makeHome(opts)
	if err != nil {
		return nil, err
	}
	e := &Engine{opts: opts, dir: dir, library: library, conns: map[*conn]struct{}{}}
	if err := e.join(ctx); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Owner is the login with all rights. It holds until Close, across restarts.
func (e *Engine) Owner() Login { return e.logins.Owner }

// Reader is the login that can only read Database. It guards against mistakes,
// not hostile SQL: ClickHouse's scalar file() function ignores grants.
func (e *Engine) Reader() Login { return e.logins.Reader }

// Addr is the address of the native protocol. It changes if the engine restarts.
func (e *Engine) Addr(ctx context.Context) (string, error) {
	ports, err := e.ports(ctx)
	return loopback(ports.native), err
}

// HTTPAddr is the address of the HTTP interface of an engine started with Options.HTTP.
func (e *Engine) HTTPAddr(ctx context.Context) (string, error) {
	ports, err := e.ports(ctx)
	if err == nil && ports.http == 0 {
		return "", errors.New("the engine was started without its HTTP interface")
	}
	return loopback(ports.http), err
}

// Dial connects to the engine's native protocol, starting a new engine if the
// last one has died.
func (e *Engine) Dial(ctx context.Context) (net.Conn, error) {
	// A killed engine closes its port a moment before it drops its lock, so a
	// refusal is retried until ports sees that it has gone.
	const dying = 5 * time.Second
	for start := time.Now(); ; time.Sleep(pollInterval) {
		addr, err := e.Addr(ctx)
		if err != nil {
			return nil, err
		}
		c, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			return e.track(c)
		}
		if ctx.Err() != nil || time.Since(start) > dying {
			return nil, fmt.Errorf("connect to the engine: %w", err)
		}
	}
}

// Close ends this command's connections and its hold on the engine. If no other
// command uses the store, it returns once the engine has stopped.
func (e *Engine) Close() error {
	e.mu.Lock()
	wasClosed, conns := e.closed, e.conns
	e.closed, e.conns = true, nil
	e.mu.Unlock()
	if wasClosed {
		return nil
	}
	// Any open connection, even an idle one, delays the engine's stop by 5 s.
	for c := range conns {
		_ = c.TCPConn.Close()
	}
	return e.leave()
}

// conn is a connection that Engine.Close ends if its user has not.
type conn struct {
	*net.TCPConn // not net.Conn: clickhouse-go finds dead connections through SyscallConn

	engine *Engine
}

func (e *Engine) track(c net.Conn) (net.Conn, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.Join(errClosed, c.Close())
	}
	tracked := &conn{TCPConn: c.(*net.TCPConn), engine: e}
	e.conns[tracked] = struct{}{}
	return tracked, nil
}

func (c *conn) Close() error {
	c.engine.mu.Lock()
	delete(c.engine.conns, c)
	c.engine.mu.Unlock()
	return c.TCPConn.Close()
}

var errClosed = errors.New("the engine has been closed")

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
