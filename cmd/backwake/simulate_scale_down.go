package main

import (
	"cmp"
	"math"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"backwake/correlate"
	"backwake/correlate/scaledown"
	"backwake/schema"
)

type simulateScaleDownOptions struct {
	reading      importFlags
	output       outputFlags
	workload, at string
	to           int
}

func simulateScaleDownCommand() *cli.Command {
	var opts simulateScaleDownOptions
	own := []cli.Flag{
		&cli.StringFlag{Name: "workload", Destination: &opts.workload, Usage: "the Deployment, ReplicaSet or ReplicationController `NS/NAME`"},
		&cli.IntFlag{Name: "to", Destination: &opts.to, DefaultText: "none", Usage: "scale down to `N` replicas"},
		&cli.StringFlag{Name: "at", Destination: &opts.at, DefaultText: "now for a fresh listing, else its own time", Usage: "scale down at `WHEN`, which sets the pods' ages"},
	}
	return &cli.Command{
		Name:      "scale-down",
		Usage:     "show which pods a scale-down would delete, and why",
		ArgsUsage: "PATH…",
		Description: `Examples:
   kubectl -n shop get pods -o json | backwake simulate scale-down - --workload shop/web --to 2`,
		Flags:  slices.Concat(own, opts.reading.flags(), opts.output.flags()),
		Action: opts.run,
	}
}

func (o *simulateScaleDownOptions) run(c *cli.Context) error {
	if o.workload == "" || !c.IsSet("to") || o.to < 0 || o.to > math.MaxInt32 {
		return usagef("give the workload and its new size, such as --workload shop/web --to 2")
	}
	at, err := parseWhen("at", o.at, time.Now())
	if err != nil {
		return err
	}
	return simulateOn(c, &o.reading, &o.output, "Pod", func(pods []schema.Object) (correlate.Findings, error) {
		at := cmp.Or(at, o.reading.opts.CapturedAt)
		if at.IsZero() && slices.ContainsFunc(c.Args().Slice(), isFresh) {
			at = time.Now()
		}
		return scaledown.Simulate(scaledown.Simulation{Pods: pods, Workload: schema.ParseRef("", o.workload), To: int32(o.to), At: at})
	})
}

// isFresh reports whether an input was just taken, and so is about the present.
func isFresh(path string) bool {
	const fresh = 15 * time.Minute
	info, err := os.Stat(path)
	return path == "-" || err == nil && time.Since(info.ModTime()) < fresh
}
