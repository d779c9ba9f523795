package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"backwake/internal/report/rows"
	"backwake/queries"
)

type queryOptions struct {
	store  storeFlags
	window windowFlags
	output rowsFlags
	show   bool
}

func queryCommand() *cli.Command {
	var opts queryOptions
	return &cli.Command{
		Name:      "query",
		Usage:     "run a saved query, or list them",
		ArgsUsage: "[NAME [PARAMETER=VALUE…]]",
		Description: `Examples:
   backwake query
   backwake query evictions-by-actor namespace=shop --since 7d
   backwake query members-at at=2026-05-05T22:30:00Z --format json`,
		Flags: slices.Concat(opts.store.flags(), opts.window.flags(), opts.output.flags(), []cli.Flag{
			&cli.BoolFlag{Name: "show", Destination: &opts.show, DisableDefaultText: true, Usage: "print the query's SQL and its notes instead of running it"},
		}),
		Action: opts.run,
	}
}

func (o *queryOptions) run(c *cli.Context) error {
	all := queries.SavedQueries()
	if !c.Args().Present() {
		return listQueries(c.App.Writer, o.output.format, all)
	}
	found := slices.IndexFunc(all, func(s queries.Saved) bool { return s.Name == strings.ReplaceAll(c.Args().First(), "_", "-") })
	if found < 0 {
		return usagef("there is no saved query %q; `backwake query` lists them, and `backwake sql` runs your own", c.Args().First())
	}
	if o.show {
		_, err := fmt.Fprint(c.App.Writer, all[found].SQL)
		return err
	}
	window, err := o.window.window()
	if err != nil {
		return err
	}
	statement, err := all[found].Bind(window, c.Args().Tail(), time.Now())
	if err != nil {
		return usageError{err}
	}
	return printStatement(c, &o.store, &o.output, statement)
}

func listQueries(w io.Writer, format rows.Format, all []queries.Saved) error {
	out := rows.NewWriter(w, format, "name", "description", "parameters")
	for _, saved := range all {
		if err := out.Write(saved.Name, saved.Summary, saved.Usage()); err != nil {
			return err
		}
	}
	return out.Close()
}
