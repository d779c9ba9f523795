package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/schema"
)

type simulateHPAOptions struct {
	reading    importFlags
	output     outputFlags
	name       string
	from, want int
}

func simulateHPACommand() *cli.Command {
	var opts simulateHPAOptions
	own := []cli.Flag{
		&cli.IntFlag{Name: "from", Destination: &opts.from, DefaultText: "none", Usage: "start from `N` replicas"},
		&cli.IntFlag{Name: "want", Destination: &opts.want, DefaultText: "none", Usage: "let the metrics ask for `N` replicas"},
		&cli.StringFlag{Name: "hpa", Destination: &opts.name, Usage: "only the HPA `NS/NAME`, if the input holds several"},
	}
	return &cli.Command{
		Name:      "hpa",
		Usage:     "show the steps that an HPA would take, and what binds each",
		ArgsUsage: "PATH…",
		Description: `Examples:
   backwake simulate hpa hpa.yaml --from 80 --want 10
   kubectl get hpa web -o yaml | backwake simulate hpa - --from 2 --want 40`,
		Flags:  slices.Concat(own, opts.reading.flags(), opts.output.flags()),
		Action: opts.run,
	}
}

func (o *simulateHPAOptions) run(c *cli.Context) error {
	if !c.IsSet("from") || !c.IsSet("want") {
		return usagef("give the size to start from and the size that the metrics ask for, such as --from 80 --want 10")
	}
	if min(o.from, o.want) < 0 || max(o.from, o.want) > hpa.MaxSimulatedSize {
		return usagef("--from and --want must be between 0 and %d", hpa.MaxSimulatedSize)
	}
	return simulateOn(c, &o.reading, &o.output, hpa.Kind, func(hpas []schema.Object) (correlate.Findings, error) {
		return hpa.Simulate(hpa.Simulation{HPAs: hpas, Name: o.name, From: int32(o.from), Want: int32(o.want)})
	})
}
