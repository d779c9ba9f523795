package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"backwake/correlate/story"
	"backwake/internal/analysis"
	"backwake/internal/store"
)

type whyOptions struct {
	store     storeFlags
	window    windowFlags
	output    outputFlags
	namespace string
}

func whyCommand() *cli.Command {
	var opts whyOptions
	namespace := &cli.StringFlag{
		Name: "namespace", Aliases: []string{"n"}, Category: selectionCategory, Destination: &opts.namespace,
		Usage: "look in `NAMESPACE`; needed only if several have the name",
	}
	return &cli.Command{
		Name:      "why",
		Usage:     "tell the story of one pod, node, workload, HPA or Service",
		ArgsUsage: "KIND/NAME",
		Description: `Tells its life in order, with the cause of each turn, from the store.
KIND is spelled as for kubectl.

Examples:
   backwake why pod/web-5d8f7c6b9-x2k4p -n shop
   backwake why node/ip-10-0-1-17.ec2.internal
   backwake why deploy/web --since 3d --format html > web.html`,
		Flags:  slices.Concat([]cli.Flag{namespace}, opts.store.flags(), opts.window.flags(), opts.output.flags()),
		Action: opts.run,
	}
}

func (o *whyOptions) run(c *cli.Context) error {
	if c.NArg() < 1 || c.NArg() > 2 {
		return usagef("name one object as KIND/NAME, such as pod/web-5d8f7c6b9-x2k4p or deploy/web")
	}
	subject, err := story.ParseSubject(strings.Join(c.Args().Slice(), "/"))
	if err != nil {
		return usageError{err}
	}
	if subject.Kind != story.KindNode {
		subject.Namespace = cmp.Or(subject.Namespace, o.namespace)
	}
	window, err := o.window.window()
	if err != nil {
		return err
	}
	return o.store.withExisting(c, func(opened *store.Store) error {
		found, err := analysis.Why(c.Context, opened.Reader(), window, subject)
		if err != nil {
			return err
		}
		return o.output.print(c, opened.Reader(), found)
	})
}
