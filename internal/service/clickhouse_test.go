package service_test

import (
	"bytes"
	"crypto/tls"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/prometheus/procfs"

	"backwake/internal/engine"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
)

const dsnVariable = "BACKWAKE_CLICKHOUSE="

// clickHouse is a store that the program writes and the test reads.
type clickHouse struct {
	*store.Store
	t      *testing.T
	dir    string
	engine *engine.Engine
	// flag gives it to the program.
	flag string
}

// embedded gives a new embedded store.
func embedded(t *testing.T) *clickHouse {
	t.Helper()
	dir := t.TempDir()
	opened, err := store.Open(t.Context(), store.Options{Dir: dir})
	must(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	running, err := engine.Open(t.Context(), engine.Options{Dir: dir})
	must(t, err)
	t.Cleanup(func() { _ = running.Close() })
	return &clickHouse{opened, t, dir, running, "--data=" + dir}
}

// onCluster names a store on a server of a cluster.
func onCluster(dsn string) *clickHouse { return &clickHouse{flag: dsnVariable + dsn} }

// open lets the test read a store on a cluster.
func (c *clickHouse) open(t *testing.T) *clickHouse {
	t.Helper()
	opened, err := store.Open(t.Context(), store.Options{DSN: strings.TrimPrefix(c.flag, dsnVariable)})
	must(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	c.Store, c.t = opened, t
	return c
}

func (c *clickHouse) exec(statement string) {
	c.t.Helper()
	address, err := c.engine.Addr(c.t.Context())
	must(c.t, err)
	owner := c.engine.Owner()
	conn, err := clickhouse.Open(&clickhouse.Options{Addr: []string{address}, Auth: clickhouse.Auth{Database: engine.Database, Username: owner.User, Password: owner.Password}})
	must(c.t, err)
	defer conn.Close()
	must(c.t, conn.Exec(c.t.Context(), statement))
}

// column runs a query whose one column is a text named value.
func (c *clickHouse) column(query string) []string {
	c.t.Helper()
	rows, err := queries.Select[struct {
		Value string `ch:"value"`
	}](c.t.Context(), c.Reader(), query)
	must(c.t, err)
	var values []string
	for _, row := range rows {
		values = append(values, row.Value)
	}
	return values
}

func (c *clickHouse) number(query string) int {
	c.t.Helper()
	rows, err := queries.Select[struct {
		Value int `ch:"value"`
	}](c.t.Context(), c.Reader(), "SELECT toInt64(assumeNotNull(("+query+"))) AS value")
	must(c.t, err)
	return rows[0].Value
}

// messages lists the stored records' messages, in order of the alphabet.
func (c *clickHouse) messages() []string {
	c.t.Helper()
	return c.column("SELECT message AS value FROM record_rows FINAL ORDER BY value")
}

func (c *clickHouse) rows(query string) []string {
	c.t.Helper()
	return storetest.Rows(c.t, c.Store, query)
}

// kill sends the engine SIGKILL. The next connection starts it again.
func (c *clickHouse) kill() {
	c.t.Helper()
	all, err := procfs.AllProcs()
	must(c.t, err)
	for _, process := range all {
		stat, _ := process.Stat()
		if dir, _ := process.Cwd(); strings.HasPrefix(dir, c.dir) && stat.PPID == os.Getpid() {
			must(c.t, syscall.Kill(process.PID, syscall.SIGKILL))
			return
		}
	}
	c.t.Fatal("the engine is not running")
}

// server is a store that the program reaches through a proxy, as it would a server.
type server struct {
	*clickHouse
	// While down is set, connections are cut.
	down atomic.Bool
	// answers says what becomes of the acknowledgements of inserted records.
	answers atomic.Int32
	// unanswered counts the inserts that were stored, and not acknowledged.
	unanswered atomic.Int32
}

const (
	passAnswers = iota
	// cutAnswer closes the connection in place of the next one.
	cutAnswer
	// swallowAnswers leaves the client waiting.
	swallowAnswers
)

// newServer starts a server, with TLS if that is given. Its table arrivals lists
// each record as often as it was inserted.
func newServer(t *testing.T, secure *tls.Config) *server {
	t.Helper()
	s := &server{clickHouse: embedded(t)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	owner := s.engine.Owner()
	dsn := url.URL{Scheme: "clickhouse", User: url.UserPassword(owner.User, owner.Password), Host: listener.Addr().String()}
	if secure != nil {
		listener, dsn.RawQuery = tls.NewListener(listener, secure), "secure=true"
	}
	s.flag = dsnVariable + dsn.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go s.relay(client)
		}
	}()

	s.exec("CREATE MATERIALIZED VIEW arrivals ENGINE = MergeTree ORDER BY () AS SELECT input, line, item FROM record_rows")
	return s
}

// repeats counts the insertions of records that had been inserted before.
func (s *server) repeats() int {
	return s.number("SELECT count() - uniqExact(input, line, item) FROM arrivals")
}

func (s *server) relay(client net.Conn) {
	defer client.Close()
	if s.down.Load() {
		return
	}
	upstream, err := s.engine.Dial(s.t.Context())
	if err != nil {
		return
	}
	defer upstream.Close()
	var inserting atomic.Bool
	go func() {
		defer upstream.Close()
		s.pump(client, upstream, func(sent []byte) (pass, more bool) {
			if bytes.Contains(sent, []byte("INSERT INTO record_rows")) {
				inserting.Store(true)
			}
			return true, true
		})
	}()
	s.pump(upstream, client, func(answer []byte) (pass, more bool) {
		// The last packet of an answer is this one byte.
		const endOfStream = 5
		if answer[len(answer)-1] != endOfStream || !inserting.Swap(false) {
			return true, true
		}
		swallow := s.answers.Load() == swallowAnswers
		if !swallow && !s.answers.CompareAndSwap(cutAnswer, passAnswers) {
			return true, true
		}
		s.unanswered.Add(1)
		return false, swallow
	})
}

func (s *server) pump(from, to net.Conn, judge func([]byte) (pass, more bool)) {
	for buffer, more := make([]byte, 1<<16), true; more; {
		size, err := from.Read(buffer)
		if err != nil || s.down.Load() {
			return
		}
		var pass bool
		if pass, more = judge(buffer[:size]); pass {
			if _, err := to.Write(buffer[:size]); err != nil {
				return
			}
		}
	}
}
