package engine

import (
	"context"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// ClickHouse's error codes.
const (
	codeUnknownDatabase = 81
	codeReadOnly        = 164
	codeAccessDenied    = 497
	codeAuthentication  = 516
	codeTooManySessions = 700
)

func TestBadHandshakesAreRefusedAndHarmless(t *testing.T) {
	e := open(t, Options{Scratch: true})
	first := e.child
	refuse := func(auth clickhouse.Auth, want int32) {
		t.Helper()
		opts := clientOptions(e, Login{})
		opts.Auth = auth
		db := must(clickhouse.Open(opts))
		defer db.Close()
		if err := db.Ping(t.Context()); errorCode(err) != want {
			t.Errorf("login as %s: %v, want code %d", auth.Username, err, want)
		}
	}
	refuse(clickhouse.Auth{Username: "owner"}, codeAuthentication)
	refuse(clickhouse.Auth{Username: "owner", Password: e.Reader().Password}, codeAuthentication)
	refuse(clickhouse.Auth{Username: "nobody"}, codeAuthentication)
	refuse(clickhouse.Auth{Username: "owner", Password: e.Owner().Password, Database: "absent"}, codeUnknownDatabase)
	// It has no password, and file() would let it read ours.
	refuse(clickhouse.Auth{Username: "default"}, codeTooManySessions)

	for _, hello := range []string{"", "\x00\x05ab", "\x16\x03\x01\x02\x00\x01", "GET / HTTP/1.0\r\n\r\n"} {
		c := must(e.Dial(t.Context())).(*conn)
		must(c.Write([]byte(hello)))
		check(t, c.CloseWrite())
		_, _ = io.Copy(io.Discard, c)
		check(t, c.Close())
	}
	connect(t, e, e.Owner()).expect("SELECT 1", "1")
	if e.child != first {
		t.Error("the engine had to be restarted")
	}
}

// The default user's one session is freed as the engine stops.
func TestDefaultUserStaysOutDuringAStop(t *testing.T) {
	for range 3 {
		e := open(t, Options{Dir: t.TempDir()})
		db := must(clickhouse.Open(&clickhouse.Options{Addr: []string{must(e.Addr(t.Context()))}}))
		stopped := make(chan error)
		go func() { stopped <- e.Close() }()
		// The loop ends with the listener, before the port can be anyone else's.
		err := db.Ping(t.Context())
		for errorCode(err) == codeTooManySessions {
			err = db.Ping(t.Context())
		}
		if err == nil {
			t.Error("default logged in")
		}
		check(t, db.Close())
		check(t, <-stopped)
	}
}

func TestListensOnLoopbackOnly(t *testing.T) {
	e := open(t, Options{Scratch: true})
	_, port, _ := net.SplitHostPort(must(e.Addr(t.Context())))
	// A listener on every address would make this bind fail.
	other, err := net.Listen("tcp", "127.0.0.2:"+port)
	check(t, err)
	check(t, other.Close())
	if _, err := e.HTTPAddr(t.Context()); err == nil {
		t.Error("HTTP is on by default")
	}
}

func TestHTTPNeedsALogin(t *testing.T) {
	e := open(t, Options{Scratch: true, HTTP: true})
	get := func(login Login) string {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet,
			"http://"+must(e.HTTPAddr(t.Context()))+"/?query=SELECT+42", nil))
		request.SetBasicAuth(login.User, login.Password)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	if got := get(e.Owner()); got != "42\n" {
		t.Errorf("the owner got %q", got)
	}
	if got := get(Login{User: "default"}); !strings.HasPrefix(got, "Code: 700.") {
		t.Errorf("default got %q", got)
	}
}

func TestReaderOnlyReads(t *testing.T) {
	e := open(t, Options{Scratch: true})
	owner := connect(t, e, e.Owner())
	owner.run(createTable...)
	owner.run("INSERT INTO backwake.t VALUES (1), (2)",
		"CREATE VIEW backwake.above AS SELECT n FROM backwake.t WHERE n > {floor:UInt64}",
		"CREATE DATABASE other", "CREATE TABLE other.t (n UInt8) ENGINE = Memory")

	reader := connect(t, e, e.Reader())
	reader.expect("SELECT sum(n) FROM backwake.above(floor = 1)", "2")
	reader.expect("SELECT sum(rows) FROM system.parts", "2")
	reader.run("SHOW TABLES FROM backwake", "DESCRIBE backwake.t", "SELECT * FROM numbers(1)")

	// clickhouse-go turns a deadline into a setting.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, reader.Exec(clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"final": 1})), "SELECT 1"))

	for _, statement := range []string{
		"INSERT INTO backwake.t VALUES (3)",
		"DROP TABLE backwake.t",
		"ALTER TABLE backwake.t DELETE WHERE 1",
		"CREATE TABLE backwake.u (n UInt8) ENGINE = Memory",
		"SELECT * FROM other.t",
		"SELECT * FROM file('logins.json', LineAsString)",
		"SYSTEM STOP LISTEN TCP",
		"SET readonly = 0",
	} {
		if err := reader.Exec(t.Context(), statement); errorCode(err) != codeAccessDenied && errorCode(err) != codeReadOnly {
			t.Errorf("%s: %v, want a refusal", statement, err)
		}
	}
}

func TestFilesArePrivate(t *testing.T) {
	e := open(t, Options{Dir: filepath.Join(t.TempDir(), "new")})
	db := connect(t, e, e.Owner())
	db.run(createTable...)
	db.run("INSERT INTO backwake.t VALUES (1)")
	check(t, e.Close())
	check(t, filepath.Walk(e.dir.store(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestLooseStoreIsLockedAgain(t *testing.T) {
	dir := t.TempDir()
	old := open(t, Options{Dir: dir})
	check(t, old.Close())
	for _, path := range []string{dir, string(old.dir), old.dir.path(loginsFile)} {
		check(t, os.Chmod(path, 0o777))
	}
	e := open(t, Options{Dir: dir})
	for _, path := range []string{dir, string(e.dir)} {
		if mode := must(os.Stat(path)).Mode().Perm(); mode != privateDir {
			t.Errorf("%s has mode %s", path, mode)
		}
	}
	if err := connect(t, e, old.Owner()).Ping(t.Context()); errorCode(err) != codeAuthentication {
		t.Errorf("login with the password that lay open: %v", err)
	}
}

func TestDirectoryWithOtherUsesKeepsItsMode(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o755))
	check(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, privateFile))
	h := must(makeHome(Options{Dir: dir}))
	for path, want := range map[string]fs.FileMode{dir: 0o755, string(h): privateDir} {
		if mode := must(os.Stat(path)).Mode().Perm(); mode != want {
			t.Errorf("%s has mode %s, want %s", path, mode, want)
		}
	}
}

func TestAnotherUsersStoreIsRefused(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a directory away")
	}
	opts := Options{Dir: t.TempDir()}
	check(t, os.Chown(string(must(makeHome(opts))), 65534, 65534))
	if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "belongs to another user") {
		t.Errorf("Open: %v", err)
	}
}
