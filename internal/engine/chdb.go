package engine

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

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
		queryCmdline      func(argc int32, argv **byte) (result uintptr)
		resultError       func(result uintptr) string
	)
	if err := errors.Join(
		bind(&setSignalHandlers, handle, "chdb_set_signal_handlers_enabled"),
		bind(&queryCmdline, handle, "chdb_query_cmdline"),
		bind(&resultError, handle, "chdb_result_error"),
	); err != nil {
		return err
	}
	argv, err := syscall.SlicePtrFromStrings(args)
	if err != nil {
		return err
	}
	setSignalHandlers(0) // or it takes SIGSEGV from Go, and a crash leaves the port open but dead
	result := queryCmdline(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	if text := resultError(result); text != "" {
		return errors.New(text)
	}
	return nil
}

func bind(function any, handle uintptr, name string) error {
	symbol, err := purego.Dlsym(handle, name)
	if err == nil {
		purego.RegisterFunc(function, symbol)
	}
	return err
}
