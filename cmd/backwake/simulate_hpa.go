package main

import "github.com/urfave/cli/v2"

func simulateHPACommand() *cli.Command {
	return &cli.Command{Name: "hpa"}
}
