package store

import (
	"context"

	"backwake/queries"
	"backwake/schema"
)

// CountedInputs is Inputs with the counts of the streams, which keep none of their
// own, since a message may come twice.
func (s *Store) CountedInputs(ctx context.Context) ([]schema.Input, error) {
	const ofStreams = "input IN (SELECT id FROM input_rows WHERE stream)"
	tallies, err := s.tallies(ctx, ofStreams)
	if err != nil {
		return nil, err
	}
	rejects, err := queries.Select[struct {
		Input schema.InputID `ch:"input"`
		Count uint64         `ch:"rejected"`
	}](ctx, s.reader, "SELECT input, count() AS rejected FROM reject_rows FINAL WHERE "+ofStreams+" GROUP BY input")
	if err != nil {
		return nil, err
	}
	rejected := map[schema.InputID]uint64{}
	for _, row := range rejects {
		rejected[row.Input] = row.Count
	}
	inputs, err := s.Inputs(ctx)
	for i, input := range inputs {
		if input.Stream {
			inputs[i].Tallies, inputs[i].Rejected = tallies[input.ID], rejected[input.ID]
		}
	}
	return inputs, err
}

// tallies counts the records that meet a condition, by input.
func (s *Store) tallies(ctx context.Context, condition string) (map[schema.InputID][]schema.Tally, error) {
	type row struct {
		Input schema.InputID `ch:"input"`
		schema.Tally
	}
	rows, err := queries.Select[row](ctx, s.reader,
		"SELECT input, cluster, source, "+queries.TallyColumns+" FROM record_rows FINAL WHERE "+condition+" GROUP BY ALL ORDER BY ALL")
	byInput := map[schema.InputID][]schema.Tally{}
	for _, row := range rows {
		byInput[row.Input] = append(byInput[row.Input], row.Tally)
	}
	return byInput, err
}
