package main

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"backwake/queries"
)

// The scripts ask "completion --after LINE --word WORD" what may come next.
// urfave/cli's own hook runs the line itself once it has a "--", and knows no
// values of flags.
//
//go:embed completions
var completionScripts embed.FS

func completionCommand() *cli.Command {
	var after, word string
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script for bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: `Examples:
   source <(backwake completion bash)
   backwake completion fish > ~/.config/fish/completions/backwake.fish`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "after", Hidden: true, Destination: &after},
			&cli.StringFlag{Name: "word", Hidden: true, Destination: &word},
		},
		Action: func(c *cli.Context) error {
			if c.IsSet("after") {
				candidates := slices.DeleteFunc(completions(c.App, strings.Fields(after), word), func(s string) bool { return !strings.HasPrefix(s, word) })
				_, err := fmt.Fprint(c.App.Writer, strings.Join(append(candidates, ""), "\n"))
				return err
			}
			script, err := completionScripts.ReadFile("completions/" + c.Args().First())
			if err != nil {
				return usagef("completion needs the name of a shell: bash, zsh or fish")
			}
			_, err = c.App.Writer.Write(script)
			return err
		},
	}
}

// completions lists what may follow some words. Where it has nothing, the shell offers files.
func completions(app *cli.App, before []string, word string) []string {
	command, last := &cli.Command{Subcommands: app.Commands, Flags: app.Flags}, ""
	for _, last = range before {
		if sub := command.Command(last); sub != nil {
			command = sub
		}
	}
	var names []string
	switch {
	case last == "--format" || last == "-o":
		return formatsOf(command)
	case last == "--kind":
		return strings.Split(kindNames(), ", ")
	case valueFlags([]*cli.Command{command})[strings.TrimLeft(last, "-")] && isFlag(last):
	case strings.HasPrefix(word, "-"):
		for _, flag := range command.VisibleFlags() {
			names = append(names, "--"+flag.Names()[0])
		}
	case command.Name == "completion":
		return []string{"bash", "fish", "zsh"}
	case command.Name == "query":
		for _, saved := range queries.SavedQueries() {
			names = append(names, saved.Name)
		}
	default:
		for _, sub := range command.VisibleCommands() {
			names = append(names, sub.Name)
		}
	}
	return names
}

// formatsOf reads the formats from the end of the flag's help: "a, b or c".
func formatsOf(command *cli.Command) []string {
	for _, flag := range command.Flags {
		if documented, ok := flag.(cli.DocGenerationFlag); ok && flag.Names()[0] == "format" {
			_, list, _ := strings.Cut(documented.GetUsage(), ": ")
			return splitList([]string{strings.Replace(list, " or ", ", ", 1)})
		}
	}
	return nil
}
