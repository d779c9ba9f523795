package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"backwake/internal/engine"
)

// version is set by the linker.
var version string

const appDescription = `Start with the logs that you have, in any format:

   backwake explain cluster-autoscaler.log events.json

Exit status: 0 done; 1 failed, or an input was refused; 2 bad usage;
3 problems were found and --fail-on-problem was given.`

func newApp() *cli.App {
	app := &cli.App{
		Name:        "backwake",
		Usage:       "explain why a Kubernetes cluster did what it did",
		Description: appDescription,
		Version:     fmt.Sprintf("%s (engine: ClickHouse %s)", buildVersion(), engine.Version),
		Commands: []*cli.Command{
			explainCommand(), importCommand(), streamCommand(),
			reportCommand(), whyCommand(), simulateCommand(),
			searchCommand(), sqlCommand(), queryCommand(),
			statusCommand(), forgetCommand(), completionCommand(),
		},
		Action:       chooseCommand,
		OnUsageError: onUsageError,
		// SQL and selectors hold commas; see splitList.
		DisableSliceFlagSeparator: true,
		// run maps errors to exit statuses, after deferred calls have run.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	configure(app.Commands)
	return app
}

func configure(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = onUsageError
		// Otherwise a file named "h" or "help" would print help.
		command.HideHelpCommand = len(command.Subcommands) == 0
		configure(command.Subcommands)
	}
}

// chooseCommand is the action of a command line that names no known command.
func chooseCommand(c *cli.Context) error {
	if !c.Args().Present() {
		return cli.ShowSubcommandHelp(c)
	}
	return usagef("there is no command %q; run `%s --help` for the list", c.Args().First(), c.Command.HelpName)
}

func onUsageError(c *cli.Context, err error, _ bool) error {
	return usagef("%w; run `%s --help` for the flags", err, c.Command.HelpName)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return cmp.Or(version, "devel")
}
