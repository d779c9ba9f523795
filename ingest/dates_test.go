package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"backwake/ingest"
	"backwake/schema"
)

func capturedAt(at time.Time) ingest.Options { return ingest.Options{CapturedAt: at} }

// stamped writes a klog line for each "mmdd hh:mm[ message]".
func stamped(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "I%s:00.000000       1 a.go:1] x%s\n", line[:10], line[10:])
	}
	return text.String()
}

func event(at string) string {
	return `{"kind":"Event","apiVersion":"v1","metadata":{"name":"e"},"involvedObject":{"kind":"Pod","name":"p"},"reason":"R","message":"m","lastTimestamp":"` + at + `"}` + "\n"
}

func createdAt(at string) string {
	return `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","creationTimestamp":"` + at + `"}}` + "\n"
}

func TestYearAndZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	const zone = "UTC was assumed"
	for _, test := range []struct {
		name, log, other string
		options          ingest.Options
		want             string
		assumed          []string
	}{
		{name: "before the file's time", log: stamped("0505 10:00"), want: "2026-05-05T10:00", assumed: []string{"2026 was taken from the file's date", zone}},
		{name: "after the file's time", log: stamped("0705 10:00"), want: "2025-07-05T10:00", assumed: []string{"2025 was", zone}},
		{name: "around the file's time", log: stamped("0530 10:00", "0605 10:00"), want: "2025-05-30T10:00 2025-06-05T10:00", assumed: []string{"2025 was", zone}},
		{name: "New Year", log: stamped("1231 23:59", "0101 00:01"), want: "2025-12-31T23:59 2026-01-01T00:01", assumed: []string{"2025, running into 2026, was", zone}},
		{name: "New Year, newest first", log: stamped("0101 00:01", "1231 23:59"), want: "2026-01-01T00:01 2025-12-31T23:59", assumed: []string{"2025, running", zone}},
		{name: "eleven months", log: stamped("0701 10:00", "0530 10:00"), want: "2025-07-01T10:00 2026-05-30T10:00", assumed: []string{"2025, running", zone}},
		{name: "29 February", log: stamped("0228 23:59", "0229 00:01"), want: "2024-02-28T23:59 2024-02-29T00:01", assumed: []string{"2024 was", zone}},
		{name: "29 February in no leap year", log: stamped("0228 23:59", "0229 00:01"), options: ingest.Options{Year: 2025}, want: "2025-02-28T23:59", assumed: []string{zone}},
		{name: "--year", log: stamped("1231 23:59", "0101 00:01"), options: ingest.Options{Year: 2019}, want: "2019-12-31T23:59 2020-01-01T00:01", assumed: []string{zone}},
		{name: "--year, sparse", log: stamped("0105 10:00", "1120 10:00"), options: ingest.Options{Year: 2019}, want: "2019-01-05T10:00 2019-11-20T10:00", assumed: []string{zone}},
		{name: "--timezone", log: stamped("0328 12:00", "0329 12:00"), options: ingest.Options{Year: 2026, Zone: berlin}, want: "2026-03-28T11:00 2026-03-29T10:00"},
		{name: "--captured-at", log: stamped("0505 10:00"), options: capturedAt(time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)), want: "2020-05-05T10:00", assumed: []string{"from --captured-at", zone}},
		{name: "envelope", log: "2021-01-01T00:00:00.1Z " + stamped("1231 23:59"), want: "2020-12-31T23:59"},
		{name: "envelope shows the zone", log: "2021-05-05T04:30:00.1Z " + stamped("0505 10:00"), want: "2021-05-05T04:30"},
		{name: "envelope stamped late", log: "2021-05-05T13:12:00Z " + stamped("0505 10:00"), want: "2021-05-05T10:00", assumed: []string{zone}},
		{name: "--year over an envelope", log: "2021-05-05T10:00:00Z " + stamped("0505 10:00"), options: ingest.Options{Year: 2019}, want: "2019-05-05T10:00"},
		{name: "the writer's clock", log: stamped("0505 10:00", "0505 10:01 since 2020-05-05 09:51:00.5 -0700 PDT m=+96.03"), want: "2020-05-05T17:00 2020-05-05T17:01"},
		{name: "a date in a message", log: stamped("0505 10:00 until 2020-05-05T10:05:00Z"), want: "2020-05-05T10:00", assumed: []string{zone}},
		{name: "a date that is no clue", log: stamped("0505 10:00 made 2020-01-05T10:05:00Z, expires 2027-05-05T10:00:00Z"), want: "2026-05-05T10:00", assumed: []string{"2026 was", zone}},
		{name: "a Job's name", log: stamped("0505 10:00 pod report-27003480-x2k4p"), want: "2021-05-05T10:00", assumed: []string{zone}},
		{name: "a log file's heading", log: "Log file created at: 2019/05/05 09:59:00\n" + stamped("0505 10:00"), want: "2019-05-05T10:00", assumed: []string{zone}},
		{name: "an Event in the paste", log: stamped("0505 10:00") + event("2022-05-05T09:00:00Z"), want: "2022-05-05T10:00", assumed: []string{zone}},
		{name: "a dated input with it", log: stamped("1231 10:00"), other: event("2023-01-02T09:00:00Z"), want: "2022-12-31T10:00", assumed: []string{"2022 was taken from the dated inputs", zone}},
		{name: "objects of the same day", log: stamped("0505 10:00"), other: createdAt("2022-05-05T09:00:00Z"), want: "2022-05-05T10:00", assumed: []string{"the dated inputs", zone}},
		{name: "an old manifest", log: stamped("0505 10:00"), other: createdAt("2022-05-15T09:00:00Z"), want: "2026-05-05T10:00", assumed: []string{"the file's date", zone}},
		{name: "envelope stamped early", log: "2021-05-01T10:00:00Z " + stamped("0505 10:00"), want: "2021-05-05T10:00", assumed: []string{zone}},
		{name: "an input from another season", log: stamped("0505 10:00"), other: event("2022-11-02T09:00:00Z"), want: "2026-05-05T10:00", assumed: []string{"the file's date", zone}},
	} {
		t.Run(test.name, func(t *testing.T) {
			folder := t.TempDir()
			write(t, folder, "a", test.log)
			write(t, folder, "b", test.other)
			got := read(t, test.options, folder)
			var times []string
			for _, record := range got.Records {
				if record.Format == schema.FormatLog {
					times = append(times, record.Time.Format("2006-01-02T15:04"))
				}
			}
			same(t, "times", strings.Join(times, " "), test.want)
			same(t, "lines accounted for", len(got.Records)+len(got.Rejects), strings.Count(test.log+test.other, "\n"))
			assumed := got.assumptions()
			for i, part := range test.assumed {
				if i < len(assumed) && strings.Contains(assumed[i], part) {
					assumed[i] = part
				}
			}
			same(t, "assumptions", assumed, test.assumed)
		})
	}
}

