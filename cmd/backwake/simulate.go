package main

import "github.com/urfave/cli/v2"

func simulateCommand() *cli.Command {
	return &cli.Command{
		Name:  "simulate",
		Usage: "show what a controller would do with these manifests",
		Description: `Example:
   backwake simulate hpa hpa.yaml --from 80 --want 10`,
		Subcommands: []*cli.Command{simulateHPACommand(), simulateScaleDownCommand(), simulateHealthCheckCommand()},
		Action:      chooseCommand,
	}
}
