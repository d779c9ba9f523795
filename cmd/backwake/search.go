package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"backwake/parsers/search"
	"backwake/queries"
)

// mostContext bounds the lines that each match adds to a search.
const mostContext = 1000

type searchOptions struct {
	queries.SearchOptions
	store  storeFlags
	window windowFlags
	output rowsFlags
}

func searchCommand() *cli.Command {
	var opts searchOptions
	return &cli.Command{
		Name:      "search",
		Usage:     "find records by text and by field",
		ArgsUsage: "EXPR",
		Description: `An expression is words, "phrases", field=pattern and field!=pattern, all of which
must hold; OR, NOT and brackets combine them, and * stands for any text. The fields are
node, pod, namespace, group, source, level, cluster, emitter, caller, origin, since and until.

Examples:
   backwake search 'node=ip-10-* source=descheduler "Evicted pod" since=2h'
   backwake search 'level=error OR level=warning' --context 3`,
		Flags: slices.Concat(opts.store.flags(), opts.window.flags(), opts.output.flags(), []cli.Flag{
			&cli.UintFlag{Name: "context", Aliases: []string{"C"}, Destination: &opts.Context, Usage: "also print `N` lines on each side of a match"},
			&cli.UintFlag{Name: "limit", Destination: &opts.Limit, DefaultText: "all", Usage: "stop after the earliest `N` matches"},
		}),
		Action: opts.run,
	}
}

func (o *searchOptions) run(c *cli.Context) error {
	switch {
	case !c.Args().Present():
		return usagef("search needs an expression, such as: backwake search 'source=descheduler \"Evicted pod\"'")
	case o.Context > mostContext:
		return usagef("--context may be %d at most", mostContext)
	}
	window, err := o.window.window()
	if err != nil {
		return err
	}
	expression, now := search.Join(c.Args().Slice()), time.Now()
	found, err := search.Parse(expression, func(text string) (time.Time, error) { return queries.ParseWhen(text, now) })
	if mistake, ok := errors.AsType[*search.Error](err); ok {
		return usagef("%w\n  %s\n  %s^", err, expression, strings.Repeat(" ", mistake.Column-1))
	} else if err != nil {
		return usageError{err}
	}
	if found.Since.After(window.Since) {
		window.Since = found.Since
	}
	if window.Until.IsZero() || !found.Until.IsZero() && found.Until.Before(window.Until) {
		window.Until = found.Until
	}
	return printStatement(c, &o.store, &o.output, queries.Search(found.Filter, window, o.SearchOptions))
}
