package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/docket"
	"backwake/internal/store"
)

type explainOptions struct {
	reading  importFlags
	span     spanFlags
	analysis analysisFlags
	output   outputFlags
}

func explainCommand() *cli.Command {
	var opts explainOptions
	return &cli.Command{
		Name:      "explain",
		Usage:     "read logs and print what happened and why, keeping nothing",
		ArgsUsage: "PATH…",
		Description: `A path is a file, folder or archive in any format; - is standard input.

Examples:
   backwake explain evidence/
   kubectl logs -n kube-system deploy/cluster-autoscaler | backwake explain -
   backwake explain bundle.tar.gz --format html > report.html`,
		Flags:  slices.Concat(opts.reading.flags(), opts.span.flags(), opts.analysis.flags(), opts.output.flags()),
		Action: opts.run,
	}
}

func (o *explainOptions) run(c *cli.Context) error {
	window, err := o.span.window()
	if err != nil {
		return err
	}
	opts, err := o.analysis.options(window)
	if err != nil {
		return err
	}
	// A window is counted by the records' times.
	o.reading.opts.CountOnly = window.IsOpen()
	return withInputs(c, &o.reading, func(scratch *store.Store) error {
		var found docket.Docket
		defer found.Close()
		if err := analysis.Fill(c.Context, scratch.Reader(), opts, &found); err != nil {
			return err
		}
		return o.output.printDocket(c, scratch.Reader(), &found)
	})
}

// withInputs imports the command's arguments into a throwaway store. If some
// were refused, use still sees the rest, and the refusals are the error.
func withInputs(c *cli.Context, reading *importFlags, use func(*store.Store) error) error {
	return reading.load(c, store.Options{Scratch: true}, func(scratch *store.Store, result ingest.Result) error {
		refused := result.Err()
		if refused != nil && len(result.Inputs) == 0 {
			return refused
		}
		err := use(scratch)
		if refused != nil && (err == nil || errors.Is(err, errProblems)) {
			return refused
		}
		return err
	})
}
