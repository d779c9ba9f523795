package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"backwake/internal/storetest"
)

// minutelyLog has a line at each of some minutes past 10:00.
func minutelyLog(minutes ...int) string {
	var log strings.Builder
	for _, minute := range minutes {
		fmt.Fprintf(&log, "I0505 10:%02d:00.000000       1 a.go:1] Scale-down: removing empty node n%[1]d\n", minute)
	}
	return log.String()
}

func TestImportStatusForget(t *testing.T) {
	dsn := storetest.DSN(t)
	log := storetest.File(t, "ca.log", minutelyLog(0, 1, 2, 3, 4, 45)+"Why?\n"+`{"cut":"of`+"\n")
	other := storetest.File(t, "other.log", minutelyLog(7, 8))
	const sources = "cluster,source,records,percent,from,to,gaps\n"
	for _, step := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{
			"import -o csv --cluster a --year 2020 --timezone +02:00 " + log + " missing.log", exitFailed,
			log + `,"[""cluster-autoscaler""]",6,1,1,2020-05-05T08:00:00Z,2020-05-05T08:45:00Z` + "\n", "missing.log does not exist. Check the path.",
		},
		{"import --cluster a --year 2021 " + log, exitDone, "2021-05-05T10:00:00Z", "ca.log:8: the JSON is cut off or malformed.\nThe log has no time zone"},
		{
			"status -o csv", exitDone,
			sources + "a,cluster-autoscaler,6,75,2021-05-05T10:00:00Z,2021-05-05T10:45:00Z,1\na,unrecognized,1,12.5,,,0\n,rejected,1,12.5,,,0\n", "",
		},
		{"status", exitDone, "silent for 41m0s", ""},
		{"status --gaps -o json", exitDone, "ca.log:8: the JSON is cut off", ""},
		{"import --cluster b --year 2021 " + other, exitDone, "other.log", ""},
		{"import --cluster b --year 2021 " + other, exitDone, "other.log", "already had 1 file"},
		{"status --inputs", exitDone, other, ""},
		{"forget", exitUsage, "", "say what to forget"},
		{"forget nothing.log", exitFailed, "", "nothing was imported from nothing.log"},
		{"forget --cluster c", exitFailed, "", `no cluster "c"`},
		{"forget --cluster b --before 2021-05-05T10:07:30Z", exitDone, "forgotten: 1. Left: 8.", ""},
		{"import --cluster b --year 2021 " + other, exitDone, "other.log", ""},
		{"forget ca.log", exitDone, "forgotten: 7. Left: 2.", ""},
		{"forget " + filepath.Dir(other), exitDone, "forgotten: 2. Left: 0.", ""},
		{"import --year 20 " + log, exitUsage, "", "--year"},
		{"import --timezone Mars " + log, exitUsage, "", "Europe/Berlin"},
		{"import --captured-at noon " + log, exitUsage, "", "--captured-at"},
	} {
		got := backwake(t, "", append(strings.Fields(step.args), "--clickhouse", dsn)...)
		if got.status != step.status || !strings.Contains(got.stdout, step.stdout) || !strings.Contains(got.stderr, step.stderr) {
			t.Fatalf("%s: got %+v, want %+v", step.args, got, step)
		}
	}
}

func TestRefusedInputLeavesTheOthersReported(t *testing.T) {
	got := backwake(t, strings.Repeat("[", 1000), "explain", "-", "../../examples/flapping-paste.txt", "--format", "json")
	if got.status != exitFailed || !strings.Contains(got.stdout, `"records": 12`) || !strings.Contains(got.stderr, "stdin is refused at line 1") {
		t.Errorf("got %+v", got)
	}
}
