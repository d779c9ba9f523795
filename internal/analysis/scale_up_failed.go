package analysis

import (
	"context"
	"slices"

	"backwake/correlate"
	"backwake/correlate/scaleupfailed"
	"backwake/queries"
	"backwake/schema"
)

func scaleUpFailedAnalyzer() analyzer {
	return analyzer{
		kind:  schema.ScaleUpFailed,
		facts: []schema.FactKind{schema.FactScaleUpResult, schema.FactScaleUpBackoff, schema.FactGroupStatus},
		run:   findFailedScaleUps,
	}
}

func findFailedScaleUps(ctx context.Context, reader *queries.Reader, s scope) (correlate.Findings, error) {
	facts, err := reader.Facts(ctx, s.Window, queries.FactFilter{
		Kinds: []schema.FactKind{schema.FactScaleUpResult, schema.FactScaleUpBackoff, schema.FactNodeRemoval, schema.FactGroupStatus},
	})
	if err != nil {
		return correlate.Findings{}, err
	}
	var history scaleupfailed.History
	for _, fact := range facts {
		switch {
		case fact.Kind == schema.FactScaleUpResult && fact.Outcome == schema.OutcomeFailed:
			history.Results = append(history.Results, fact)
		case fact.Kind == schema.FactScaleUpBackoff:
			history.Backoffs = append(history.Backoffs, fact)
		case fact.Kind == schema.FactGroupStatus:
			history.Statuses = append(history.Statuses, fact)
		case fact.Reason == string(schema.RemovalUnregistered):
			history.Unregistered = append(history.Unregistered, fact)
		}
	}
	if len(history.Results)+len(history.Backoffs) > 0 {
		if history.ScaleUps, err = reader.ScaleUps(ctx, s.Widen(queries.LongestScaleUp, 0)); err != nil {
			return correlate.Findings{}, err
		}
		history.ScaleUps = slices.DeleteFunc(history.ScaleUps, func(up schema.ScaleUp) bool { return up.FinishedAt != nil && !s.Holds(*up.FinishedAt) })
		if history.Flags, err = loggedFlags(ctx, reader, s); err != nil {
			return correlate.Findings{}, err
		}
	}
	return scaleupfailed.Correlate(history), nil
}

// loggedFlags reads the flags that were in force at the window's end, however long ago they were logged.
func loggedFlags(ctx context.Context, reader *queries.Reader, s scope) (correlate.Flags, error) {
	facts, err := reader.LatestSettings(ctx, queries.Window{Cluster: s.Cluster, Until: s.Until}, []schema.FactKind{schema.FactFlag})
	return correlate.FlagsOf(facts), err
}
