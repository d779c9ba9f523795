package clock

import "time"

const (
	// leapYear numbers the days of any year.
	leapYear = 2000
	yearDays = 366
	leapDay  = 31 + 28
	// longPause is a pause in a log that its year may be taken to end in.
	longPause = 31
)

var monthStarts = [...]int{1: 0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335}

// days is the days of the year that a log has lines on. They form a circle,
// which has to be cut somewhere for one day to be the oldest.
type days struct {
	seen         [yearDays]bool
	count, first int
}

func dayNumber(month time.Month, monthDay int) int {
	return (monthStarts[month] + monthDay - 1) % yearDays
}

func (d *days) add(month time.Month, monthDay int) {
	number := dayNumber(month, monthDay)
	if d.count == 0 {
		d.first = number
	}
	d.seen[number] = true
	d.count++
}

// next returns the nearest day with lines in a direction, and how far it is.
func (d *days) next(from, direction int) (number, distance int) {
	for distance = 1; ; distance++ {
		if number = (from + direction*distance + yearDays) % yearDays; d.seen[number] {
			return number, distance
		}
	}
}

func (d *days) pauseBefore(number int) int {
	_, distance := d.next(number, -1)
	return distance
}

// oldest returns the day after a long pause: the first of the preferred days
// that follows one, else the day after the longest.
func (d *days) oldest(preferred ...int) int {
	for _, number := range preferred {
		if d.pauseBefore(number) >= longPause {
			return number
		}
	}
	best := d.first
	for number, seen := range d.seen {
		if seen && d.pauseBefore(number) > d.pauseBefore(best) {
			best = number
		}
	}
	return best
}

// span places the log with its oldest day in a year. It fails if that leaves
// lines on a 29 February that did not happen.
func (d *days) span(oldest, year int) (Span, bool) {
	date := func(number int) time.Time {
		template := time.Date(leapYear, time.January, 1+number, 0, 0, 0, 0, time.UTC)
		if number < oldest {
			return template.AddDate(year+1-leapYear, 0, 0)
		}
		return template.AddDate(year-leapYear, 0, 0)
	}
	newest, _ := d.next(oldest, -1)
	return Span{date(oldest), date(newest).Add(day)}, !d.seen[leapDay] || date(leapDay).Month() == time.February
}
