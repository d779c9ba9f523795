package main

import (
	"github.com/urfave/cli/v2"

	"backwake/internal/report/rows"
)

// rowsFlags say how rows are printed.
type rowsFlags struct {
	format rows.Format
}

func (f *rowsFlags) flags() []cli.Flag {
	return []cli.Flag{&cli.StringFlag{
		Name: "format", Aliases: []string{"o"}, Category: "Output:", Value: string(rows.Table),
		Usage: "print as `FORMAT`: table, json or csv",
		Action: func(_ *cli.Context, name string) (err error) {
			if f.format, err = rows.ParseFormat(name); err != nil {
				return usageError{err}
			}
			return nil
		},
	}}
}
