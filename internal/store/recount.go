package store

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/queries"
	"backwake/schema"
)

// unfinished is among an input's assumptions from before its rows are deleted
// until it has been recounted. ClickHouse has no transaction to span the two.
const unfinished = "A deletion is under way or was cut short, so some evidence may be missing. Repeat the `backwake forget`, or import the files again."

func isUnfinished(input schema.Input) bool { return slices.Contains(input.Assumptions, unfinished) }

// markUnfinished warns that the files among the inputs are about to lose rows.
func (s *Store) markUnfinished(ctx context.Context, ids []schema.InputID) error {
	inputs, err := s.Inputs(ctx)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	var marked []schema.Input
	for _, input := range inputs {
		if _, touched := slices.BinarySearch(ids, input.ID); touched && !input.Stream && !isUnfinished(input) {
			input.Partial, input.Assumptions = true, append(input.Assumptions, unfinished)
			marked = append(marked, input)
		}
	}
	return s.amend(ctx, marked)
}

// amend replaces the inputs' rows, but not those of an import that has since been committed.
func (s *Store) amend(ctx context.Context, inputs []schema.Input) error {
	for i := range inputs {
		inputs[i].ImportedAt = inputs[i].ImportedAt.Add(time.Nanosecond)
	}
	return inputTable.write(ctx, s, inputs)
}

// resumeRecount recounts if a deletion ended before it could.
func (s *Store) resumeRecount(ctx context.Context) error {
	inputs, err := s.Inputs(ctx)
	if err != nil || !slices.ContainsFunc(inputs, isUnfinished) {
		return err
	}
	return s.recount(ctx)
}

// recount brings the inputs' tallies into line with the records that are left.
func (s *Store) recount(ctx context.Context) error {
	// The inputs are read first: one that is committed after the count would seem empty.
	inputs, err := s.Inputs(ctx)
	if err != nil {
		return err
	}
	left, err := s.tallies(ctx, "1")
	if err != nil {
		return err
	}
	var emptied []schema.InputID
	var thinned []schema.Input
	for _, input := range inputs {
		switch tallies := left[input.ID]; {
		case input.Stream:
			// A cluster that is gone must not keep the other from being the only one.
			if len(tallies) < len(input.Tallies) {
				input.Tallies = tallies
				thinned = append(thinned, input)
			}
		case len(tallies) == 0 && (len(input.Tallies) > 0 || isUnfinished(input)):
			emptied = append(emptied, input.ID)
		case isUnfinished(input) || schema.CountRecords(tallies) != schema.CountRecords(input.Tallies):
			input.Tallies, input.Partial = tallies, true
			input.Assumptions = slices.DeleteFunc(input.Assumptions, func(sentence string) bool { return sentence == unfinished })
			thinned = append(thinned, input)
		}
	}
	if err := s.amend(ctx, thinned); err != nil || len(emptied) == 0 {
		return err
	}
	return s.forgetInputs(ctx, Selection{Inputs: emptied})
}

// markShort marks the files just committed that lost records on their way in, to
// a deletion that could not yet see their inputs.
func (s *Store) markShort(ctx context.Context, committed []schema.Input) error {
	files := slices.DeleteFunc(slices.Clone(committed), func(input schema.Input) bool { return input.Stream })
	var whole schema.Tally
	for _, input := range files {
		for _, tally := range input.Tallies {
			whole = whole.Plus(tally)
		}
	}
	if whole.Records == 0 {
		return nil
	}
	type row struct {
		Input   schema.InputID `ch:"input"`
		Records uint64         `ch:"records"`
	}
	stored := map[schema.InputID]uint64{}
	err := queries.Each(ctx, s.reader, func(found row) error {
		stored[found.Input] = found.Records
		return nil
	}, `SELECT input, count() AS records FROM record_rows
		WHERE time = toDateTime64(0, 9) OR time BETWEEN fromUnixTimestamp64Nano({from:Int64}) AND fromUnixTimestamp64Nano({to:Int64}) GROUP BY input`,
		clickhouse.Named("from", queries.Storable(whole.From).UnixNano()), clickhouse.Named("to", queries.Storable(whole.To).UnixNano()))
	if err != nil {
		return err
	}
	short := slices.DeleteFunc(files, func(input schema.Input) bool { return stored[input.ID] >= schema.CountRecords(input.Tallies) })
	for i := range short {
		short[i].Partial = true
	}
	return s.amend(ctx, short)
}
