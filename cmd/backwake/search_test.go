package main

import (
	"strings"
	"testing"
)

func TestSearch(t *testing.T) {
	command := sampleStore(t)
	// A line in brackets is context.
	for _, test := range []struct {
		args  []string
		lines string
	}{
		{[]string{`node=ip-10-* "evicted POD"`}, "1 2"},
		{[]string{"node=ip-10-0-0-1"}, "1"},
		{[]string{"node=ip-11-0-0-1"}, "3"},
		{[]string{"pod=web-1"}, "1"},
		{[]string{"pod=lab/web-*"}, "2"},
		{[]string{"namespace=shop"}, "1 5"},
		{[]string{"level=error OR level=warning"}, "3 4"},
		{[]string{"level!=info NOT disk"}, "4"},
		{[]string{"caller=other.go origin=a.log", "--limit", "2"}, "3 4"},
		{[]string{"origin=a.log:2"}, "2"},
		{[]string{"since=2026-05-05T22:00:02Z", "until=2026-05-05 22:00:04", "--until", "2026-05-05T22:00:03Z"}, "2 3"},
		{[]string{"since=2h"}, ""},
		{[]string{"100% OR full_up"}, "3"},
		{[]string{`"\\ '); DROP TABLE record_rows; -- {p0:String}"`}, "4"},
		{[]string{"node=ip-10-0-0-1 OR level=error", "-C", "1"}, "1 (2) (3) 4 (5)"},
	} {
		var lines []string
		for _, row := range rowsOf[struct {
			Origin string
			Match  *bool
		}](t, command("", append([]string{"search", "-o", "json"}, test.args...)...)) {
			line := strings.TrimPrefix(row.Origin, "a.log:")
			if row.Match != nil && !*row.Match {
				line = "(" + line + ")"
			}
			lines = append(lines, line)
		}
		if got := strings.Join(lines, " "); got != test.lines {
			t.Errorf("%q: got lines %q, want %q", test.args, got, test.lines)
		}
	}
	if got := command("", "search", "level=error", "-o", "csv"); !strings.Contains(got.stdout, ",'=cmd|") {
		t.Errorf("a formula reached the CSV: %+v", got)
	}
}

func TestSearchPointsAtAMistake(t *testing.T) {
	got := backwake(t, "", "search", "level=error nod=ip-10-*")
	const want = `backwake: column 13: there is no field "nod"; did you mean node?
  level=error nod=ip-10-*
              ^
`
	if got.status != exitUsage || got.stderr != want {
		t.Errorf("got %+v, want\n%s", got, want)
	}
}
