package analysis

import (
	"context"
	"iter"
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
		holds: []schema.FactKind{schema.FactScaleUp},
		run:   findFailedScaleUps,
	}
}

func findFailedScaleUps(ctx context.Context, reader *queries.Reader, s scope) (correlate.Findings, error) {
	var history scaleupfailed.History
	var err error
	facts := func(filter queries.FactFilter) iter.Seq[schema.Fact] {
		if err != nil || !s.hasFacts(filter.Kinds...) {
			return slices.Values([]schema.Fact(nil))
		}
		return reader.StreamFacts(ctx, s.Window, filter, &err)
	}
	history.Results = slices.Collect(facts(queries.FactFilter{Kinds: []schema.FactKind{schema.FactScaleUpResult}, Outcomes: []schema.Outcome{schema.OutcomeFailed}}))
	history.Backoffs = scaleupfailed.ThinBackoffs(facts(queries.FactFilter{Kinds: []schema.FactKind{schema.FactScaleUpBackoff}}))
	history.Statuses = scaleupfailed.ThinStatuses(facts(queries.FactFilter{Kinds: []schema.FactKind{schema.FactGroupStatus}}))
	if err != nil {
		return correlate.Findings{}, err
	}
	if len(history.Results)+len(history.Backoffs) > 0 {
		unregistered := queries.FactFilter{Kinds: []schema.FactKind{schema.FactNodeRemoval}, Reasons: []string{string(schema.RemovalUnregistered)}}
		if history.Unregistered, err = reader.Facts(ctx, s.Window, unregistered); err != nil {
			return correlate.Findings{}, err
		}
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
