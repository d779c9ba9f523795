package analysis

import (
	"maps"
	"slices"

	"backwake/queries"
	"backwake/schema"
)

// coverage adds up the clusters' counts.
func coverage(counts []schema.Tally, inventory queries.Inventory) schema.Coverage {
	bySource := map[schema.Source]schema.Tally{}
	for _, count := range counts {
		bySource[count.Source] = count.Plus(bySource[count.Source])
	}
	total := schema.Coverage{Unrecognized: bySource[schema.SourceUnrecognized].Records, Rejected: inventory.Rejected, Assumptions: inventory.Assumptions}
	delete(bySource, schema.SourceUnrecognized)
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		sum := bySource[source]
		total.Records += sum.Records
		total.Sources = append(total.Sources, schema.SourceCoverage{Source: source, Records: sum.Records, From: schema.When(sum.From), To: schema.When(sum.To)})
	}
	return total
}
