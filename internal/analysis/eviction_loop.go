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
	return analyzer{kind: schema.EvictionLoop, facts: []schema.FactKind{schema.FactEviction}, last: true, run: findRecentEvictionLoops}
}

// findRecentEvictionLoops looks only at the last eras, since a loop's evictions are held together.
func findRecentEvictionLoops(ctx context.Context, reader *queries.Reader, s scope) (correlate.Findings, error) {
	if s.eras == nil {
		return findEvictionLoops(ctx, reader, s)
	}
	recent := s.Window
	recent.Since = s.eras[len(s.eras)-erasHeld].Since
	found, err := findEvictionLoops(ctx, reader, s.within(recent))
	found.Checked = append(found.Checked, "Eviction loops were looked for only since "+correlate.Clock(recent.Since)+"; use --until for earlier ones.")
	return found, err
}

func findEvictionLoops(ctx context.Context, reader *queries.Reader, s scope) (correlate.Findings, error) {
	runs, err := reader.DeschedulerRuns(ctx, s.aroundCycles())
	runs = slices.DeleteFunc(runs, func(run schema.DeschedulerRun) bool { return !s.Holds(run.Time) })
	if err != nil || len(runs) == 0 {
		return correlate.Findings{}, err
	}
	history := evictionloop.History{
		Runs:   runs,
		Logged: slices.ContainsFunc(s.Sources, func(count schema.Tally) bool { return count.Source == schema.SourceDescheduler }),
	}
	disruptions, err := loadDisruptions(ctx, reader, s)
	if err != nil {
		return correlate.Findings{}, err
	}
	history.Evictions = disruptions.Evictions(s.Window)
	if history.Jobs, err = reader.Facts(ctx, s.Window, queries.FactFilter{Kinds: []schema.FactKind{schema.FactJobCreated}}); err != nil {
		return correlate.Findings{}, err
	}
	for _, incident := range s.Earlier {
		if details, ok := incident.Details.(flapping.Details); ok {
			history.Explained = append(history.Explained, details.Evicted...)
		}
	}
	return evictionloop.Correlate(history), nil
}
