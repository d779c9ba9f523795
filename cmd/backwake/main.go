// Backwake tells a Kubernetes operator why the cluster did something, from the
// logs that they already hold.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"backwake/internal/engine"
	"backwake/internal/report/inert"
)

// The exit statuses.
const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitProblems = 3
)

// errProblems ends a command that found problems under --fail-on-problem.
var errProblems = errors.New("problems were found")

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func main() {
	engine.RunIfChild()
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app := newApp()
	app.Reader, app.Writer, app.ErrWriter = stdin, stdout, stderr
	err := app.RunContext(ctx, flagsFirst(app, args))
	_, badUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errProblems):
		return exitProblems
	case badUsage:
		printError(stderr, err)
		return exitUsage
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	printError(stderr, err)
	return exitFailed
}

func printError(stderr io.Writer, err error) {
	fmt.Fprintln(stderr, "backwake:", inert.Block(err.Error()))
}
