package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"backwake/internal/analysis"
	"backwake/internal/store"
)

type simulateHealthCheckOptions struct {
	reading importFlags
	output  outputFlags
}

func simulateHealthCheckCommand() *cli.Command {
	var opts simulateHealthCheckOptions
	return &cli.Command{
		Name:      "health-check",
		Usage:     "show the health check that GKE makes for each Ingress backend, and why",
		ArgsUsage: "PATH…",
		Description: `Give the Ingress, its Services, their BackendConfigs, and their Pods or workloads.
With the Compute Engine audit log, the result is compared with the real check.

Examples:
   backwake simulate health-check manifests/
   kubectl get ingresses,services,backendconfigs,pods -n shop -o json | backwake simulate health-check -`,
		Flags:  slices.Concat(opts.reading.flags(), opts.output.flags()),
		Action: opts.run,
	}
}

var errNoBackend = errors.New("the input holds no Ingress backend, Service or BackendConfig; give the manifests of an Ingress and its Services")

func (o *simulateHealthCheckOptions) run(c *cli.Context) error {
	return withInputs(c, &o.reading, func(scratch *store.Store) error {
		found, err := analysis.SimulateHealthChecks(c.Context, scratch.Reader())
		if err != nil {
			return err
		}
		if len(found.Incidents) == 0 {
			return errNoBackend
		}
		return o.output.print(c, scratch.Reader(), found)
	})
}
