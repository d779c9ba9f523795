package main

import (
	"github.com/urfave/cli/v2"

	"backwake/internal/docket"
	"backwake/internal/report"
	"backwake/queries"
	"backwake/schema"
)

// outputFlags say how a report is printed.
type outputFlags struct {
	report.Options
	failOnProblem bool
}

func (f *outputFlags) flags() []cli.Flag {
	const category = "Output:"
	return []cli.Flag{
		&cli.StringFlag{
			Name: "format", Aliases: []string{"o"}, Category: category, Value: string(report.Text),
			Usage: "print as `FORMAT`: text, json, markdown or html",
			Action: func(_ *cli.Context, name string) (err error) {
				if f.Format, err = report.ParseFormat(name); err != nil {
					return usageError{err}
				}
				return nil
			},
		},
		&cli.BoolFlag{Name: "all", Category: category, Destination: &f.All, DisableDefaultText: true, Usage: "also print ordinary actions beside the problems"},
		&cli.BoolFlag{Name: "full", Category: category, Destination: &f.Full, DisableDefaultText: true, Usage: "fold nothing: print every row and all the evidence"},
		&cli.BoolFlag{Name: "redact", Category: category, Destination: &f.Redact, DisableDefaultText: true, Usage: "swap names and addresses for stable pseudonyms"},
		&cli.BoolFlag{Name: "fail-on-problem", Category: category, Destination: &f.failOnProblem, DisableDefaultText: true, Usage: "exit with status 3 if a problem is found"},
	}
}

// print is printDocket for a report that is in memory.
func (f *outputFlags) print(c *cli.Context, reader *queries.Reader, found schema.Report) error {
	listed := docket.Of(found)
	defer listed.Close()
	return f.printDocket(c, reader, listed)
}

// printDocket writes the report. The reader, which may be nil, gives the names to redact.
func (f *outputFlags) printDocket(c *cli.Context, reader *queries.Reader, found *docket.Docket) (err error) {
	if f.Redact && reader != nil {
		if f.Names, err = reader.Names(c.Context); err != nil {
			return err
		}
	}
	if err := report.Write(c.App.Writer, found, f.Options); err != nil {
		return err
	}
	if f.failOnProblem && found.HasProblem() {
		return errProblems
	}
	return nil
}
