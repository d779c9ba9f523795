// The tests run the built program against real ClickHouse, and against kfake or,
// under `make test-kafka`, Apache Kafka.
package service_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/engine"
	"backwake/internal/storetest"
)

// patience bounds every wait. Only a test that fails uses it up.
const patience = 3 * time.Minute

// work holds what the tests share.
var work string

func TestMain(m *testing.M) {
	engine.RunIfChild()
	var err error
	if work, err = os.MkdirTemp("", "backwake-service-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(work)
	defer shared.stop()
	storetest.Main(m)
}

var build = sync.OnceValues(func() ([]byte, error) {
	// Reading the folder makes `go test` run again when the command changes.
	if _, err := os.ReadDir("../../cmd/backwake"); err != nil {
		return nil, err
	}
	return exec.Command("go", "build", "-ldflags=-s -w", "-o", work, "backwake/cmd/backwake").CombinedOutput()
})

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.4000s", what, diff)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// output is what a process has printed so far.
type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(text []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(text)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// process is a run of the program.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
	ended          chan struct{}
}

// start runs the program. Arguments that start with BACKWAKE_ or SSL_ go into its
// environment.
func start(t *testing.T, args ...string) *process {
	t.Helper()
	if said, err := build(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	p := &process{Cmd: exec.Command(filepath.Join(work, "backwake")), t: t, ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = os.Environ(), &p.stdout, &p.stderr
	for _, arg := range args {
		if strings.HasPrefix(arg, "BACKWAKE_") || strings.HasPrefix(arg, "SSL_") {
			p.Env = append(p.Env, arg)
		} else {
			p.Args = append(p.Args, arg)
		}
	}
	must(t, p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // ProcessState has the outcome.
	}()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Logf("%s: %s\n%.6000s", p.Args[1], p.ProcessState, &p.stderr)
		}
	})
	return p
}

// run runs the program to its end, which must be a success.
func run(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, args...).exits(0)
}

func (p *process) exits(status int) *process {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		_ = p.Process.Signal(syscall.SIGQUIT) // It prints where it is stuck.
		<-p.ended
	}
	if p.ProcessState.ExitCode() != status {
		p.t.Fatalf("%s: %s, want status %d", p.Args[1], p.ProcessState, status)
	}
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // It may have ended.
	<-p.ended
}

func (p *process) terminate() {
	p.t.Helper()
	must(p.t, p.Process.Signal(syscall.SIGTERM))
	p.exits(0)
}

// await waits for a condition, which the process must live to see.
func (p *process) await(what string, holds func() bool) {
	p.t.Helper()
	eventually(p.t, what, func() bool {
		select {
		case <-p.ended:
			p.t.Fatal("the process ended before ", what)
		default:
		}
		return holds()
	})
}

func (p *process) awaitNotice(text string) {
	p.t.Helper()
	p.await("it says "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

// awaitPage waits until /metrics or /healthz holds a text, and returns its status and body.
func (p *process) awaitPage(path, text string) (status int, body string) {
	p.t.Helper()
	p.awaitNotice("/metrics")
	address := regexp.MustCompile(`(http://\S+)/metrics`).FindStringSubmatch(p.stderr.String())[1]
	p.await(path+" shows "+text, func() bool {
		response, err := http.Get(address + path)
		must(p.t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		must(p.t, err)
		status, body = response.StatusCode, string(page)
		return strings.Contains(body, text)
	})
	return status, body
}

// logLines gives klog lines whose messages are the texts.
func logLines(texts ...string) []string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = "I0505 23:00:18.881836       1 main.go:10] " + text
	}
	return lines
}

// scaleUp is the autoscaler's line for a scale-up, a number of minutes into May 5.
func scaleUp(minute int, group string) string {
	return fmt.Sprintf("I%s.000000       1 scale_up.go:533] Final scale-up plan: [{%s 26->27 (max: 30)}]", klogTime(minute), group)
}

func klogTime(minute int) string {
	return time.Date(2026, time.May, 5, 0, minute, 0, 0, time.UTC).Format("0102 15:04:05")
}
