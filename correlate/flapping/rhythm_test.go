package flapping

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestFindRhythm(t *testing.T) {
	check := func(clocks, want string) {
		t.Helper()
		var times []time.Time
		for clock := range strings.FieldsSeq(clocks) {
			at, err := time.Parse("2006-01-02T15:04:05", "2025-03-"+clock)
			if err != nil {
				t.Fatal(err)
			}
			times = append(times, at)
		}
		got := ""
		if found, ok := findRhythm(times); ok {
			got = found.cron()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", clocks, got, want)
		}
	}
	check("01T23:00:18 01T23:30:05 02T00:00:13 02T00:30:22", "*/30 * * * *")
	check("01T10:00:18 01T10:30:05 01T12:30:13 01T13:00:22", "*/30 * * * *")
	check("01T09:59:59 01T10:30:05 01T11:00:13", "*/30 * * * *")
	check("01T10:07:18 01T10:27:05 01T10:47:13 01T11:07:22", "7-59/20 * * * *")
	check("01T10:15:18 01T11:15:05 01T12:15:13", "15 * * * *")
	check("01T03:00:18 01T09:00:05 01T15:01:13", "0 3-23/6 * * *")
	check("01T03:30:18 02T03:30:05 03T03:30:13", "30 3 * * *")
	check("01T10:00:03 01T10:14:04 01T10:28:03 01T10:44:05", "*/2 * * * *")
	check("01T10:00:10 01T10:30:10 01T10:41:50 01T11:00:10 01T11:30:10", "*/30 * * * *")
	// A loop that follows the autoscaler's timers drifts against the clock.
	check("01T10:03:10 01T10:15:31 01T10:27:52 01T10:40:13", "")
	check("01T10:07:18 01T10:37:05", "")
	check("01T10:00:03", "")
}

func TestRandomTimesRarelyKeepARhythm(t *testing.T) {
	const trials = 2000
	random := rand.New(rand.NewPCG(1, 1))
	found := 0
	for range trials {
		times := []time.Time{time.Unix(1.7e9+random.Int64N(1e6), 0)}
		for range 2 + random.IntN(6) {
			times = append(times, times[len(times)-1].Add(time.Duration(720+random.IntN(3000))*time.Second))
		}
		if _, ok := findRhythm(times); ok {
			found++
		}
	}
	if found > trials/40 {
		t.Errorf("%d of %d random series keep a rhythm", found, trials)
	}
}
