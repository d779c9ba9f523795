package main

import (
	"strings"
	"testing"

	"backwake/internal/storetest"
)

func TestForgetKeepsWhatAnIdenticalFileHolds(t *testing.T) {
	const line = "I0505 10:00:00.000000 1 a.go:1] Starting main loop\n"
	dsn, first, second := storetest.DSN(t), storetest.File(t, "a.log", line), storetest.File(t, "b.log", line)
	for _, step := range []struct{ args, says string }{
		{"import " + first + " " + second, "b.log"},
		{"forget a.log --before 2200-01-01", "forgotten: 0. Left: 1."},
		{"forget a.log", "forgotten: 0. Left: 1."},
		{"forget b.log", "forgotten: 1. Left: 0."},
	} {
		got := backwake(t, "", append(strings.Fields(step.args), "--clickhouse", dsn)...)
		if got.status != exitDone || !strings.Contains(got.stdout, step.says) {
			t.Fatalf("%s: got %+v, want %q", step.args, got, step.says)
		}
	}
}
