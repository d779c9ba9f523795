package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"backwake/internal/analysis"
	"backwake/queries"
	"backwake/schema"
)

// analysisFlags steer the correlators.
type analysisFlags struct {
	kinds, placeholders cli.StringSlice
	cycleWindow         time.Duration
}

func (f *analysisFlags) flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "kind", Category: selectionCategory, Destination: &f.kinds, Usage: "only incidents of `KIND`: " + kindNames()},
		&cli.StringSliceFlag{
			Name: "placeholder", Category: "Analysis:", Destination: &f.placeholders,
			Usage: "treat the workload `NAME` as an overprovisioning placeholder",
		},
		&cli.DurationFlag{
			Name: "cycle-window", Category: "Analysis:", Value: analysis.DefaultCycleWindow, Destination: &f.cycleWindow,
			Usage: "count a scale-up within `DURATION` of a removal as a cycle",
		},
	}
}

func (f *analysisFlags) options(window queries.Window) (analysis.Options, error) {
	opts := analysis.Options{
		Window:   window,
		Settings: analysis.Settings{Placeholders: splitList(f.placeholders.Value()), CycleWindow: f.cycleWindow},
	}
	if f.cycleWindow <= 0 {
		return opts, usagef("--cycle-window must be above zero, such as 30m")
	}
	for _, name := range splitList(f.kinds.Value()) {
		if !slices.Contains(analysis.Kinds(), schema.IncidentKind(name)) {
			return opts, usagef("there is no incident kind %q; choose from %s", name, kindNames())
		}
		opts.Kinds = append(opts.Kinds, schema.IncidentKind(name))
	}
	return opts, nil
}

func kindNames() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(analysis.Kinds()), "[]"), " ", ", ")
}
