package main

import "github.com/urfave/cli/v2"

func simulateScaleDownCommand() *cli.Command {
	return &cli.Command{Name: "scale-down"}
}
