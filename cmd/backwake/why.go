package main

import "github.com/urfave/cli/v2"

func whyCommand() *cli.Command {
	return &cli.Command{Name: "why"}
}
