package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"backwake/ingest"
	"backwake/internal/report/rows"
	"backwake/internal/store"
	"backwake/queries"
	"backwake/schema"
)

// rejectedSource is the row of status that counts what could not be read.
const rejectedSource = "rejected"

type statusOptions struct {
	store        storeFlags
	window       windowFlags
	rows         rowsFlags
	gaps, inputs bool
}

func statusCommand() *cli.Command {
	var opts statusOptions
	return &cli.Command{
		Name:  "status",
		Usage: "show what the store holds, and where it has gaps",
		Description: `A gap is a silence in a log of ten minutes or more, and three times as long
as its usual one, or input that was rejected or lost.

Examples:
   backwake status
   backwake status --gaps --cluster prod --since 7d
   backwake status --inputs --format json`,
		Flags: slices.Concat(opts.store.flags(), opts.window.flags(), opts.rows.flags(), []cli.Flag{
			&cli.BoolFlag{Name: "gaps", Category: "Output:", Destination: &opts.gaps, Usage: "list only the gaps"},
			&cli.BoolFlag{Name: "inputs", Category: "Output:", Destination: &opts.inputs, Usage: "list the imported files and streams"},
		}),
		Action: opts.run,
	}
}

func (o *statusOptions) run(c *cli.Context) error {
	window, err := o.window.window()
	switch {
	case err != nil:
		return err
	case c.Args().Present():
		return usagef("status takes no arguments; select with --cluster, --since and --until")
	case o.gaps && o.inputs:
		return usagef("give --gaps or --inputs, not both")
	}
	return o.store.withExisting(c, func(opened *store.Store) error {
		if o.inputs {
			return o.printInputs(c, opened)
		}
		status, err := readStatus(c.Context, opened.Reader(), window)
		switch {
		case err != nil:
			return err
		case o.gaps:
			return status.printGaps(c.App.Writer, o.rows.format)
		}
		return status.print(c.App.Writer, o.rows.format)
	})
}

func (o *statusOptions) printInputs(c *cli.Context, opened *store.Store) error {
	inputs, err := opened.CountedInputs(c.Context)
	if err != nil {
		return err
	}
	held := make([]ingest.Held, len(inputs))
	for i, input := range inputs {
		held[i] = ingest.Held{Input: input, Name: input.Path}
	}
	return printInputs(c.App.Writer, o.rows.format, held)
}

// storeStatus is what a store holds and lacks.
type storeStatus struct {
	counts  []schema.Tally
	gaps    []queries.Gap
	rejects []queries.RejectCount
}

func readStatus(ctx context.Context, reader *queries.Reader, window queries.Window) (status storeStatus, err error) {
	if status.counts, err = reader.SourceCounts(ctx, window); err != nil {
		return status, err
	}
	if status.gaps, err = reader.Gaps(ctx, window); err != nil {
		return status, err
	}
	status.rejects, err = reader.RejectCounts(ctx)
	return status, err
}

// print gives a row for each source. For people, the gaps follow if they are few.
func (s storeStatus) print(out io.Writer, format rows.Format) error {
	const fewGaps = 20
	if err := s.printSources(out, format); err != nil || format == rows.JSON || format == rows.CSV {
		return err
	}
	switch gaps := len(s.gaps) + len(s.rejects); {
	case gaps == 0:
		return nil
	case gaps > fewGaps:
		_, err := fmt.Fprintf(out, "\nRun `backwake status --gaps` to list the %d gaps.\n", gaps)
		return err
	}
	fmt.Fprintln(out)
	return s.printGaps(out, format)
}

func (s storeStatus) printSources(out io.Writer, format rows.Format) error {
	counts := slices.Clone(s.counts)
	rejected := schema.Tally{Source: rejectedSource}
	for _, reject := range s.rejects {
		rejected.Records += reject.Count
	}
	if rejected.Records > 0 {
		counts = append(counts, rejected)
	}
	total, gaps := schema.CountRecords(counts), map[queries.Gap]int{}
	for _, gap := range s.gaps {
		gaps[queries.Gap{Cluster: gap.Cluster, Source: gap.Source}]++
	}
	table := rows.NewWriter(out, format, "cluster", "source", "records", "percent", "from", "to", "gaps")
	for _, count := range counts {
		percent := math.Round(float64(count.Records)/float64(total)*1000) / 10
		err := table.Write(count.Cluster, count.Source, count.Records, percent, schema.When(count.From), schema.When(count.To),
			gaps[queries.Gap{Cluster: count.Cluster, Source: count.Source}])
		if err != nil {
			return err
		}
	}
	return table.Close()
}

func (s storeStatus) printGaps(out io.Writer, format rows.Format) error {
	table := rows.NewWriter(out, format, "cluster", "source", "from", "to", "gap")
	for _, gap := range s.gaps {
		if err := table.Write(gap.Cluster, gap.Source, gap.From, gap.To, "silent for "+gap.To.Sub(gap.From).Round(time.Second).String()); err != nil {
			return err
		}
	}
	for _, reject := range s.rejects {
		what := fmt.Sprintf("%s: %s", reject.Origin, reject.Reason)
		if reject.Count > 1 {
			what += fmt.Sprintf(" (and %d more)", reject.Count-1)
		}
		if err := table.Write(nil, rejectedSource, nil, nil, what); err != nil {
			return err
		}
	}
	return table.Close()
}
