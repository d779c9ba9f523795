package main

import "github.com/urfave/cli/v2"

func forgetCommand() *cli.Command {
	return &cli.Command{Name: "forget"}
}
