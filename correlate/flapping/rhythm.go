package flapping

import (
	"fmt"
	"math"
	"slices"
	"time"

	"backwake/correlate"
)

// rhythm is a cron schedule that scale-ups keep to.
type rhythm struct {
	// every and offset are in minutes, from midnight UTC.
	every, offset int
	// kept of the scale-ups came between soonest and latest after a tick.
	kept            int
	soonest, latest time.Duration
}

const (
	minutesPerHour = 60
	minutesPerDay  = 24 * minutesPerHour
	// coincidence is the highest chance at which an alignment is believed.
	coincidence = 0.004
	// tightest is the narrowest that an alignment is taken to be: a loop of the autoscaler.
	tightest = 10 * time.Second
)

// findRhythm finds the longest period that most of the times keep to more
// closely than chance would explain.
func findRhythm(times []time.Time) (rhythm, bool) {
	if len(times) < 2 {
		return rhythm{}, false
	}
	for _, every := range []int{minutesPerDay, 720, 480, 360, 240, 180, 120, 60, 30, 20, 15, 12, 10, 6, 5, 4, 3, 2} {
		r := fit(times, every)
		spansTicks := times[len(times)-1].Sub(times[0]) > r.period()/2
		if spansTicks && r.kept*5 >= len(times)*4 && r.chance(len(times)) < coincidence {
			return r, true
		}
	}
	return rhythm{}, false
}

// fit finds the offset that the most times follow closely.
func fit(times []time.Time, every int) rhythm {
	counts := make([]int, every)
	for _, t := range times {
		counts[int(t.Add(correlate.Disorder).Unix()/60)%every]++
	}
	r := rhythm{every: every}
	for offset, count := range counts {
		if r.grace() > time.Minute && count > 0 {
			count += counts[(offset+1)%every]
		}
		if count > r.kept {
			r.offset, r.kept = offset, count
		}
	}
	var delays []time.Duration
	for _, t := range times {
		if r.holds(t) {
			delays = append(delays, max(0, r.delay(t)))
		}
	}
	r.soonest, r.latest = slices.Min(delays), slices.Max(delays)
	return r
}

func (r rhythm) period() time.Duration { return time.Duration(r.every) * time.Minute }

// grace is how late after a tick a scale-up may be. A slow start shows only against a long period.
func (r rhythm) grace() time.Duration {
	if r.every >= 10 {
		return 2 * time.Minute
	}
	return time.Minute
}

// delay is how long after a tick a time is.
func (r rhythm) delay(t time.Time) time.Duration {
	sinceTick := t.Add(correlate.Disorder).Sub(time.Unix(int64(r.offset)*60, 0))
	return sinceTick%r.period() - correlate.Disorder
}

func (r rhythm) holds(t time.Time) bool {
	return r.every > 0 && r.delay(t)+correlate.Disorder < r.grace()
}

// chance bounds how often so many of n random times would fall as close to a tick.
func (r rhythm) chance(n int) float64 {
	lnFactorial := func(k int) float64 { ln, _ := math.Lgamma(float64(k + 1)); return ln }
	width, tries := max(r.latest+correlate.Disorder, tightest), max(1, r.every/minutesPerHour)
	if r.offset%minutesPerHour != 0 {
		if n < 3 {
			return 1
		}
		// Any minute would have done, and a loop that follows timers can stay near one for a while.
		const drift, rarity = 30 * time.Second, 10
		width, tries = max(width, drift), r.every*rarity
	}
	near := float64(width) / float64(r.period())
	return float64(tries) * math.Exp(lnFactorial(n)-lnFactorial(r.kept)-lnFactorial(n-r.kept)+float64(r.kept)*math.Log(near))
}

func (r rhythm) cron() string {
	steps := func(every, offset, last int) string {
		switch {
		case every == 1:
			return "*"
		case every > last:
			return fmt.Sprint(offset)
		case offset == 0:
			return fmt.Sprintf("*/%d", every)
		}
		return fmt.Sprintf("%d-%d/%d", offset, last, every)
	}
	if r.every < minutesPerHour {
		return steps(r.every, r.offset, 59) + " * * * *"
	}
	return fmt.Sprintf("%d %s * * *", r.offset%minutesPerHour, steps(r.every/minutesPerHour, r.offset/minutesPerHour, 23))
}

// ticks completes "5s after ".
func (r rhythm) ticks() string {
	switch {
	case r.every == minutesPerHour:
		return fmt.Sprintf(":%02d", r.offset)
	case r.every == 30:
		return fmt.Sprintf(":%02d or :%02d", r.offset, r.offset+30)
	case r.every == 2 && r.offset == 0:
		return "an even minute"
	}
	return "a tick of " + r.cron()
}

// spread gives "18m", or "5s to 22s".
func spread(durations ...time.Duration) string {
	least, most := correlate.Duration(slices.Min(durations)), correlate.Duration(slices.Max(durations))
	if least == most {
		return least
	}
	return least + " to " + most
}
