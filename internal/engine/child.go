package engine

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// The child's command line is: childName role home library.
const (
	childName = "backwake-engine"

	roleDurable = "store"
	roleScratch = "scratch"
	roleSweep   = "sweep" // removes the scratch store of a command that was killed
)

// engineLockFD is the descriptor on which the child is handed engineLock.
const engineLockFD = 3

// stopLimit ends an engine that hangs while stopping. The store survives that,
// as it does kill -9.
const stopLimit = 30 * time.Second

// RunIfChild must come first in main and in TestMain. If this process was
// started as the engine, it runs the engine and never returns.
func RunIfChild() {
	if len(os.Args) != 4 || os.Args[0] != childName {
		return
	}
	c := child{role: os.Args[1], dir: home(os.Args[2]), library: os.Args[3]}
	if err := c.run(); err != nil {
		fmt.Fprintf(os.Stderr, "\n%s: %v\n", childName, err)
		os.Exit(1)
	}
	// The store is closed, so its command need not wait for this memory to be freed.
	_ = unix.Flock(engineLockFD, unix.LOCK_UN)
	os.Exit(0)
}

type child struct {
	role    string
	dir     home
	library string
}

func (c child) run() error {
	if c.role == roleSweep {
		return c.dir.remove()
	}
	unix.Umask(0o077)
	terminal, err := attachTerminal()
	if err != nil {
		return fmt.Errorf("it needs a pseudo-terminal from /dev/ptmx: %w", err)
	}
	// ClickHouse runs the boot script and then blocks reading this pipe as a
	// second script, serving clients all the while.
	script, control, err := os.Pipe()
	if err != nil {
		return err
	}
	defer script.Close()
	scriptFD := int(script.Fd())

	ctx, stop := c.stopContext()
	defer stop()
	go func() {
		// A boot script that fails leaves ClickHouse running, but of no use.
		awaitReader(scriptFD, control)
		if _, listening := readPorts(c.dir); !listening {
			stop()
		}
	}()
	go func() {
		<-ctx.Done()
		time.AfterFunc(stopLimit, func() { os.Exit(1) })
		_ = os.Remove(c.dir.path(portFile))
		// The listeners go first: when the engine's own session ends, the
		// passwordless login that it occupied is free for anyone.
		_, _ = control.WriteString("SYSTEM STOP LISTEN TCP; SYSTEM STOP LISTEN HTTP;\n")
		_ = control.Close()
		_ = terminal.Close() // or it would wait at its prompt
	}()

	return runClickHouse(c.library, "clickhouse",
		"--config-file="+configFile, "--path="+c.dir.path(dataDir),
		"--interactive", "--disable_suggestion", "--history_file=/dev/null",
		"--queries-file", bootFile, "--queries-file", fmt.Sprintf("/dev/fd/%d", scriptFD))
}

// stopContext returns a context that ends when the engine should stop cleanly.
func (c child) stopContext() (context.Context, context.CancelFunc) {
	// ClickHouse does not handle these, and would die on the spot.
	signals := []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP}
	if c.role == roleScratch {
		signal.Ignore(signals...) // it has to outlast its command to clear up
		go func() {
			c.awaitLastCommand()
			c.sweep()
		}()
		return context.WithCancel(context.Background())
	}
	signalled, _ := signal.NotifyContext(context.Background(), signals...)
	ctx, stop := context.WithCancel(signalled)
	go func() {
		c.awaitLastCommand()
		stop()
	}()
	return ctx, stop
}

// awaitReader returns once something has begun to read the pipe.
func awaitReader(readEnd int, writeEnd *os.File) {
	_, _ = writeEnd.WriteString("\n")
	for ; ; time.Sleep(10 * pollInterval) {
		if unread, err := unix.Poll([]unix.PollFd{{Fd: int32(readEnd), Events: unix.POLLIN}}, 0); err == nil && unread == 0 {
			return
		}
	}
}

// awaitLastCommand returns when no command uses the store, or the store has been
// deleted. It keeps useLock until the process ends, so that newcomers wait.
func (c child) awaitLastCommand() {
	if held, err := flock(c.dir.path(useLock), int(exclusive)); err == nil {
		_, _ = unix.Dup(int(held.Fd())) // a copy that the garbage collector does not close
	}
}

// sweep removes the store and exits. It first re-executes this program, which ends
// ClickHouse's threads: they could write new files while the old are removed.
func (c child) sweep() {
	if self, err := os.Executable(); err == nil {
		_ = unix.Exec(self, []string{childName, roleSweep, string(c.dir), c.library}, nil)
	}
	_ = c.dir.remove()
	os.Exit(0)
}
