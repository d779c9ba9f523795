package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"backwake/ingest"
	"backwake/internal/report/rows"
	"backwake/internal/store"
	"backwake/parsers/clock"
	"backwake/schema"
)

type importOptions struct {
	store   storeFlags
	reading importFlags
	rows    rowsFlags
}

func importCommand() *cli.Command {
	var opts importOptions
	return &cli.Command{
		Name:      "import",
		Usage:     "add logs to the store, and print what each file held",
		ArgsUsage: "PATH…",
		Description: `A path is a file, folder or archive in any format; - is standard input.
It is safe to repeat. Importing a file again with other flags replaces it.

Examples:
   backwake import evidence/ bundle.tar.gz
   backwake import --cluster prod --year 2025 cluster-autoscaler.log
   kubectl get events -A -o json | backwake import -`,
		Flags:  slices.Concat(opts.store.flags(), opts.reading.flags(), opts.rows.flags()),
		Action: opts.run,
	}
}

func (o *importOptions) run(c *cli.Context) error {
	if err := o.store.check(); err != nil {
		return err
	}
	return o.reading.load(c, o.store.Options, func(_ *store.Store, result ingest.Result) (err error) {
		if len(result.Inputs) > 0 {
			err = printInputs(c.App.Writer, o.rows.format, result.Inputs)
		}
		printImportNotes(c.App.ErrWriter, result)
		return errors.Join(err, result.Err())
	})
}

// printInputs prints a row for each file.
func printInputs(out io.Writer, format rows.Format, inputs []ingest.Held) error {
	table := rows.NewWriter(out, format, "file", "sources", "records", "unrecognized", "rejected", "from", "to")
	for _, input := range inputs {
		var sources []schema.Source
		var records, unrecognized uint64
		var starts, ends clock.Span
		for _, tally := range input.Tallies {
			if tally.Source == schema.SourceUnrecognized {
				unrecognized += tally.Records
				continue
			}
			sources, records = append(sources, tally.Source), records+tally.Records
			starts.Add(tally.From)
			ends.Add(tally.To)
		}
		slices.Sort(sources)
		err := table.Write(input.Name, slices.Compact(sources), records, unrecognized, input.Rejected, schema.When(starts.From), schema.When(ends.To))
		if err != nil {
			return err
		}
	}
	return table.Close()
}

func printImportNotes(out io.Writer, result ingest.Result) {
	known, assumptions := 0, map[string]bool{}
	for _, input := range result.Inputs {
		if input.Known {
			known++
		}
		for _, assumption := range input.Assumptions {
			assumptions[assumption] = true
		}
	}
	if known > 0 {
		fmt.Fprintf(out, "The store already had %s.\n", english.Plural(known, "file", ""))
	}
	var notes []string
	for _, skipped := range result.Skipped {
		notes = append(notes, fmt.Sprintf("Skipped %s: %s.", skipped.Path, skipped.Reason))
	}
	printNotes(out, notes)
	for _, assumption := range slices.Sorted(maps.Keys(assumptions)) {
		fmt.Fprintln(out, assumption)
	}
}
