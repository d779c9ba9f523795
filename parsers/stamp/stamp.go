// Package stamp reads the absolute times that logs and documents hold.
package stamp

import (
	"strconv"
	"strings"
	"time"
)

// Stamp is a time as it was written: the earliest that it can mean, and how
// much later it may have been.
type Stamp struct {
	Time  time.Time
	Slack time.Duration
}

// IsZero reports whether there is no time.
func (s Stamp) IsZero() bool { return s.Time.IsZero() }

// String gives RFC 3339, with a fraction unless the stamp is only as exact as a second.
func (s Stamp) String() string { return string(s.Append(make([]byte, 0, len(time.RFC3339Nano)))) }

// Append is String into a buffer.
func (s Stamp) Append(text []byte) []byte {
	switch {
	case s.IsZero():
		return text
	case s.Slack == 0 && s.Time.Nanosecond() == 0:
		return s.Time.AppendFormat(text, "2006-01-02T15:04:05.0Z07:00")
	}
	return s.Time.AppendFormat(text, time.RFC3339Nano)
}

const dateAndClock = len("2006-01-02T15:04:05")

// layoutsFor gives the spellings that text may be in. A layout that fails is
// costly, so the likeliest comes first. One without a zone is in UTC.
func layoutsFor(text string) []string {
	const date = len("2006-01-02")
	switch {
	case len(text) < dateAndClock || text[4] != '-':
		return wordyLayouts
	case text[len(text)-1] != 'Z' && !strings.ContainsAny(text[dateAndClock:], "+- "):
		return zonelessLayouts[text[date]]
	case text[date] == 'T':
		return isoLayouts
	}
	return spacedLayouts
}

var (
	isoLayouts      = []string{time.RFC3339, "2006-01-02T15:04:05Z0700"}
	zonelessLayouts = map[byte][]string{'T': {"2006-01-02T15:04:05"}, ' ': {time.DateTime}}
	spacedLayouts   = []string{"2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 UTC"}
	wordyLayouts    = []string{"1/2/2006, 3:04:05 PM", "1/2/2006 3:04:05 PM", "Jan 2, 2006 @ 15:04:05", time.RFC1123Z}
)

// Parse reads a date and time, or a count of seconds, milliseconds,
// microseconds or nanoseconds since 1970. Anything else gives the zero stamp.
func Parse(text string) Stamp {
	if text == "" {
		return Stamp{}
	}
	if !strings.Contains(text, ":") {
		return parseEpoch(text)
	}
	for _, layout := range layoutsFor(text) {
		switch at, err := time.Parse(layout, text); {
		case err != nil || !plausible(at):
		case at.Nanosecond() == 0 && !strings.Contains(text, "."):
			return Stamp{at.UTC(), time.Second}
		default:
			return Stamp{Time: at.UTC()}
		}
	}
	return Stamp{}
}

// Cut removes the ISO 8601 time that a line starts with, and returns what follows it.
func Cut(line string) (Stamp, string, bool) {
	if len(line) < dateAndClock || line[4] != '-' || line[7] != '-' || line[13] != ':' {
		return Stamp{}, line, false
	}
	end := dateAndClock
	for end < len(line) && line[end] != ' ' && line[end] != '\t' {
		end++
	}
	if line[len("2006-01-02")] == ' ' {
		end += zoneLength(line[end:])
	}
	at := Parse(line[:end])
	if at.IsZero() {
		return Stamp{}, line, false
	}
	return at, line[end:], true
}

// zoneLength measures the " +0100 CET", " +0100" or " UTC" that text starts with.
func zoneLength(text string) int {
	const offset = len(" +0100")
	switch {
	case strings.HasPrefix(text, " UTC"):
		return len(" UTC")
	case len(text) < offset || !strings.HasPrefix(text, " +") && !strings.HasPrefix(text, " -") || strings.Trim(text[2:offset], "0123456789") != "":
		return 0
	}
	return len(text) - len(TrimZoneName(text[offset:]))
}

// TrimZoneName removes a leading " CEST" or " UTC".
func TrimZoneName(text string) string {
	rest := strings.TrimLeft(strings.TrimPrefix(text, " "), "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	name := text[:len(text)-len(rest)]
	isZone := name == " UTC" || len(name) >= len(" CET") && len(name) <= len(" CEST") && name[0] == ' ' && strings.HasSuffix(name, "T")
	if !isZone || rest != "" && rest[0] != ' ' && rest[0] != '\t' {
		return text
	}
	return rest
}

// HasZone reports whether a time that Parse accepts names its zone or needs none.
func HasZone(text string) bool {
	_, clock, found := strings.Cut(text, ":")
	return !found || strings.ContainsAny(clock, "Z+-") || strings.HasSuffix(clock, "UTC")
}

// parseEpoch takes the unit from the number of digits, and works on the digits
// because a float64 cannot hold nanoseconds.
func parseEpoch(text string) Stamp {
	const secondDigits, nanoDigits = 10, 19
	if strings.ContainsAny(text, "eE") {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return Stamp{}
		}
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole) < secondDigits || len(whole) > nanoDigits || (len(whole)-secondDigits)%3 != 0 {
		return Stamp{}
	}
	nanos, err := strconv.ParseInt((whole + fraction + "000000000")[:nanoDigits], 10, 64)
	at := time.Unix(0, nanos).UTC()
	switch {
	case err != nil || !plausible(at):
		return Stamp{}
	case at.Nanosecond() == 0:
		return Stamp{at, time.Second}
	}
	return Stamp{Time: at}
}

// plausible refuses the zero times that writers put for "never", and years that
// the store cannot hold.
func plausible(at time.Time) bool {
	const year2000, year2200 = 946684800, 7258118400
	return at.Unix() >= year2000 && at.Unix() < year2200
}
