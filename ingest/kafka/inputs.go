package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"backwake/schema"
)

// recommitInterval is how soon a partition's new rows show again after its
// input has been forgotten.
const recommitInterval = 30 * time.Second

// inputs keeps a session's partitions committed in the sink, each with the
// clusters, the sources and the assumptions that it has shown.
type inputs struct {
	*session
	known map[*reader]*input
}

type input struct {
	schema.Input
	savedAt time.Time
}

// commit saves the inputs that the pieces say something new of.
func (i *inputs) commit(ctx context.Context, pieces []*piece) error {
	if !slices.ContainsFunc(pieces, i.isNews) {
		return nil
	}
	stored, err := i.sink.Inputs(ctx)
	if err != nil {
		return err
	}
	changed := map[*reader]*input{}
	for _, piece := range pieces {
		from := piece.from
		if changed[from] == nil {
			changed[from] = &input{schema.Input{ID: from.input, Digest: uint64(from.input), Path: from.partition.String(), Stream: true}, time.Now()}
			if at := slices.IndexFunc(stored, func(old schema.Input) bool { return old.ID == from.input }); at >= 0 {
				changed[from].Input = stored[at]
			}
		}
		changed[from].merge(piece)
	}
	var list []schema.Input
	for _, input := range changed {
		list = append(list, input.Input)
	}
	if err := i.sink.Commit(ctx, list); err != nil {
		return err
	}
	maps.Copy(i.known, changed)
	return nil
}

func (i *inputs) isNews(piece *piece) bool {
	known := i.known[piece.from]
	if known == nil || time.Since(known.savedAt) > recommitInterval {
		return true
	}
	trial := *known
	trial.merge(piece)
	return len(trial.Tallies) > len(known.Tallies) || len(trial.Assumptions) > len(known.Assumptions)
}

// merge adds what a piece shows. It counts nothing, since the piece may come again.
func (i *input) merge(piece *piece) {
	for _, tally := range piece.tallies.Sorted() {
		if !slices.ContainsFunc(i.Tallies, func(old schema.Tally) bool { return old.Cluster == tally.Cluster && old.Source == tally.Source }) {
			i.Tallies = append(i.Tallies, schema.Tally{Cluster: tally.Cluster, Source: tally.Source})
		}
	}
	for _, assumption := range piece.assumptions {
		if !slices.Contains(i.Assumptions, assumption) {
			i.Assumptions = append(i.Assumptions, assumption)
		}
	}
}
