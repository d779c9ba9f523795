package outline

import "time"

const (
	dayLayout    = "Jan 2"
	dateLayout   = "Jan 2 2006"
	minuteLayout = "15:04"
)

// Span gives "May 5 22:42 to May 6 00:30 UTC". Either end may be unknown,
// and without both it is empty.
func Span(from, to *time.Time) string {
	return span(from, to, dayLayout)
}

func span(from, to *time.Time, day string) string {
	if from == nil {
		from = to
	}
	if to == nil {
		to = from
	}
	if from == nil {
		return ""
	}
	start, end := from.UTC(), to.UTC()
	if start.Year() != end.Year() {
		day = dateLayout
	}
	text := start.Format(day + " " + minuteLayout)
	switch {
	case !sameDay(start, end):
		text += " to " + end.Format(day+" "+minuteLayout)
	case start.Format(minuteLayout) != end.Format(minuteLayout):
		text += " to " + end.Format(minuteLayout)
	}
	return text + " UTC"
}

// clock gives the time of a step, with the day if the step before had another.
func clock(at, before *time.Time) string {
	switch {
	case at == nil:
		return ""
	case before != nil && sameDay(at.UTC(), before.UTC()):
		return at.UTC().Format(time.TimeOnly)
	}
	return at.UTC().Format(dayLayout + " " + time.TimeOnly)
}

func sameDay(a, b time.Time) bool {
	return a.Year() == b.Year() && a.YearDay() == b.YearDay()
}
