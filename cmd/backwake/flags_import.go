package main

import (
	"github.com/urfave/cli/v2"

	"backwake/ingest"
)

// importFlags say how inputs are read.
type importFlags struct {
	opts ingest.Options
}

func (f *importFlags) flags() []cli.Flag {
	const category = "Reading:"
	return []cli.Flag{
		&cli.StringFlag{Name: "cluster", Category: category, Destination: &f.opts.Cluster, Usage: "file the records under the cluster `NAME`"},
		&cli.IntFlag{Name: "year", Category: category, Destination: &f.opts.Year, Usage: "the `YEAR` of log lines that state none"},
	}
}

// check finds mistakes on the command line before a store is opened.
func (f *importFlags) check(c *cli.Context) error {
	if !c.Args().Present() {
		return usagef("name a file or folder to read, or - for standard input")
	}
	return nil
}

// load imports the command's arguments.
func (f *importFlags) load(c *cli.Context, sink ingest.Sink) (ingest.Result, error) {
	f.opts.Stdin = c.App.Reader
	return ingest.Import(c.Context, sink, c.Args().Slice(), f.opts)
}