func TestNewYearDeepInALargeLog(t *testing.T) {
	got := readText(t, strings.Repeat(stamped("1130 10:00"), 20_000)+strings.Repeat(stamped("0315 10:00"), 20_000))
	same(t, "years", []int{got.Records[0].Time.Year(), got.Records[39_999].Time.Year()}, []int{2025, 2026})
}

func TestAgesCountBackFromTheCapture(t *testing.T) {
	path := write(t, t.TempDir(), "events.txt", "LAST SEEN   TYPE     REASON    OBJECT      MESSAGE\n90s         Normal   Killing   pod/web-0   Stopping container app\n")
	given := read(t, capturedAt(recordedAt), path)
	if record := given.Records[0]; recordedAt.Sub(record.Time).Round(5*time.Second) != 90*time.Second || record.Slack == 0 || len(given.assumptions()) > 0 {
		t.Errorf("got %+v, assuming %q", record, given.assumptions())
	}
	same(t, "assumptions", read(t, ingest.Options{}, path).assumptions(),
		[]string{"Ages such as 5m were counted back from the file's date, 2026-06-01T12:00:00Z. Use --captured-at to change it."})
}

func TestClusterFlagWinsOverTheRecord(t *testing.T) {
	path := write(t, t.TempDir(), "a", `{"insertId":"i","logName":"l","resource":{"labels":{"cluster_name":"prod"}},"textPayload":"hello","timestamp":"2025-03-14T10:00:00Z"}`)
	same(t, "unset", read(t, ingest.Options{}, path).Records[0].Cluster, "prod")
	same(t, "set", read(t, ingest.Options{Cluster: "mine"}, path).Records[0].Cluster, "mine")
}
