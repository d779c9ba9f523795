package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst rewrites a command line as command, flags, arguments. Users put
// flags anywhere, but urfave/cli stops reading them at the first argument.
func flagsFirst(app *cli.App, args []string) []string {
	var names, flags, operands []string
	commands, takesValue := app.Commands, valueFlags(app.Commands)
	for i := 1; i < len(args); i++ {
		arg := args[i]
		switch found := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(arg) }); {
		case arg == "--":
			operands = append(operands, args[i+1:]...)
			i = len(args)
		case isFlag(arg):
			flags = append(flags, arg)
			if takesValue[strings.TrimLeft(arg, "-")] {
				if i++; i == len(args) {
					return slices.Concat(args[:1], names, flags) // The parser reports the missing value.
				}
				flags = append(flags, args[i])
			}
		case found >= 0 && len(operands) == 0:
			names, takesValue = append(names, arg), valueFlags(commands[found:found+1])
			commands = commands[found].Subcommands
		default:
			operands = append(operands, arg)
		}
	}
	if len(commands) > 0 && len(operands) > 0 {
		return slices.Concat(args[:1], names, operands) // An unknown command is the error to report.
	}
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		operands = nil // They would be taken for a topic of help.
	}
	if len(operands) > 0 {
		flags = append(flags, "--")
	}
	return slices.Concat(args[:1], names, flags, operands)
}

// isFlag tells a flag from "-", and from SQL that starts with a comment.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(name) > 1 && name[0] == '-' && !strings.ContainsAny(name, " \t\n")
}

// valueFlags names the flags of the commands that are followed by a value.
func valueFlags(commands []*cli.Command) map[string]bool {
	names := map[string]bool{}
	for _, command := range commands {
		for _, flag := range command.Flags {
			if documented, ok := flag.(cli.DocGenerationFlag); ok && documented.TakesValue() {
				for _, name := range flag.Names() {
					names[name] = true
				}
			}
		}
		for name := range valueFlags(command.Subcommands) {
			names[name] = true
		}
	}
	return names
}

// splitList reads a flag that may be repeated and may hold commas.
func splitList(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
}
