package analysis

import (
	"context"
	"time"

	"backwake/correlate"
	"backwake/correlate/blocked"
	"backwake/queries"
	"backwake/schema"
)

func scaleDownBlockedAnalyzer() analyzer {
	return analyzer{kind: schema.ScaleDownBlocked, facts: []schema.FactKind{schema.FactRemovalBlocked}, run: findBlockedRemovals}
}

func findBlockedRemovals(ctx context.Context, reader *queries.Reader, s scope) (correlate.Findings, error) {
	blockers, err := reader.RemovalBlockers(ctx, s.Window)
	if err != nil || len(blockers) == 0 {
		return correlate.Findings{}, err
	}
	history := blocked.History{Blockers: blockers}
	around := queries.Window{Cluster: s.Cluster, Since: blockers[0].Time, Until: s.Until}.Widen(time.Hour, time.Hour)
	history.NodeFacts = reader.StreamFacts(ctx, around, queries.FactFilter{
		Kinds: []schema.FactKind{schema.FactNodeUnneeded, schema.FactNodeRemoval, schema.FactNodeGone},
	}, &err)
	if history.Flags, err = loggedFlags(ctx, reader, s); err != nil {
		return correlate.Findings{}, err
	}
	found := blocked.Correlate(history)
	return found, err
}
