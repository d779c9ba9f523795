package queries

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

var whenLayouts = []string{
	time.RFC3339Nano, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05.999999999", "2006-01-02T15:04", time.DateOnly,
}

var dateThenSpace = regexp.MustCompile(`^(\d{4}-\d\d-\d\d) `)

// ParseWhen reads an end of a window as users write it: an age before now such
// as 2h or 3d, a date, or a time, which is in UTC unless it says otherwise.
func ParseWhen(text string, now time.Time) (time.Time, error) {
	if age, err := model.ParseDuration(text); err == nil {
		return now.Add(-time.Duration(age)).UTC(), nil
	}
	stamp := dateThenSpace.ReplaceAllString(strings.TrimSuffix(text, " UTC"), "${1}T")
	for _, layout := range whenLayouts {
		if when, err := time.Parse(layout, stamp); err == nil {
			return when.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not an age such as 2h or 3d, nor a time such as 2026-05-05 or 2026-05-05T22:30:00Z", text)
}
