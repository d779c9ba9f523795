package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"backwake/internal/storetest"
)

// sampleLog is synthetic.
const sampleLog = `I0505 22:00:01.000000       1 evictions.go:10] "Evicted pod" pod="shop/web-1" node="ip-10-0-0-1.ec2.internal"
I0505 22:00:02.000000       1 evictions.go:10] "Evicted pod" pod="lab/web-10" node="ip-10-0-0-10.ec2.internal"
W0505 22:00:03.000000       1 other.go:20] disk 100% full_up on ip-11-0-0-1.
E0505 22:00:04.000000       1 other.go:21] =cmd|'/c calc'!A1 \ '); DROP TABLE record_rows; -- {p0:String}
I0505 22:00:05.000000       1 other.go:22] disk 1000 fulloup in namespace shop
`

// storeWith gives a function that runs a command on a store that holds the paths.
func storeWith(t *testing.T, paths ...string) func(stdin string, args ...string) outcome {
	t.Helper()
	dsn := storetest.DSN(t)
	command := func(stdin string, args ...string) outcome {
		return backwake(t, stdin, append(slices.Clone(args), "--clickhouse", dsn)...)
	}
	if got := command("", append([]string{"import"}, paths...)...); got.status != exitDone {
		t.Fatalf("import: %+v", got)
	}
	return command
}

func sampleStore(t *testing.T) func(stdin string, args ...string) outcome {
	t.Helper()
	return storeWith(t, storetest.File(t, "a.log", sampleLog), "--year", "2026")
}

func TestSQLComesFromAnArgumentAFileOrStandardInput(t *testing.T) {
	command := sampleStore(t)
	const query = "-- how many?\nSELECT count() AS n FROM records;\n"
	file := storetest.File(t, "count.sql", "\ufeff"+strings.ReplaceAll(query, "\n", "\r\n"))
	for _, args := range [][]string{{query}, {file}, {"--file", file}, {"-"}, {}} {
		if got := command(query, append([]string{"sql", "-o", "csv"}, args...)...); got.stdout != "n\n5\n" {
			t.Errorf("%q: got %+v", args, got)
		}
	}
}

func TestSQLPrintsEveryTypeAsJSON(t *testing.T) {
	command := sampleStore(t)
	for expression, want := range map[string]string{
		"toUInt256(7)":                 `7`,
		"toNullable(toInt128(-3))":     `-3`,
		"toDecimal64(1.25, 2)":         `1.25`,
		"toFloat32(0.1)":               `0.1`,
		"1 / 0":                        `null`,
		"NULL":                         `null`,
		"toDateTime(60, 'Asia/Tokyo')": `"1970-01-01T00:01:00Z"`,
		"toIPv4('10.0.0.1')":           `"10.0.0.1"`,
		"toUUIDOrZero('')":             `"00000000-0000-0000-0000-000000000000"`,
		"[1, NULL]":                    `[1,null]`,
		"map(2, ['b'], 1, [])":         `{"1":[],"2":["b"]}`,
		"CAST((1, 'x'), 'Tuple(a Int8, b String)')": `{"a":1,"b":"x"}`,
		`'{"a":{"b":true}}'::JSON`:                  `{"a":{"b":true}}`,
		"'x'::Variant(String, UInt8)":               `"x"`,
	} {
		if got := command("", "sql", "-o", "json", "SELECT "+expression+" AS v"); got.stdout != "[\n{\"v\":"+want+"}\n]\n" {
			t.Errorf("%s: got %+v, want %s", expression, got, want)
		}
	}
	if got := command("", "sql", "-o", "csv", "SELECT nullIf(number, 1) AS n, count() AS c FROM numbers(2) GROUP BY n WITH TOTALS ORDER BY n"); got.stdout != "n,c\n0,1\n,1\n,2\n" {
		t.Errorf("NULL after a value, and totals: got %+v", got)
	}
}

// The test's account owns the server, so only backwake stands in the way.
func TestSQLRefusesWritesAndExplainsMistakes(t *testing.T) {
	command := sampleStore(t)
	for query, says := range map[string]string{
		"TRUNCATE TABLE record_rows":                          "read-only",
		"/* SELECT */ DROP VIEW records":                      "read-only",
		"WITH 1 AS n INSERT INTO record_rows (line) SELECT n": "read-only",
		"SELECT 1 SETTINGS readonly = 0":                      "read-only",
		"SELECT 1; TRUNCATE TABLE record_rows":                "Multi-statements",
		"SELECT * FROM record":                                "records, incidents",
		"SELECT mesage FROM records":                          "Maybe you meant: ['message']",
		"SELECT sumState(1)":                                  "toString()",
		"missing.sql":                                         "no such file",
	} {
		got := command("", "sql", query)
		if got.status != exitFailed || got.stdout != "" || !strings.Contains(got.stderr, says) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: got %+v, want one line with %q", query, got, says)
		}
	}
	if got := command("", "sql", "-o", "csv", "SELECT (SELECT count() FROM record_rows) + count() AS n FROM records"); got.stdout != "n\n10\n" {
		t.Errorf("the store changed: %+v", got)
	}
}

// rowsOf decodes the output of a command that printed rows as JSON.
func rowsOf[T any](t *testing.T, got outcome) []T {
	t.Helper()
	var rows []T
	if err := json.Unmarshal([]byte(got.stdout), &rows); err != nil {
		t.Fatalf("%v: %+v", err, got)
	}
	return rows
}

func TestSQLCorrelatesOnlyWhatHasChanged(t *testing.T) {
	command := sampleStore(t)
	ask := func(query string) string {
		t.Helper()
		got := command("", "sql", "-o", "csv", query)
		if got.status != exitDone {
			t.Fatalf("%s: %+v", query, got)
		}
		return got.stdout
	}
	const flaps, saved = "SELECT severity FROM incidents WHERE kind = 'node-flapping'", "SELECT max(saved_at) FROM incident_rows"
	if got := ask(flaps); got != "severity\n" {
		t.Errorf("before the import: %q", got)
	}
	command("", "import", filepath.Join(storetest.Recording(t, "flap-descheduler"), "input"))
	if got := ask(flaps); got != "severity\nproblem\n" {
		t.Errorf("after the import: %q", got)
	}
	before := ask(saved)
	if command("", "report"); ask(saved) != before {
		t.Error("a report with the same settings saved incidents again")
	}
	if command("", "report", "--cycle-window", "1s"); ask(saved) == before {
		t.Error("a report with other settings saved nothing")
	}
	if got := ask(flaps); got != "severity\nproblem\n" {
		t.Errorf("after a report with other settings: %q", got)
	}
}
