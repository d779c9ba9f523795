package correlate

import (
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"
)

// listedNames is how many names a sentence gives before it counts the rest.
const listedNames = 3

// Count gives "1 pod" or "4 pods".
func Count(n int, singular string) string {
	return english.Plural(n, singular, "")
}

// List gives "a and b", or "a, b, c and 5 more".
func List(names []string) string {
	if len(names) > listedNames+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listedNames], ", "), len(names)-listedNames)
	}
	return english.WordSeries(names, "and")
}

// Duration gives "24s", "18m04s" or "2h05m".
func Duration(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%dm%02ds", seconds/60, seconds%60), "00s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60), "00m")
}

// Clock gives a time as tables and sentences show it, in UTC.
func Clock(t time.Time) string {
	if t.IsZero() {
		return "undated"
	}
	return t.UTC().Format("Jan 2 15:04:05")
}

// GroupLabel gives a node group's name without the URL that Compute Engine puts before it.
func GroupLabel(group string) string {
	if _, name, found := strings.Cut(group, "/instanceGroups/"); found {
		return name
	}
	return group
}

// Shell quotes a name from a log for a command that the user may paste.
func Shell(word string) string {
	return shellescape.Quote(word)
}

// YAML quotes a name from a log, where it has to be, for a manifest.
func YAML(word string) string {
	plain := word != "" && word[0] >= 'A' && word[0] <= 'z' && Shell(word) == word && !strings.HasSuffix(word, ":")
	switch strings.ToLower(word) {
	case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		plain = false
	}
	if plain {
		return word
	}
	return fmt.Sprintf("%q", word)
}
