package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"backwake/queries"
	"backwake/schema"
)

// Coverage says what a store holds, for a report that is not made by Run.
func Coverage(ctx context.Context, reader *queries.Reader) (schema.Coverage, error) {
	counts, inventory, err := survey(ctx, reader, queries.Everything)
	return coverage(counts, inventory), err
}

// survey counts a window's records, and finds the kinds in it.
func survey(ctx context.Context, reader *queries.Reader, window queries.Window) (counts []schema.Tally, inventory queries.Inventory, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { inventory, err = reader.Inventory(ctx, window); return err })
	group.Go(func() (err error) { counts, err = reader.SourceCounts(ctx, window); return err })
	err = group.Wait()
	return counts, inventory, err
}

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

// whereRecordsAre says what there is to ask for, after a window that held nothing.
func whereRecordsAre(counts []schema.Tally) []string {
	byCluster := map[string]schema.Tally{}
	for _, count := range counts {
		byCluster[count.Cluster] = count.Plus(byCluster[count.Cluster])
	}
	var sentences []string
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		whose, when := "The records", "are undated"
		if cluster != "" {
			whose += " of cluster " + cluster
		}
		if held := byCluster[cluster]; !held.From.IsZero() {
			when = fmt.Sprintf("run from %s to %s", held.From.Format(time.RFC3339), held.To.Format(time.RFC3339))
		}
		sentences = append(sentences, whose+" "+when+".")
	}
	return sentences
}
