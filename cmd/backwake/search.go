package main

import "github.com/urfave/cli/v2"

func searchCommand() *cli.Command {
	return &cli.Command{Name: "search"}
}
