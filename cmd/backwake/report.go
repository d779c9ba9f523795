package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"backwake/internal/docket"
	"backwake/internal/store"
	"backwake/schema"
)

type reportOptions struct {
	store    storeFlags
	window   windowFlags
	analysis analysisFlags
	output   outputFlags
}

func reportCommand() *cli.Command {
	var opts reportOptions
	return &cli.Command{
		Name:      "report",
		Usage:     "print what happened and why, from the store",
		ArgsUsage: "[ID]",
		Description: `With an incident's id, prints that incident with all of its evidence.

Examples:
   backwake report --since 2h
   backwake report --kind node-flapping --format markdown --redact`,
		Flags:  slices.Concat(opts.store.flags(), opts.window.flags(), opts.analysis.flags(), opts.output.flags()),
		Action: opts.run,
	}
}

func (o *reportOptions) run(c *cli.Context) error {
	if c.NArg() > 1 {
		return usagef("report takes one incident id at most; to read files, use `backwake explain PATH…`")
	}
	window, err := o.window.window()
	if err != nil {
		return err
	}
	opts, err := o.analysis.options(window)
	if err != nil {
		return err
	}
	return o.store.withExisting(c, func(opened *store.Store) error {
		var found docket.Docket
		defer found.Close()
		if err := correlateStore(c.Context, opened, opts, &found); err != nil {
			return err
		}
		o.output.Stored = true
		if c.Args().Present() {
			o.output.Full = true
			if err := keepOnly(&found, c.Args().First()); err != nil {
				return err
			}
		}
		return o.output.printDocket(c, opened.Reader(), &found)
	})
}

func keepOnly(found *docket.Docket, id string) error {
	found.Keep(func(incident schema.Heading) bool { return strings.HasPrefix(incident.ID, id) })
	if found.Len() == 0 {
		return fmt.Errorf("there is no incident %q; `backwake report --all` lists them, and `backwake explain PATH` reads a file", id)
	}
	found.Frame.Checked, found.Frame.Missing = nil, nil
	return nil
}
