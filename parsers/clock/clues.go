package clock

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"backwake/parsers/klog"
)

// Span is a stretch of time that records are known to fall in.
type Span struct{ From, To time.Time }

// Add widens the span to hold a time, unless that is zero.
func (s *Span) Add(t time.Time) {
	if t.IsZero() {
		return
	}
	if s.From.IsZero() || t.Before(s.From) {
		s.From = t
	}
	if t.After(s.To) {
		s.To = t
	}
}

// distance is the time between two spans, or zero if they overlap.
func (s Span) distance(other Span) time.Duration {
	return max(0, s.From.Sub(other.To), other.From.Sub(s.To))
}

// Clues gathers what a sample of an input says of its year and zone.
type Clues struct {
	// CapturedAt is the file's own time. No date after it is a clue.
	CapturedAt time.Time
	// Dated spans the input's records that state their year.
	Dated Span

	days days
	// ownClock is a reading of the writer's clock, found in a message.
	ownClock time.Time
	// mentioned is the latest date in a message that is close to the line's own.
	mentioned time.Time
	// stamped counts the lines in envelopes, and offsets the zones that they show.
	stamped int
	offsets map[time.Duration]int
}

var (
	datePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(20\d\d-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)?(?: ([+-]\d{4}) \S+ m=)?`)
	})
	// A CronJob names its Jobs for the minutes since 1970, and they their pods.
	jobPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-([23]\d{7})(?:\W|$)`) })
)

// Date notes a line, and leaves it undated.
func (c *Clues) Date(header klog.Header, stamp time.Time, message string) (time.Time, bool) {
	if !stamp.IsZero() {
		c.noteStamp(header, stamp)
		return time.Time{}, true
	}
	c.days.add(header.Month, header.Day)
	if !c.ownClock.IsZero() {
		return time.Time{}, true
	}
	if strings.Contains(message, ":") {
		for _, found := range datePattern().FindAllStringSubmatch(message, 8) {
			if own, err := time.Parse("2006-01-02 15:04:05 -0700", found[1]+" "+found[2]+" "+found[3]); err == nil && isNear(header, own) {
				c.ownClock = own
			} else if date, err := time.Parse(time.DateTime, found[1]+" "+found[2]); err == nil {
				c.mention(header, date)
			}
		}
	}
	if c.mentioned.IsZero() {
		c.mention(header, jobTime(message))
	}
	return time.Time{}, true
}

// Name notes a file's path, which may hold the name of a CronJob's pod.
func (c *Clues) Name(path string) {
	if started := jobTime(path); !started.After(c.CapturedAt.Add(day)) {
		c.mentioned = started
	}
}

// Text notes a line that has no header.
func (c *Clues) Text(line string) {
	if created, err := time.Parse("Log file created at: 2006/01/02 15:04:05", line); err == nil {
		c.mentioned = created
	}
}

// Yearless reports whether a line was met that nothing gave a year.
func (c *Clues) Yearless() bool { return c.days.count > 0 }

func (c *Clues) noteStamp(header klog.Header, stamp time.Time) {
	c.stamped++
	if offset, ok := offsetOf(latestWall(header.Month, header.Day, header.Clock, stamp.Add(stampLead)), stamp); ok {
		if c.offsets == nil {
			c.offsets = map[time.Duration]int{}
		}
		c.offsets[offset]++
	}
}

func (c *Clues) mention(header klog.Header, date time.Time) {
	if date.After(c.mentioned) && !date.After(c.CapturedAt.Add(day)) && isNear(header, date) {
		c.mentioned = date
	}
}

// isNear reports whether a date may be that of a line, in one zone or another.
func isNear(header klog.Header, date time.Time) bool {
	return latestWall(header.Month, header.Day, header.Clock, date.UTC().Add(day)).After(date.Add(-widestOffset))
}

func jobTime(text string) time.Time {
	if !strings.Contains(text, "-2") && !strings.Contains(text, "-3") {
		return time.Time{}
	}
	found := jobPattern().FindStringSubmatch(text)
	if found == nil {
		return time.Time{}
	}
	minutes, _ := strconv.ParseInt(found[1], 10, 64)
	if started := time.Unix(minutes*60, 0).UTC(); started.Year() >= FirstYear {
		return started
	}
	return time.Time{}
}
