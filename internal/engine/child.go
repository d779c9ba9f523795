package engine

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// The child's command line is: childName role home library.
const (
	childName = "backwake-engine"

	roleDurable = "store"
	roleScratch = "scratch"
	roleSweep   = "sweep" // removes the scratch store of a command that was killed
)

// RunIfChild must come first in main and in TestMain. If this process was
// started as the engine, it runs the engine and never returns.
func RunIfChild() {
	if len(os.Args) != 4 || os.Args[0] != childName {
		return
	}
	c := child{role: os.Args[1], dir: home(os.Args[2]), library: os.Args[3]}
	if err := c.run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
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

	// ClickHouse does not handle these, and would die without a clean stop.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	unused := make(chan *os.File)
	go c.awaitLastCommand(unused)
	go func() {
		select {
		case <-signals:
		case <-unused:
		}
		_ = os.Remove(c.dir.path(portFile))
		// The listener goes first: when the engine's own session ends, the
		// passwordless login that it occupied is free for anyone.
		_, _ = control.WriteString("SYSTEM STOP LISTEN TCP; SYSTEM STOP LISTEN HTTP;\n")
		_ = control.Close()
		_ = terminal.Close() // or it would wait at its prompt
	}()

	return runClickHouse(c.library, "clickhouse",
		"--config-file="+configFile, "--path="+c.dir.path(dataDir),
		"--interactive", "--disable_suggestion", "--history_file=/dev/null",
		"--queries-file", bootFile, "--queries-file", fmt.Sprintf("/dev/fd/%d", script.Fd()))
}

// awaitLastCommand reports when no command uses the store any more.
func (c child) awaitLastCommand(unused chan<- *os.File) {
	held, _ := flock(c.dir.path(useLock), int(exclusive)) // an error means that the store is gone
	if c.role == roleScratch {
		// Exec ends ClickHouse's threads, which could otherwise write new files
		// while the old ones are removed.
		if self, err := os.Executable(); err == nil {
			_ = syscall.Exec(self, []string{childName, roleSweep, string(c.dir), c.library}, nil)
		}
		_ = c.dir.remove()
		os.Exit(0)
	}
	unused <- held
}

// attachTerminal makes standard input a terminal and returns its other end.
// Unless it is interactive, this library aborts on any bad handshake, such as a
// wrong password (ClickHouse issue 115666).
func attachTerminal() (*os.File, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer slave.Close()
	return master, unix.Dup2(int(slave.Fd()), unix.Stdin)
}

// runClickHouse runs the library's clickhouse-local to its end.
func runClickHouse(library string, args ...string) error {
	runtime.LockOSThread()
	handle, err := purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	if err != nil {
		return err
	}
	var (
		setSignalHandlers func(enabled int32)
		queryCmdline      func(argc int32, argv **byte) uintptr
	)
	if err := errors.Join(
		bind(&setSignalHandlers, handle, "chdb_set_signal_handlers_enabled"),
		bind(&queryCmdline, handle, "chdb_query_cmdline"),
	); err != nil {
		return err
	}
	argv, err := syscall.SlicePtrFromStrings(args)
	if err != nil {
		return err
	}
	setSignalHandlers(0) // or it takes SIGSEGV from Go, and a crash leaves the port open but dead
	queryCmdline(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	return nil
}

func bind(function any, handle uintptr, name string) error {
	symbol, err := purego.Dlsym(handle, name)
	if err == nil {
		purego.RegisterFunc(function, symbol)
	}
	return err
}
