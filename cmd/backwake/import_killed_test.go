package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/storetest"
)

// importInto names the store into which a child of the test imports until it is killed.
const importInto = "BACKWAKE_TEST_IMPORT_INTO"

func TestKilledReversedAndOverlappingImportsGiveTheSameReport(t *testing.T) {
	files, err := filepath.Glob("../../examples/flap-descheduler/*")
	if err != nil {
		t.Fatal(err)
	}
	succeed := func(args ...string) string {
		t.Helper()
		got := backwake(t, "", args...)
		if got.status != exitDone {
			t.Fatalf("%s: %+v", args, got)
		}
		return got.stdout
	}
	load := func(dsn string, paths ...string) {
		succeed(append([]string{"import", "--year", "2027", "--clickhouse", dsn}, paths...)...)
	}
	if dsn := os.Getenv(importInto); dsn != "" {
		load(dsn, files...)
		return
	}

	clean, rough := storetest.DSN(t), storetest.DSN(t)
	start := time.Now()
	load(clean, files...)
	took := time.Since(start)

	// Wherever the kills fall, the result must be the same.
	for _, after := range []time.Duration{took / 3, took * 2 / 3} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name()) //nolint:gosec // The test's own binary.
		child.Env = append(os.Environ(), importInto+"="+rough)
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(after)
		_, _ = child.Process.Kill(), child.Wait() // It may have ended first.
	}
	for _, file := range slices.Backward(files) {
		load(rough, file)
	}
	log, err := os.ReadFile("../../examples/flap-descheduler/cluster-autoscaler.log")
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(log)))
	// The least origin is the one cited, so this copy is named to sort last.
	load(rough, storetest.File(t, "second-half.log", strings.Join(lines[len(lines)/2:], "")))

	report := func(dsn string) string { return succeed("report", "--format", "json", "--clickhouse", dsn) }
	if diff := cmp.Diff(report(clean), report(rough)); diff != "" {
		t.Error(diff)
	}
}
