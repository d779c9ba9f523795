package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"backwake/queries"
)

// windowFlags select rows by cluster and time.
type windowFlags struct {
	spanFlags
	cluster string
}

func (f *windowFlags) flags() []cli.Flag {
	return append(f.spanFlags.flags(),
		&cli.StringFlag{Name: "cluster", Category: selectionCategory, Usage: "only the cluster `NAME`", Destination: &f.cluster})
}

func (f *windowFlags) window() (queries.Window, error) {
	window, err := f.spanFlags.window()
	if f.cluster != "" {
		window.Cluster = f.cluster
	}
	return window, err
}

const selectionCategory = "Selection:"

// spanFlags select rows by time alone.
type spanFlags struct {
	since, until string
}

func (f *spanFlags) flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "since", Category: selectionCategory, Destination: &f.since, Usage: "only from `WHEN`: an age such as 2h or 3d, a date, or a time (UTC unless it says)"},
		&cli.StringFlag{Name: "until", Category: selectionCategory, Destination: &f.until, Usage: "only up to `WHEN`"},
	}
}

func (f *spanFlags) window() (window queries.Window, err error) {
	window = queries.Everything
	now := time.Now()
	if window.Since, err = parseWhen("since", f.since, now); err != nil {
		return window, err
	}
	if window.Until, err = parseWhen("until", f.until, now); err != nil {
		return window, err
	}
	if !window.Until.IsZero() && window.Until.Before(window.Since) {
		return window, usagef("--until %s is before --since %s", f.until, f.since)
	}
	return window, nil
}

// parseWhen reads a flag that holds a time or an age. An empty one gives the zero time.
func parseWhen(flag, text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	when, err := queries.ParseWhen(text, now)
	if err != nil {
		return time.Time{}, usageError{fmt.Errorf("--%s: %w", flag, err)}
	}
	return when, nil
}
