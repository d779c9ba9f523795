package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"backwake/internal/storetest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(sh|sql)\n(.*?)^```")
	commandLine = regexp.MustCompile(`(?m)^\s*(?:bin/)?backwake (.*)`)
	shellWord   = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	link        = regexp.MustCompile(`\]\(([^)#]*)(?:#[^)]*)?\)`)
	viewRow     = regexp.MustCompile("(?m)^\\| `(\\w+)` \\|.*\\| (`.*`) \\|$")
)

// manual reads the README and the docs, by absolute path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.IsDir() && path != root && slices.Contains([]string{".git", ".cache", "testdata"}, entry.Name()):
			return fs.SkipDir
		case err != nil || filepath.Ext(path) != ".md":
			return err
		}
		text, err := os.ReadFile(path)
		pages[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	for path, page := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s links to %s: %v", path, match[1], err)
			}
		}
	}
}

// TestCommandsInTheManualRun works in a folder that has the examples, and a
// recording as evidence/ and in the store.
func TestCommandsInTheManualRun(t *testing.T) {
	pages := manual(t)
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	recording := storetest.Recording(t, "flap-descheduler")
	t.Chdir(t.TempDir())
	for name, target := range map[string]string{"examples": examples, "evidence": filepath.Join(recording, "input")} {
		if err := os.Symlink(target, name); err != nil {
			t.Fatal(err)
		}
	}
	mustRun(t, "import", "evidence/")

	scripts := []string{helpExamples(newApp().Commands)}
	for path, page := range pages {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			if block[1] == "sql" {
				mustRun(t, "sql", block[2])
			} else {
				scripts = append(scripts, strings.ReplaceAll(block[2], "\\\n", " "))
			}
		}
		if filepath.Base(path) == "sql.md" {
			for _, row := range viewRow.FindAllStringSubmatch(page, -1) {
				mustRun(t, "sql", "SELECT "+row[2]+" FROM "+row[1]+" LIMIT 0")
			}
		}
	}
	done := map[string]bool{}
	for _, match := range commandLine.FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		if !done[match[1]] {
			done[match[1]] = true
			tryCommand(t, shellWords(match[1]))
		}
	}
}

func helpExamples(commands []*cli.Command) (text string) {
	for _, command := range commands {
		text += command.Description + "\n" + helpExamples(command.Subcommands)
	}
	return text
}

func mustRun(t *testing.T, args ...string) {
	t.Helper()
	if got := backwake(t, "", args...); got.status != exitDone {
		t.Errorf("%q: status %d: %s", args, got.status, got.stderr)
	}
}

// tryCommand runs an example. One that names a server or deletes has only its
// flags checked, and one that names the reader's own file or object may fail for
// want of it.
func tryCommand(t *testing.T, args []string) {
	t.Helper()
	if slices.ContainsFunc(args, func(arg string) bool {
		return arg == "stream" || arg == "forget" || strings.HasPrefix(arg, "--clickhouse")
	}) {
		mustRun(t, append(args, "--help")...)
		return
	}
	got := backwake(t, "SELECT 1", args...)
	namesItsOwn := slices.ContainsFunc(args[1:], func(arg string) bool {
		_, err := os.Stat(arg)
		return err != nil && strings.Contains(got.stderr, filepath.Base(arg))
	})
	if got.status == exitUsage || got.status == exitFailed && !namesItsOwn {
		t.Errorf("%q: status %d: %s", args, got.status, got.stderr)
	}
}

// shellWords splits a command up to its first pipe, redirection or comment.
func shellWords(line string) (words []string) {
	for _, word := range shellWord.FindAllString(line, -1) {
		if strings.ContainsAny(word[:1], "|<>#") {
			break
		}
		if strings.ContainsAny(word[:1], `'"`) {
			word = word[1 : len(word)-1]
		}
		words = append(words, word)
	}
	return words
}
