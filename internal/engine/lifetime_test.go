package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestCommandsShareOneEngine(t *testing.T) {
	dir := t.TempDir()
	var commands []*command
	for n := range 8 {
		insert := fmt.Sprintf("INSERT INTO backwake.t VALUES (%d)", n)
		commands = append(commands, startCommand(t, roleDurable, dir, append(slices.Clone(createTable), insert)...))
	}
	addr, h := commands[0].ready(t)
	for _, c := range commands[1:] {
		if other, _ := c.ready(t); other != addr {
			t.Errorf("one command has the engine at %s, another at %s", addr, other)
		}
	}
	for _, c := range commands {
		if !isRunning(h) {
			t.Fatal("the engine stopped under a command")
		}
		c.finish(t)
	}
	if isRunning(h) {
		t.Error("the engine outlived the last command")
	}
	e := open(t, Options{Dir: dir})
	connect(t, e, e.Owner()).expect("SELECT sum(n) FROM backwake.t", "28")
}

// An exiting engine does not drop its locks all at once, so newcomers must not
// take it for a live one.
func TestCommandsComeAndGo(t *testing.T) {
	dir := t.TempDir()
	for lane := range 3 {
		t.Run(fmt.Sprint("lane ", lane), func(t *testing.T) {
			t.Parallel()
			for round := range 4 {
				e := open(t, Options{Dir: dir})
				connect(t, e, e.Owner()).expect("SELECT 1", "1")
				check(t, e.Close())
				time.Sleep(time.Duration(lane+round) * 20 * time.Millisecond)
			}
		})
	}
}

func TestEngineEndsWithKilledCommand(t *testing.T) {
	t.Run("in a query", func(t *testing.T) {
		dir := t.TempDir()
		c := startCommand(t, roleDurable, dir, "SELECT sum(sleepEachRow(0.1)) FROM system.numbers SETTINGS max_block_size = 1")
		_, h := c.ready(t)
		e := open(t, Options{Dir: dir})
		db := connect(t, e, e.Owner())
		eventually(t, "the query runs", func() bool { return db.value("SELECT count() FROM system.processes") == "2" })
		check(t, e.Close())
		check(t, c.Process.Kill())
		eventually(t, "the engine has gone", func() bool { return !isRunning(h) })
	})
	t.Run("while it boots", func(t *testing.T) {
		dir := t.TempDir()
		h := home(filepath.Join(dir, homeName))
		c := startCommand(t, roleDurable, dir)
		eventually(t, "the engine is started", func() bool { return exists(h.path(logFile)) })
		check(t, c.Process.Kill())
		eventually(t, "the engine has gone", func() bool { return !isRunning(h) })
	})
}

func TestCtrlCOnTheStarterSparesOtherCommands(t *testing.T) {
	dir := t.TempDir()
	starter := startCommand(t, roleDurable, dir)
	before, _ := starter.ready(t)
	e := open(t, Options{Dir: dir})
	check(t, syscall.Kill(-starter.Process.Pid, syscall.SIGINT))
	_ = starter.Wait()
	connect(t, e, e.Owner()).expect("SELECT sleep(0.1)", "0")
	if after := must(e.Addr(t.Context())); after != before {
		t.Errorf("the engine moved from %s to %s", before, after)
	}
}

func TestDialRestartsADeadEngine(t *testing.T) {
	// SIGSEGV would leave the port open but unanswered if ClickHouse handled it.
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSEGV} {
		t.Run(signal.String(), func(t *testing.T) {
			e := open(t, Options{Dir: t.TempDir()})
			db := connect(t, e, e.Owner())
			db.run(createTable...)
			db.run("INSERT INTO backwake.t VALUES (7)")
			check(t, db.Close())
			check(t, e.child.Signal(signal))
			check(t, e.awaitExit(t.Context()))
			connect(t, e, e.Owner()).expect("SELECT n FROM backwake.t", "7")
		})
	}
}

func TestPoolSurvivesARestart(t *testing.T) {
	e := open(t, Options{Dir: t.TempDir()})
	db := connect(t, e, e.Owner())
	db.expect("SELECT 1", "1")
	killed := e.child
	check(t, killed.Kill())
	eventually(t, "the engine has gone", func() bool { return killed.Signal(syscall.Signal(0)) != nil })
	db.expect("SELECT 2", "2")
}

