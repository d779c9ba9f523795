package analysis

import (
	"context"

	"backwake/correlate/scaledown"
	"backwake/queries"
	"backwake/schema"
)

// loadDisruptions reads as far around a scope as any analyzer needs, so that all share one read.
func loadDisruptions(ctx context.Context, reader *queries.Reader, s scope) (queries.Disruptions, error) {
	const reach = scaledown.Reach + queries.DeletionsReach
	window := s.Widen(max(s.beforeCycles(), reach), max(s.CycleWindow, reach))
	if held, err := s.holdsAround(ctx, reader, window, schema.FactEviction, schema.FactPreemption); !held {
		return nil, err
	}
	return reader.Disruptions(ctx, window)
}

func (s scope) hasPodEnds() bool {
	return s.hasFacts(schema.FactPodDeleted, schema.FactPodStopping, schema.FactEviction, schema.FactPreemption)
}

// loadDeletions reads the ends of pods in a window, which is within a scale-down's reach of the scope.
func loadDeletions(ctx context.Context, reader *queries.Reader, s scope, window queries.Window) ([]schema.PodDeletion, error) {
	disruptions, err := loadDisruptions(ctx, reader, s)
	if err != nil {
		return nil, err
	}
	return reader.PodDeletions(ctx, window, disruptions)
}
