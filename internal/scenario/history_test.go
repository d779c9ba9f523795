package scenario_test

import (
	"testing"
	"time"

	"backwake/correlate/flapping"
	"backwake/ingest"
	"backwake/internal/scenario"
	"backwake/internal/storetest"
)

// BenchmarkMonth reports on a month in which a 1,000-node group flaps three times an hour.
func BenchmarkMonth(b *testing.B) {
	spec := scenario.Spec{
		Start: time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC), Period: 20 * time.Minute, Cycles: 30 * 72, Nodes: 1000, Bystanders: 12,
		Groups: []scenario.Group{{Cause: scenario.ByDescheduler, Placeholders: true, Decoys: []scenario.Decoy{scenario.OtherHPA, scenario.OtherCronJob}}},
	}
	dir, store := b.TempDir(), storetest.Open(b)
	if err := scenario.Generate(spec).Write(dir, scenario.Sources()...); err != nil {
		b.Fatal(err)
	}
	storetest.Import(b, store, ingest.Options{Year: spec.Start.Year()}, dir)
	for b.Loop() {
		if got := flaps(b, store).Incidents[0].Details.(flapping.Details).Explained; got != flapping.FollowedScaleUps {
			b.Fatalf("explained %d of %d cycles", got, spec.Cycles)
		}
	}
}
