package engine

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
)

// ports are where an engine listens. The kernel chooses them, so they never clash.
type ports struct{ native, http int }

// readPorts reads the file that the boot script writes once the engine listens.
func readPorts(h home) (p ports, ok bool) {
	data, err := os.ReadFile(h.path(portFile))
	if err != nil || !strings.HasSuffix(string(data), "\n") { // it is not written atomically
		return p, false
	}
	_, err = fmt.Sscan(string(data), &p.native, &p.http)
	return p, err == nil
}

// start re-executes this program as the engine and hands it engineLock.
func (e *Engine) start(held *os.File) error {
	defer held.Close() // not unlock: the child's copy is the same lock
	for _, name := range []string{portFile, reserveFile} {
		if err := os.RemoveAll(e.dir.path(name)); err != nil {
			return err
		}
	}
	if err := e.writeConfig(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(e.dir.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFile)
	if err != nil {
		return err
	}
	defer log.Close()

	role := roleDurable
	if e.opts.Scratch {
		role = roleScratch
	}
	cmd := &exec.Cmd{
		Path:       self,
		Args:       []string{childName, role, string(e.dir), e.library},
		Dir:        string(e.dir),
		Env:        childEnv(),
		Stdout:     log,
		Stderr:     log,
		ExtraFiles: []*os.File{held},
		// In its own session, Ctrl-C on this command cannot break another's queries.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	e.child = cmd.Process
	go func() { _ = cmd.Wait() }()
	return nil
}

// childEnv leaves out the user's environment, where CLICKHOUSE_USER and the like
// would change how the engine logs itself in.
func childEnv() []string {
	return []string{
		"TZ=UTC", // the engine ignores <timezone> in its configuration
		"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"),
	}
}

// complaint matches the first line of the log that says what went wrong:
// ClickHouse's, the child's own, or the Go runtime's on a crash.
var complaint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(Code: \d+|^` + childName + `: |^SIG[A-Z]+: |^panic: ).*$`)
})

// startFailure explains an engine that ended before it listened. For many such
// failures the library returns no error text; it only prints one.
func (e *Engine) startFailure() error {
	log, _ := os.ReadFile(e.dir.path(logFile))
	reason := strings.TrimPrefix(complaint().FindString(ansi.Strip(string(log))), childName+": ")
	return fmt.Errorf("the engine %s did not start (%s); put that right, or use a server with --clickhouse",
		e.library, cmp.Or(strings.TrimSpace(reason), "it left no message"))
}
