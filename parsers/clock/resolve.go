package clock

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// FirstYear is when Kubernetes began. An earlier date on a file is a default.
	FirstYear = 2014
	// neighbourhood is how close another input must be to lend its year.
	neighbourhood = 45 * day
	fromItself    = "the dated records in it"
	fromOthers    = "the dated inputs given with it"
)

// AssumedUTC is the assumption made of a log that shows no zone.
const AssumedUTC = "The log has no time zone; UTC was assumed. Use --timezone to change it."

// Given is what is known of an input from outside it.
type Given struct {
	// Year and Zone are the user's, if set.
	Year int
	Zone *time.Location
	// CaptureName says where Clues.CapturedAt is from: "the file's date".
	CaptureName string
	// Others span the dated logs and events given with it.
	Others []Span
	// Listed has the latest time in each list of objects given with it. A manifest
	// may be years old, so only the very day counts.
	Listed []Span
}

// Choice is how an input's lines are dated, and which parts of that are guesses.
type Choice struct {
	Calendar
	yearGuess, zoneGuess string
}

// Assumptions states the guesses that lines relied on.
func (c Choice) Assumptions(used Use) []string {
	var sentences []string
	if used.Year && c.yearGuess != "" {
		sentences = append(sentences, c.yearGuess)
	}
	if used.Zone && c.zoneGuess != "" {
		sentences = append(sentences, c.zoneGuess)
	}
	return sentences
}

// Known returns the span of the input as far as it shows its own year.
func (c *Clues) Known() Span {
	known := c.Dated
	if span, ok := c.ownSpan(); ok {
		known.Add(span.From)
		known.Add(span.To)
	}
	return known
}

// Resolve chooses the year and the zone: the user's, else what the input shows,
// else the year of the inputs given with it, else UTC and the latest year that
// is not after the file's own time.
func (c *Clues) Resolve(given Given) Choice {
	choice := c.resolveZone(given.Zone)
	choice.FixedYear = given.Year != 0
	span, source := c.resolveYear(given)
	// The twelve months are centred on the lines met, for the sake of the others.
	choice.Until = span.To.Add(max(0, 365*day-span.To.Sub(span.From)) / 2).Add(-time.Hour)
	if !c.Yearless() && !choice.FixedYear && source == given.CaptureName {
		choice.Until = span.To
	}
	if source != "" {
		years := fmt.Sprint(span.From.Year())
		if last := span.To.Add(-time.Hour).Year(); last > span.From.Year() && c.Yearless() {
			years = fmt.Sprintf("%s, running into %d,", years, last)
		}
		choice.yearGuess = fmt.Sprintf("The log has no year; %s was taken from %s. Use --year to change it.", years, source)
	}
	return choice
}

func (c *Clues) resolveZone(given *time.Location) Choice {
	if given != nil {
		return Choice{Calendar: Calendar{Zone: given}}
	}
	var agreeing int
	var usual time.Duration
	for _, offset := range slices.Sorted(maps.Keys(c.offsets)) {
		if agreeing += c.offsets[offset]; c.offsets[offset] > c.offsets[usual] {
			usual = offset
		}
	}
	switch {
	case agreeing*2 > c.stamped:
		return Choice{Calendar: Calendar{Zone: time.FixedZone("", int(usual/time.Second)), ZoneFromEnvelope: true}}
	case !c.ownClock.IsZero():
		_, offset := c.ownClock.Zone()
		return Choice{Calendar: Calendar{Zone: time.FixedZone("", offset)}}
	}
	return Choice{
		Calendar:  Calendar{Zone: time.UTC, ZoneFromEnvelope: c.stamped == 0},
		zoneGuess: AssumedUTC,
	}
}

// resolveYear places the lines, and says by what if that is a guess.
func (c *Clues) resolveYear(given Given) (Span, string) {
	if !c.Yearless() {
		return c.unseenYear(given)
	}
	if given.Year != 0 {
		span, _ := c.days.span(c.days.oldest(c.days.first), given.Year)
		return span, ""
	}
	if span, ok := c.ownSpan(); ok {
		return span, ""
	}
	if span, ok := c.nearest([]Span{c.Dated}, neighbourhood); ok {
		return span, fromItself
	}
	if span, ok := c.nearest(given.Others, neighbourhood); ok {
		return span, fromOthers
	}
	latest := c.latestBefore(c.CapturedAt.UTC().Add(day))
	if span, ok := c.nearest(given.Listed, day); ok && c.CapturedAt.Sub(latest.To) > day {
		return span, fromOthers
	}
	return latest, given.CaptureName
}

// unseenYear places any yearless lines of an input whose sample had none.
func (c *Clues) unseenYear(given Given) (Span, string) {
	switch {
	case given.Year != 0 && c.stamped > 0 && !c.Dated.From.IsZero():
		start := c.Dated.From.AddDate(given.Year-c.Dated.From.Year(), 0, 0)
		return Span{start, start.Add(c.Dated.To.Sub(c.Dated.From))}, ""
	case given.Year != 0:
		start := time.Date(given.Year, time.January, 1, 0, 0, 0, 0, time.UTC)
		return Span{start, start.AddDate(1, 0, 0)}, ""
	case !c.Dated.To.IsZero():
		return Span{c.Dated.To, c.Dated.To}, fromItself
	}
	return Span{c.CapturedAt, c.CapturedAt.UTC().Add(day)}, given.CaptureName
}

// latestBefore places the lines in the latest year that leaves none after a day.
func (c *Clues) latestBefore(limit time.Time) Span {
	afterLimit, _ := c.days.next(dayNumber(limit.Month(), limit.Day()), 1)
	oldest := c.days.oldest(afterLimit, c.days.first)
	for year := limit.Year(); ; year-- {
		if span, ok := c.days.span(oldest, year); ok && !span.To.Add(-day).After(limit) {
			return span
		}
	}
}

// ownSpan places the lines by a date that the input itself holds.
func (c *Clues) ownSpan() (Span, bool) {
	for _, clue := range []Span{{c.ownClock, c.ownClock}, c.Dated, {c.mentioned, c.mentioned}} {
		if span, ok := c.nearest([]Span{clue}, day); ok {
			return span, true
		}
	}
	return Span{}, false
}

// nearest places the lines as close as they come to one of the spans, and in the
// latest year if several do as well.
func (c *Clues) nearest(others []Span, within time.Duration) (best Span, found bool) {
	var all Span
	for _, other := range others {
		all.Add(other.From)
		all.Add(other.To)
	}
	if !c.Yearless() || all.From.IsZero() {
		return Span{}, false
	}
	oldest := c.days.oldest(c.days.first)
	for year := max(all.From.Year(), FirstYear) - 1; year <= all.To.Year()+1; year++ {
		span, ok := c.days.span(oldest, year)
		for _, other := range others {
			if distance := span.distance(other); ok && distance <= within {
				best, found, within = span, true, distance
			}
		}
	}
	return best, found
}
