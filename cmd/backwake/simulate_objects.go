package main

import (
	"github.com/urfave/cli/v2"

	"backwake/correlate"
	"backwake/internal/analysis"
	"backwake/internal/store"
	"backwake/queries"
	"backwake/schema"
)

// simulateOn imports the command's arguments, and prints what a simulation
// makes of the objects of one kind among them.
func simulateOn(c *cli.Context, reading *importFlags, output *outputFlags, kind string, simulation func([]schema.Object) (correlate.Findings, error)) error {
	return withInputs(c, reading, func(scratch *store.Store) error {
		objects, err := scratch.Reader().Objects(c.Context, queries.Everything, queries.ObjectFilter{Kinds: []string{kind}})
		if err != nil {
			return err
		}
		found, err := simulation(objects)
		if err != nil {
			return err
		}
		coverage, err := analysis.Coverage(c.Context, scratch.Reader())
		if err != nil {
			return err
		}
		// The steps are the answer, so none is folded away.
		output.Full = true
		return output.print(c, scratch.Reader(), analysis.ReportOf(found, coverage))
	})
}
