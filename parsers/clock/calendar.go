// Package clock gives a year and a zone to klog's stamps, which have neither.
package clock

import (
	"time"

	"backwake/parsers/klog"
)

const (
	day = 24 * time.Hour
	// widestOffset is the farthest that any zone is from UTC.
	widestOffset = 14 * time.Hour
	// earlyStamp and lateStamp bound how far an envelope's stamp may be from the
	// line's own, for the rest of their difference to be taken for a zone.
	earlyStamp, lateStamp = 1500 * time.Millisecond, 30 * time.Second
	// stampLead is how far after its envelope's stamp a line may be in the same
	// year. Stamps are late far more often than early.
	stampLead = 30 * day
	// shippingDelay is how late a stamp may be and still confirm a zone.
	shippingDelay = 10 * time.Minute
)

// Calendar dates the lines of one input. It caches, so each goroutine needs a
// copy of its own.
type Calendar struct {
	// Until ends the twelve months that the lines fall in.
	Until time.Time
	Zone  *time.Location
	// FixedYear makes Until count for more than an envelope's stamp.
	FixedYear bool
	// ZoneFromEnvelope is set if envelopes were stamped as their lines were
	// written, so that the difference between the two is the zone.
	ZoneFromEnvelope bool
	// Used notes what the lines so far have relied on.
	Used Use

	cached cachedHour
}

// Use is the parts of a Calendar that lines had no envelope for.
type Use struct{ Year, Zone bool }

// cachedHour is the start of the last hour met, read as UTC and in the zone.
type cachedHour struct {
	key         hourKey
	wall, zoned int64
	exists      bool
}

type hourKey struct {
	month           time.Month
	day             int
	hour, untilHour int64
}

// Date returns a line's time, given its envelope's stamp or the zero time. It
// fails if the line's day does not exist in the year that it falls in.
func (c *Calendar) Date(header klog.Header, stamp time.Time, _ string) (time.Time, bool) {
	until := c.Until
	if stamp.IsZero() || c.FixedYear {
		c.Used.Year = true
	} else {
		until = stamp.Add(stampLead)
	}
	key := hourKey{header.Month, header.Day, int64(header.Clock / time.Hour), until.Unix() / 3600}
	if key != c.cached.key {
		c.cache(key)
	}
	within := int64(header.Clock % time.Hour)
	zoned := time.Unix(c.cached.zoned, within).UTC()
	if stamp.IsZero() {
		c.Used.Zone = true
		return zoned, c.cached.exists
	}
	wall := time.Unix(c.cached.wall, within).UTC()
	if offset, ok := offsetOf(wall, stamp); ok && c.ZoneFromEnvelope {
		return wall.Add(-offset), c.cached.exists
	}
	c.Used.Zone = c.Used.Zone || stamp.Sub(zoned).Abs() > shippingDelay
	return zoned, c.cached.exists
}

func (c *Calendar) cache(key hourKey) {
	wall := latestWall(key.month, key.day, time.Duration(key.hour)*time.Hour, time.Unix(key.untilHour*3600, 0).UTC())
	zoned := time.Date(wall.Year(), key.month, key.day, int(key.hour), 0, 0, 0, c.Zone)
	c.cached = cachedHour{key: key, wall: wall.Unix(), zoned: zoned.Unix(), exists: wall.Month() == key.month || key.hour == 24}
}

// latestWall reads a stamp as UTC, in the latest year that is not after until.
func latestWall(month time.Month, monthDay int, clock time.Duration, until time.Time) time.Time {
	wall := time.Date(until.Year(), month, monthDay, 0, 0, 0, 0, time.UTC).Add(clock)
	if wall.After(until) {
		return time.Date(until.Year()-1, month, monthDay, 0, 0, 0, 0, time.UTC).Add(clock)
	}
	return wall
}

// offsetOf returns the zone in which a wall clock showed the time of a stamp.
func offsetOf(wall, stamp time.Time) (time.Duration, bool) {
	offset := wall.Sub(stamp).Round(15 * time.Minute)
	delay := stamp.Sub(wall.Add(-offset))
	inUse := offset%(30*time.Minute) == 0 || offset == 5*time.Hour+45*time.Minute || offset == 12*time.Hour+45*time.Minute
	return offset, inUse && offset.Abs() <= widestOffset && delay >= -earlyStamp && delay <= lateStamp
}
