package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestCompletions(t *testing.T) {
	for _, test := range []struct{ after, word, want string }{
		{"", "s", "stream simulate search sql status"},
		{"simulate", "h", "hpa health-check"},
		{"explain a.log", "--f", "--format --full --fail-on-problem"},
		{"explain --format", "", "text json markdown html"},
		{"sql -o", "", "table json csv"},
		{"report --kind", "node", "node-flapping"},
		{"query --since 2h", "who", "who-pins-nodes"},
		{"query --data", "", ""},
		{"explain", "", ""},
		{"completion", "", "bash fish zsh"},
	} {
		got := backwake(t, "", "completion", "--after", test.after, "--word", test.word)
		if strings.Join(strings.Fields(got.stdout), " ") != test.want {
			t.Errorf("%q then %q: got %+v, want %s", test.after, test.word, got, test.want)
		}
	}
	for _, shell := range []string{"bash", "fish", "zsh"} {
		if got := backwake(t, "", "completion", shell); !strings.Contains(got.stdout, "backwake completion --after") {
			t.Errorf("%s: got %+v", shell, got)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(path string, commands []*cli.Command)
	check = func(path string, commands []*cli.Command) {
		for _, command := range commands {
			line := path + " " + command.Name
			if _, examples, _ := strings.Cut(command.Description, "Example"); !strings.Contains(examples, line) {
				t.Errorf("the help of %q has no example", line)
			}
			check(line, command.Subcommands)
		}
	}
	check("backwake", newApp().Commands)
}
