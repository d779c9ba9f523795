package main

import "github.com/urfave/cli/v2"

func streamCommand() *cli.Command {
	return &cli.Command{Name: "stream"}
}
