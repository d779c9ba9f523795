package kubectl

import (
	"time"

	"backwake/parsers/kubeevent"
	"backwake/parsers/stamp"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

var units = map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day, 'y': year}

// finerUnits are the ranges in which kubectl prints a second unit unless it is
// zero, so that "5m" means 5m0s.
var finerUnits = []struct{ from, to, unit time.Duration }{
	{2 * time.Minute, 10 * time.Minute, time.Second},
	{3 * time.Hour, 8 * time.Hour, time.Minute},
	{2 * day, 8 * day, time.Hour},
	{2 * year, 8 * year, day},
}

// age is a truncated duration: at least least, and less than least plus unit.
type age struct{ least, unit time.Duration }

// parseAge reads "95s", "2m10s" or "3d9h".
func parseAge(text string) (age, bool) {
	const longest, oldest = len("1000d23h"), 25 * year
	if len(text) > longest {
		return age{}, false
	}
	var parsed age
	number, digits := time.Duration(0), 0
	for i := range len(text) {
		if c := text[i]; c >= '0' && c <= '9' {
			number, digits = number*10+time.Duration(c-'0'), digits+1
			continue
		}
		unit := units[text[i]]
		if unit == 0 || digits == 0 || number > oldest/unit {
			return age{}, false
		}
		parsed = age{parsed.least + number*unit, unit}
		number, digits = 0, 0
	}
	for _, finer := range finerUnits {
		if parsed.least >= finer.from && parsed.least < finer.to && parsed.unit > finer.unit && parsed.unit <= finer.from {
			parsed.unit = finer.unit
		}
	}
	return parsed, digits == 0 && parsed.unit != 0
}

// before gives the interval in which something of this age happened. It is a
// second longer than the unit, because most Events have whole-second times.
func (a age) before(now time.Time) stamp.Stamp {
	return stamp.Stamp{Time: now.UTC().Truncate(time.Second).Add(-a.least - a.unit), Slack: a.unit + time.Second}
}

// moment is a time cell: an age, a time, or neither.
type moment struct {
	age age
	at  stamp.Stamp
}

func parseMoment(cell string) (moment, bool) {
	if relative, ok := parseAge(cell); ok {
		return moment{age: relative}, true
	}
	if at, rest, ok := stamp.Cut(cell); ok && rest == "" {
		return moment{at: at}, true
	}
	return moment{}, isBlank(cell)
}

func (m moment) resolve(now time.Time) stamp.Stamp {
	if m.age.unit == 0 || now.IsZero() {
		return m.at
	}
	return m.age.before(now)
}

// date gives an Event its times. The name of an Event holds its exact first
// time, which outranks a capture time that was only guessed.
func (r *Reader) date(event *kubeevent.Event, first, last moment) {
	const tolerance = 2 * time.Second
	event.First, event.Last = first.resolve(r.CapturedAt), last.resolve(r.CapturedAt)
	named := stamp.Stamp{Time: kubeevent.NamedTime(event.Name)}
	offset := named.Time.Sub(event.First.Time)
	agrees := offset > -tolerance && offset < event.First.Slack+tolerance
	if named.IsZero() || first.age.unit == 0 || !agrees && !r.Guessed {
		r.UsedCaptureTime = r.UsedCaptureTime || first.age.unit != 0 || last.age.unit != 0
		return
	}

	event.First = named
	switch {
	case event.Count <= 1 && first == last:
		event.Last = named
	case agrees:
		r.UsedCaptureTime = true
	case last.age.unit != 0:
		event.Last = last.age.before(named.Time.Add(first.age.least))
		event.Last.Slack += first.age.unit
	}
	// Nothing can have happened before the first time.
	if early := named.Time.Truncate(time.Second).Sub(event.Last.Time); early > 0 && !event.Last.IsZero() {
		event.Last = stamp.Stamp{Time: event.Last.Time.Add(early), Slack: max(event.Last.Slack-early, tolerance)}
	}
}
