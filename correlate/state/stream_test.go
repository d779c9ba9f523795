package state_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// longHistory is one name's lives, of writes, patches and snapshots that state a much earlier time.
func longHistory(random *rand.Rand) (all []schema.Object) {
	life, born := 0, 0
	for now := range 9000 {
		body := fmt.Sprintf(`{"metadata":{"resourceVersion":"%d"},"spec":{"nodeName":"node-%[1]d"}}`, now+1)
		switch luck := random.IntN(3000); {
		case now == 0 || luck == 0:
			life, born = life+1, now
			all = append(all, seen(now, fmt.Sprint(life), "create", body))
		case luck < 5:
			all = append(all, seen(born, fmt.Sprint(life), "snapshot", body))
		case luck < 300:
			all = append(all, seen(now, "", "patch", fmt.Sprintf(`{"metadata":{"annotations":{"cost":"%d"}}}`, now)))
		default:
			all = append(all, seen(now, fmt.Sprint(life), "update/status", body))
		}
	}
	slices.SortStableFunc(all, func(a, b schema.Object) int { return a.Time.Compare(b.Time) })
	return all
}

func TestAStreamGivesTheVersionsThatBuildDoes(t *testing.T) {
	line := func(v state.Version[kube.Pod]) string {
		return fmt.Sprint(v.Sighting.Ref.Name, v.Life, v.Time, v.Object.Spec.NodeName, v.Object.Meta.Annotations, v.Whole)
	}
	for seed := range uint64(4) {
		other := seen(5, "z", "create", `{"spec":{}}`)
		other.Ref.Name = "db-1"
		sightings := append(longHistory(rand.New(rand.NewPCG(seed, 2))), other)
		var want, got []string
		for _, life := range state.Build[kube.Pod](sightings) {
			for _, v := range life.Versions {
				want = append(want, line(v))
			}
		}
		stream := state.Stream[kube.Pod]{Use: func(v state.Version[kube.Pod]) { got = append(got, line(v)) }}
		for i, sighting := range sightings {
			if stream.Add(sighting); i-len(got) > 2100 {
				t.Fatalf("seed %d: after %d sightings, only %d are replayed", seed, i, len(got))
			}
		}
		stream.Flush()
		if !slices.Equal(want, got) {
			t.Errorf("seed %d (-built +streamed):\n%.2000s", seed, cmp.Diff(want, got))
		}
	}
}

// streamed gives the node of each version.
func streamed(sightings []schema.Object) (nodes []string) {
	stream := state.Stream[kube.Pod]{Use: func(v state.Version[kube.Pod]) { nodes = append(nodes, v.Object.Spec.NodeName) }}
	for _, sighting := range sightings {
		stream.Add(sighting)
	}
	stream.Flush()
	return nodes
}

func TestAStreamOrdersAllTheRowsOfOneTime(t *testing.T) {
	var rows []schema.Object
	for line := 2100; line > 0; line-- {
		row := seen(0, "", "snapshot", fmt.Sprintf(`{"spec":{"nodeName":"%d"}}`, line))
		row.Time, row.Origin = time.Time{}, fmt.Sprint("watch.txt:", line)
		rows = append(rows, row)
	}
	if nodes := streamed(rows); nodes[len(nodes)-1] != "2100" {
		t.Errorf("the last version is of line %s", nodes[len(nodes)-1])
	}
}

func TestASnapshotBeforeManyPatchesHidesNoLaterWrite(t *testing.T) {
	sightings := []schema.Object{seen(0, "a", "snapshot", `{"metadata":{"resourceVersion":"900"},"spec":{}}`)}
	for second := range 2100 {
		sightings = append(sightings, seen(1+second, "", "patch", `{}`))
	}
	sightings = append(sightings, seen(3000, "a", "update", `{"metadata":{"resourceVersion":"800"},"spec":{"nodeName":"written"}}`))
	if !slices.Contains(streamed(sightings), "written") {
		t.Error("the write is lost")
	}
}
