package analysis

import (
	"context"
	"slices"

	"backwake/correlate"
	"backwake/correlate/evictionloop"
	"backwake/correlate/flapping"
	"backwake/queries"
	"backwake/schema"
)

func evictionLoopAnalyzer() analyzer {
	return analyzer{
		kind:  schema.EvictionLoop,
		facts: []schema.FactKind{schema.FactEviction},
		holds: []schema.FactKind{schema.FactEviction, schema.FactDeschedulerRun},
		after: schema.NodeFlapping,
		run:   findEvictionLoops,
	}
}

func findEvictionLoops(ctx context.Context, reader *queries.Reader, s scope) (correlate.Findings, error) {
	runs, err := reader.DeschedulerRuns(ctx, s.aroundCycles())
	runs = queries.Within(s.Window, runs)
	if err != nil || len(runs) == 0 {
		return correlate.Findings{}, err
	}
	history := evictionloop.History{
		Runs:   runs,
		Logged: slices.ContainsFunc(s.Sources, func(count schema.Tally) bool { return count.Source == schema.SourceDescheduler }),
	}
	disruptions, err := s.disruptions.within(ctx, reader, s.Window)
	if err != nil {
		return correlate.Findings{}, err
	}
	history.Evictions = disruptions.Evictions(s.Window)
	history.Jobs = reader.StreamFacts(ctx, s.Window, queries.FactFilter{Kinds: []schema.FactKind{schema.FactJobCreated}}, &err)
	for _, incident := range s.Earlier {
		if details, ok := incident.Details.(flapping.Details); ok {
			history.Explained = append(history.Explained, details.Evicted...)
		}
	}
	found := evictionloop.Correlate(history)
	return found, err
}
