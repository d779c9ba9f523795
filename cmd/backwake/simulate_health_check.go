package main

import "github.com/urfave/cli/v2"

func simulateHealthCheckCommand() *cli.Command {
	return &cli.Command{Name: "health-check"}
}