func TestStalePortIsNotBelieved(t *testing.T) {
	stranger := must(net.Listen("tcp", "127.0.0.1:0"))
	defer stranger.Close()
	opts := Options{Dir: t.TempDir()}
	stale := fmt.Appendf(nil, "%d\t0\n", stranger.Addr().(*net.TCPAddr).Port)
	check(t, os.WriteFile(must(makeHome(opts)).path(portFile), stale, privateFile))
	if addr := must(open(t, opts).Addr(t.Context())); addr == stranger.Addr().String() {
		t.Error("the port of a dead engine was used")
	}
}

func TestCloseEndsConnectionsAndTheEngine(t *testing.T) {
	e := open(t, Options{Dir: t.TempDir()})
	idle := must(e.Dial(t.Context()))
	check(t, e.Close())
	if _, err := idle.Write([]byte{0}); !errors.Is(err, net.ErrClosed) {
		t.Errorf("write after Close: %v", err)
	}
	if _, err := e.Dial(t.Context()); !errors.Is(err, errClosed) {
		t.Errorf("Dial after Close: %v", err)
	}
	if isRunning(e.dir) {
		t.Error("the engine still runs")
	}
	if exists(e.dir.path(dataDir + "/status")) {
		t.Error("ClickHouse left its status file, so it did not stop cleanly")
	}
}

func TestCancelledOpenLeavesNothing(t *testing.T) {
	must(Library(t.Context(), nil))
	dir := filepath.Join(t.TempDir(), "scratch")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, Options{Dir: dir, Scratch: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("Open: %v", err)
	}
	if exists(dir) {
		t.Error("the store is still there")
	}
}

func TestScratchStoreIsRemoved(t *testing.T) {
	t.Run("by Close", func(t *testing.T) {
		e := open(t, Options{Scratch: true})
		connect(t, e, e.Owner()).run(createTable...)
		check(t, e.Close())
		if exists(e.dir.store()) {
			t.Error("the store is still there")
		}
	})
	t.Run("when the command is killed", func(t *testing.T) {
		endless := "INSERT INTO backwake.t SELECT number FROM system.numbers"
		c := startCommand(t, roleScratch, "", append(slices.Clone(createTable), endless)...)
		_, h := c.ready(t)
		eventually(t, "a part is written", func() bool { return len(partDirs(h)) > 0 })
		check(t, c.Process.Kill())
		eventually(t, "the store has gone", func() bool { return !exists(h.store()) })
	})
	t.Run("but not the files beside it", func(t *testing.T) {
		dir := t.TempDir()
		notes := filepath.Join(dir, "notes.txt")
		check(t, os.WriteFile(notes, nil, privateFile))
		check(t, open(t, Options{Dir: dir, Scratch: true}).Close())
		if left := must(filepath.Glob(filepath.Join(dir, "*"))); !slices.Equal(left, []string{notes}) {
			t.Errorf("left %v, want only %s", left, notes)
		}
	})
}

func TestFailedStartSaysWhy(t *testing.T) {
	expect := func(t *testing.T, opts Options, want string) {
		t.Helper()
		_, err := Open(t.Context(), opts)
		if err == nil || !strings.Contains(err.Error(), want) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("got %q, want one plain line with %q", err, want)
		}
	}
	t.Run("data locked by another ClickHouse", func(t *testing.T) {
		opts := Options{Dir: t.TempDir()}
		data := must(makeHome(opts)).path(dataDir)
		check(t, os.Mkdir(data, privateDir))
		defer unlock(must(tryLock(filepath.Join(data, "status"), exclusive)))
		expect(t, opts, "Cannot lock file")
	})
	t.Run("bad configuration", func(t *testing.T) {
		expect(t, Options{Scratch: true, ExtraConfig: "<unclosed"}, "extra.xml")
	})
	t.Run("boot script fails", func(t *testing.T) {
		taken := must(net.Listen("tcp", "127.0.0.1:0"))
		defer taken.Close()
		config := fmt.Sprintf("<tcp_port>%d</tcp_port>", taken.Addr().(*net.TCPAddr).Port)
		expect(t, Options{Scratch: true, ExtraConfig: config}, "Address already in use")
	})
	t.Run("not a library", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), LibraryName)
		check(t, os.WriteFile(path, []byte("text"), privateFile))
		t.Setenv(libraryEnv, path)
		expect(t, Options{Scratch: true}, path+": ")
	})
	t.Run("no pseudo-terminals", func(t *testing.T) {
		out := inMountNamespace(t, `mount --bind /dev/null /dev/ptmx && "$0" "$1"`, t.TempDir())
		if !strings.Contains(out, "needs a pseudo-terminal from /dev/ptmx") {
			t.Errorf("got %q", out)
		}
	})
	t.Run("the store is a file", func(t *testing.T) {
		expect(t, Options{Dir: must(os.Executable())}, "choose another directory with --data")
	})
}
