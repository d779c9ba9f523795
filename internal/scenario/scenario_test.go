package scenario_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/correlate/flapping"
	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/scenario"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

var (
	scenarios = flag.Int("scenarios", 2*len(scenario.Causes()), "how many scenarios to play")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first scenario")
	keep      = flag.String("keep", "", "a folder in which to leave the scenarios' files")
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestSameSpecGivesSameBytes(t *testing.T) {
	first, second := scenario.Generate(scenario.Random(7)), scenario.Generate(scenario.Random(7))
	for _, source := range scenario.Sources() {
		if !bytes.Equal(first.Files[source], second.Files[source]) {
			t.Errorf("%s differs between two runs", source)
		}
	}
}

// trial is a scenario with some of its sources, on a day of its own.
type trial struct {
	cluster string
	spec    scenario.Spec
	truths  []scenario.Truth
	sources []scenario.Source
}

func (tr trial) whole() bool { return len(tr.sources) == len(scenario.Sources()) }

// tally counts groups by how they were judged.
type tally struct {
	groups, found, wrong int
	confidences          map[schema.Confidence]int
}

func (c tally) String() string {
	return fmt.Sprintf("%d groups, %d found (%d proven, %d likely, %d suspected), %d with a wrong suspect", c.groups, c.found,
		c.confidences[schema.Proven], c.confidences[schema.Likely], c.confidences[schema.Suspected], c.wrong)
}

// TestCauses takes each scenario through import and report twice: whole, and with some sources dropped.
func TestCauses(t *testing.T) {
	const perStore = 130
	tallies := map[bool]*tally{true: {confidences: map[schema.Confidence]int{}}, false: {confidences: map[schema.Confidence]int{}}}
	for done := 0; done < *scenarios; done += perStore {
		from := *firstSeed + uint64(done)
		for _, whole := range []bool{true, false} {
			t.Run(fmt.Sprintf("from seed %d, whole %t", from, whole), func(t *testing.T) {
				trials, report := play(t, from, min(perStore, *scenarios-done), whole)
				for _, tr := range trials {
					for i := range tr.truths {
						judge(t, tr, i, report, tallies[whole])
					}
				}
			})
		}
	}
	whole := tallies[true]
	t.Logf("every source: %s", whole)
	t.Logf("some dropped: %s", tallies[false])
	if whole.found*100 < whole.groups*95 {
		t.Errorf("found %d of %d causes with every source, want 95%%", whole.found, whole.groups)
	}
}

func play(t *testing.T, from uint64, count int, whole bool) ([]trial, schema.Report) {
	store, root := storetest.Open(t), cmp.Or(*keep, t.TempDir())
	var trials []trial
	for seed := from; seed < from+uint64(count); seed++ {
		spec := scenario.Random(seed)
		made := scenario.Generate(spec)
		// A cluster has one set of flags, so those with shortened timers are kept apart.
		tr := trial{fmt.Sprint("short-timers-", spec.Period < 10*time.Minute), spec, made.Truths, scenario.Sources()}
		if !whole {
			tr.sources = someSources(seed)
		}
		dir := filepath.Join(root, fmt.Sprintf("%d-whole-%t", seed, whole))
		if err := made.Write(dir, tr.sources...); err != nil {
			t.Fatal(err)
		}
		storetest.Import(t, store, ingest.Options{Cluster: tr.cluster, Year: spec.Start.Year()}, dir)
		trials = append(trials, tr)
	}
	return trials, flaps(t, store)
}

func flaps(t testing.TB, from *store.Store) schema.Report {
	report, err := analysis.Run(t.Context(), from.Reader(), analysis.Options{Window: queries.Everything, Kinds: []schema.IncidentKind{schema.NodeFlapping}})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// someSources drops at least one source, and keeps one that tells of scale-ups.
func someSources(seed uint64) []scenario.Source {
	random := rand.New(rand.NewPCG(seed, 2))
	for {
		kept := slices.DeleteFunc(scenario.Sources(), func(scenario.Source) bool { return random.IntN(2) == 0 })
		if len(kept) < len(scenario.Sources()) && (slices.Contains(kept, scenario.Autoscaler) || slices.Contains(kept, scenario.Events)) {
			return kept
		}
	}
}

func judge(t *testing.T, tr trial, group int, report schema.Report, counts *tally) {
	truth := tr.truths[group]
	counts.groups++
	var cause schema.Cause
	var details flapping.Details
	for _, incident := range report.Incidents {
		if incident.Kind == schema.NodeFlapping && incident.Cluster == tr.cluster && incident.Subject == truth.Group {
			cause, details = incident.Cause, incident.Details.(flapping.Details)
		}
	}
	where := fmt.Sprintf("seed %d from %v, %v, want %v", tr.spec.Seed, tr.sources, tr.spec.Groups[group], truth.Culprits)
	for _, cycle := range details.Cycles {
		if confident(cycle.Confidence) && !guilty(truth, cycle.Cause, cycle.CauseName) {
			t.Errorf("%s: a cycle is %s %s %s", where, cycle.Confidence, cycle.Cause, cycle.CauseName)
			break
		}
	}
	if tr.whole() && len(details.Cycles) != truth.Cycles {
		t.Errorf("%s: %d cycles, want %d", where, len(details.Cycles), truth.Cycles)
	}
	switch named := cause.Type != "" && cause.Type != schema.CauseUnknown && cause.Type != flapping.Schedule; {
	case guilty(truth, cause.Type, cause.Name):
		counts.found++
		counts.confidences[cause.Confidence]++
		if tr.whole() && tr.spec.Groups[group].Together && cause.Confidence == schema.Proven {
			t.Errorf("%s: one of two rivals is proven", where)
		}
	case named && confident(cause.Confidence):
		t.Errorf("%s: got %s %s %s", where, cause.Confidence, cause.Type, cause.Name)
	case named:
		counts.wrong++
		t.Logf("%s: suspects %s %s", where, cause.Type, cause.Name)
	case tr.whole():
		t.Logf("%s: not found", where)
	}
}

func confident(confidence schema.Confidence) bool {
	return confidence == schema.Proven || confidence == schema.Likely
}

// guilty allows a name that lacks what only a dropped source could give: the
// descheduler's CronJob, or an HPA's own name beside its target's.
func guilty(truth scenario.Truth, kind schema.CauseType, name string) bool {
	return slices.ContainsFunc(truth.Culprits, func(culprit scenario.Culprit) bool {
		target := strings.TrimSuffix(strings.NewReplacer("keda-hpa-", "", "/scale-", "/").Replace(culprit.Name), "-hpa")
		return culprit.Type == kind && (name == culprit.Name || name == target || name == schema.ActorDescheduler)
	})
}
