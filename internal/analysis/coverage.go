package analysis

import (
	"cmp"
	"slices"

	"backwake/queries"
	"backwake/schema"
)

// coverage adds up the clusters' counts.
func coverage(counts []queries.SourceCount, inventory queries.Inventory) schema.Coverage {
	total := schema.Coverage{Rejected: inventory.Rejected, Assumptions: inventory.Assumptions}
	bySource := map[schema.Source]schema.SourceCoverage{}
	for _, count := range counts {
		if count.Source == schema.SourceUnrecognized {
			total.Unrecognized += count.Records
			continue
		}
		total.Records += count.Records
		source := bySource[count.Source]
		source.Source = count.Source
		source.Records += count.Records
		if !count.From.IsZero() && (source.From == nil || count.From.Before(*source.From)) {
			source.From = schema.When(count.From)
		}
		if count.To.After(timeOf(source.To)) {
			source.To = schema.When(count.To)
		}
		bySource[count.Source] = source
	}
	for _, source := range bySource {
		total.Sources = append(total.Sources, source)
	}
	slices.SortFunc(total.Sources, func(a, b schema.SourceCoverage) int { return cmp.Compare(a.Source, b.Source) })
	return total
}
