package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// commandEnv makes the test binary act as a backwake command; see runCommand.
const commandEnv = "BACKWAKE_TEST_COMMAND"

func TestMain(m *testing.M) {
	RunIfChild()
	if role := os.Getenv(commandEnv); role != "" {
		if err := runCommand(Options{Dir: os.Args[1], Scratch: role == roleScratch}, os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// runCommand opens a store, prints where its engine is, runs the statements and
// holds on until its standard input ends.
func runCommand(opts Options, statements []string) error {
	// Ctrl-C must end it even in a background job, which inherits SIGINT ignored.
	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt)
	go func() {
		<-interrupt
		os.Exit(1)
	}()
	ctx := context.Background()
	e, err := Open(ctx, opts)
	if err != nil {
		return err
	}
	addr, err := e.Addr(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%s %q\n", addr, e.dir)
	db, err := clickhouse.Open(clientOptions(e, e.Owner()))
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if err := db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, e.Close())
}

// command is another process that uses a store.
type command struct {
	*exec.Cmd

	stdin  io.Closer
	stdout io.Reader
}

func startCommand(t *testing.T, role, dir string, statements ...string) *command {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), append([]string{dir}, statements...)...)
	cmd.Env = append(os.Environ(), commandEnv+"="+role)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // as a shell would
	c := &command{Cmd: cmd, stdin: must(cmd.StdinPipe()), stdout: must(cmd.StdoutPipe())}
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return c
}

// ready waits until the command has an engine, and says where that is.
func (c *command) ready(t *testing.T) (addr string, dir home) {
	t.Helper()
	_, err := fmt.Fscanf(bufio.NewReader(c.stdout), "%s %q\n", &addr, &dir)
	check(t, err)
	return addr, dir
}

func (c *command) finish(t *testing.T) {
	t.Helper()
	check(t, errors.Join(c.stdin.Close(), c.Wait()))
}

// inMountNamespace runs a shell script whose mounts nothing else sees, with a
// command as $0, and returns its output.
func inMountNamespace(t *testing.T, script string, args ...string) string {
	t.Helper()
	if err := exec.CommandContext(t.Context(), "unshare", "--mount", "true").Run(); err != nil {
		t.Skip("needs a mount namespace: ", err)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", append([]string{"--mount", "sh", "-c", script, must(os.Executable())}, args...)...)
	cmd.Env = append(os.Environ(), commandEnv+"="+roleDurable)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func open(t *testing.T, opts Options) *Engine {
	t.Helper()
	e, err := Open(t.Context(), opts)
	check(t, err)
	t.Cleanup(func() { check(t, e.Close()) })
	return e
}

func clientOptions(e *Engine, login Login) *clickhouse.Options {
	return &clickhouse.Options{
		Addr:        []string{"engine"},
		Auth:        clickhouse.Auth{Username: login.User, Password: login.Password},
		DialContext: func(ctx context.Context, _ string) (net.Conn, error) { return e.Dial(ctx) },
	}
}

// client is a connection pool whose failures end the test.
type client struct {
	clickhouse.Conn

	t *testing.T
}

func connect(t *testing.T, e *Engine, login Login) client {
	t.Helper()
	db := must(clickhouse.Open(clientOptions(e, login)))
	t.Cleanup(func() { _ = db.Close() })
	return client{db, t}
}

func (c client) run(statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		if err := c.Exec(c.t.Context(), statement); err != nil {
			c.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// value returns the one value that query selects, as text.
func (c client) value(query string) (text string) {
	c.t.Helper()
	if err := c.QueryRow(c.t.Context(), "SELECT toString(("+query+"))").Scan(&text); err != nil {
		c.t.Fatalf("%s: %v", query, err)
	}
	return text
}

func (c client) expect(query, want string) {
	c.t.Helper()
	if got := c.value(query); got != want {
		c.t.Errorf("%s = %s, want %s", query, got, want)
	}
}

// createTable makes backwake.t, with one column, n.
var createTable = []string{
	"CREATE DATABASE IF NOT EXISTS backwake",
	"CREATE TABLE IF NOT EXISTS backwake.t (n UInt64) ENGINE = MergeTree ORDER BY n",
}

// errorCode is the ClickHouse code of err, or 0.
func errorCode(err error) int32 {
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return exception.Code
	}
	return 0
}

func isRunning(h home) bool { return !isFree(h.path(engineLock), exclusive) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
