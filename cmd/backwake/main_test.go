package main

import (
	"strings"
	"testing"

	"backwake/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// outcome is what a command line left behind.
type outcome struct {
	status         int
	stdout, stderr string
}

// backwake runs a command line in this process.
func backwake(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), append([]string{"backwake"}, args...), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func TestMistakesGetOneSentenceAndAStatus(t *testing.T) {
	nowhere := t.TempDir() + "/none"
	for _, test := range []struct {
		args   string
		status int
		says   string
	}{
		{"explian ca.log --year 2020", exitUsage, `no command "explian"`},
		{"simulate everything", exitUsage, `no command "everything"`},
		{"explain", exitUsage, "standard input"},
		{"explain ca.log --frob", exitUsage, "frob"},
		{"explain ca.log --format", exitUsage, "needs an argument"},
		{"explain ca.log --format pdf", exitUsage, "pdf"},
		{"explain ca.log --kind flap", exitUsage, "node-flapping"},
		{"report --since yesterday", exitUsage, "2h or 3d"},
		{"report --since 1h --until 2h", exitUsage, "before --since"},
		{"--data " + nowhere + " report", exitFailed, "there is no store at " + nowhere},
		{"report --clickhouse ://user:hunter2@", exitFailed, "not a DSN"},
	} {
		got := backwake(t, "", strings.Fields(test.args)...)
		if got.status != test.status || got.stdout != "" || !strings.Contains(got.stderr, test.says) ||
			strings.Count(got.stderr, "\n") != 1 || strings.Contains(got.stderr, "hunter2") {
			t.Errorf("%s: got %+v, want status %d and one line with %q", test.args, got, test.status, test.says)
		}
	}
}

func TestFlagsGoAnywhere(t *testing.T) {
	for line, want := range map[string]string{
		"explain a.log --year 2020 - --all b.log": "explain --year 2020 --all -- a.log - b.log",
		"--data d report --format=json abc":       "report --data d --format=json -- abc",
		"explain --all -- --year report":          "explain --all -- --year report",
		"explain --cluster report report":         "explain --cluster report -- report",
	} {
		got := flagsFirst(newApp(), strings.Fields("backwake "+line))
		if strings.Join(got[1:], " ") != want {
			t.Errorf("%s: got %q, want %q", line, got[1:], want)
		}
	}
}
