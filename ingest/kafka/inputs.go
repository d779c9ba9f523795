package kafka

import (
	"context"
	"maps"
	"slices"

	"backwake/schema"
)

// commitInputs keeps the pieces' partitions committed in the sink, each with the
// clusters, the sources and the assumptions that it has shown. It asks the sink
// each time, since an input may have been forgotten, which would hide the new rows.
func (s *session) commitInputs(ctx context.Context, pieces []*piece) error {
	stored, err := s.sink.Inputs(ctx)
	if err != nil {
		return err
	}
	inputs := make(map[schema.InputID]schema.Input, len(stored))
	for _, input := range stored {
		inputs[input.ID] = input
	}
	changed := map[schema.InputID]schema.Input{}
	for _, piece := range pieces {
		id := piece.from.input
		input, known := inputs[id]
		if !known {
			input = schema.Input{ID: id, Digest: uint64(id), Path: piece.from.partition.String(), Stream: true}
		}
		if grew := piece.addTo(&input); grew || !known {
			inputs[id], changed[id] = input, input
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return s.sink.Commit(ctx, slices.Collect(maps.Values(changed)))
}

// addTo adds what a piece shows to its input, and reports whether any was new. It
// counts nothing, since the piece may come again.
func (p *piece) addTo(input *schema.Input) (grew bool) {
	for _, tally := range p.tallies.Sorted() {
		if !slices.ContainsFunc(input.Tallies, func(old schema.Tally) bool { return old.Cluster == tally.Cluster && old.Source == tally.Source }) {
			input.Tallies, grew = append(input.Tallies, schema.Tally{Cluster: tally.Cluster, Source: tally.Source}), true
		}
	}
	for _, assumption := range p.assumptions {
		if !slices.Contains(input.Assumptions, assumption) {
			input.Assumptions, grew = append(input.Assumptions, assumption), true
		}
	}
	return grew
}
