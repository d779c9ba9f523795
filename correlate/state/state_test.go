package state_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

var start = time.Date(2025, 3, 14, 10, 0, 0, 0, time.UTC)

// seen is a sighting of the pod db-0. Change may end in "/subresource".
func seen(second int, uid, change, body string) schema.Object {
	verb, subresource, _ := strings.Cut(change, "/")
	return schema.Object{
		Sighting: schema.Sighting{Time: start.Add(time.Duration(second) * time.Second)},
		Ref:      schema.Ref{Kind: "Pod", Namespace: "shop", Name: "db-0", UID: uid},
		Change:   schema.Change(verb), Subresource: subresource, Body: body,
	}
}

// check compares each version, in any order of the sightings.
func check(t *testing.T, sightings []schema.Object, want ...string) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		var got []string
		for _, life := range state.Build[kube.Pod](sightings) {
			for _, v := range life.Versions {
				pod := v.Object
				got = append(got, strings.Join(strings.Fields(fmt.Sprintf("%s@%.0f %s %s %s whole=%t deleted=%t",
					life.Ref.UID, v.Time.Sub(start).Seconds(), pod.Spec.NodeName, conditions(pod), pod.Meta.Annotations["cost"], v.Whole, v.Deleted)), " "))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		random.Shuffle(len(sightings), func(i, j int) { sightings[i], sightings[j] = sightings[j], sightings[i] })
	}
}

func conditions(pod kube.Pod) string {
	var all []string
	for _, condition := range pod.Status.Conditions {
		all = append(all, condition.Type+":"+condition.Status)
	}
	slices.Sort(all)
	return strings.Join(all, ",")
}

func TestEveryKindOfPatchApplies(t *testing.T) {
	check(t, []schema.Object{
		seen(0, "a", "create", `{"spec":{},"status":{"podIPs":[{"ip":"10.0.0.1"}],"conditions":[{"type":"Ready","status":"False"},{"type":"PodScheduled","status":"True"}]}}`),
		seen(1, "", "create/binding", `{"target":{"name":"node-1"}}`),
		seen(2, "a", "patch/status", `{"status":{"$setElementOrder/podIPs":[{"ip":"10.0.0.2"}],"podIPs":[{"ip":"10.0.0.2"}],
			"$setElementOrder/conditions":[{"type":"Ready"},{"type":"PodScheduled"}],"conditions":[{"type":"Ready","status":"True"}]}}`),
		seen(3, "", "patch", `[{"op":"test","path":"/metadata/x","value":1},{"op":"replace","path":"/metadata/annotations/cost","value":"-5"}]`),
		seen(4, "", "patch", `{"metadata":{"annotations":{"cost":null}}}`),
		seen(5, "", "patch", ""),
		seen(6, "", "create/eviction", `{"metadata":{"name":"db-0"}}`),
	},
		"a@0 PodScheduled:True,Ready:False whole=true deleted=false",
		"a@1 node-1 PodScheduled:True,Ready:False whole=true deleted=false",
		"a@2 node-1 PodScheduled:True,Ready:True whole=true deleted=false",
		"a@3 node-1 PodScheduled:True,Ready:True -5 whole=true deleted=false",
		"a@4 node-1 PodScheduled:True,Ready:True whole=true deleted=false",
		"a@5 node-1 PodScheduled:True,Ready:True whole=false deleted=false",
		"a@6 node-1 PodScheduled:True,Ready:True whole=false deleted=true")
}

func TestAReusedNameHasSeveralLives(t *testing.T) {
	check(t, []schema.Object{
		seen(0, "a", "patch/status", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`),
		seen(1, "", "delete", ""),
		seen(2, "b", "create", `{"spec":{"nodeName":"node-2"}}`),
		seen(3, "", "patch", `{"metadata":{"annotations":{"cost":"1"}}}`),
	},
		"a@0 Ready:True whole=false deleted=false",
		"a@1 Ready:True whole=false deleted=true",
		"b@2 node-2 whole=true deleted=false",
		"b@3 node-2 1 whole=true deleted=false")
}

func TestASnapshotFollowsTheWritesThatItIncludes(t *testing.T) {
	check(t, []schema.Object{
		seen(0, "a", "snapshot", `{"metadata":{"resourceVersion":"9","annotations":{"cost":"2"}},"spec":{}}`),
		seen(5, "a", "update", `{"metadata":{"resourceVersion":"7","annotations":{"cost":"1"}},"spec":{}}`),
		seen(6, "a", "update", `{"metadata":{"resourceVersion":"6","annotations":{"cost":"lost a race"}},"spec":{}}`),
		seen(3, "a", "snapshot", `{"metadata":{"resourceVersion":"7","annotations":{"cost":"1"}},"spec":{}}`),
	},
		"a@5 1 whole=true deleted=false",
		"a@6 2 whole=true deleted=false")
}

func TestAScaleWithoutASizeIsZero(t *testing.T) {
	lives := state.Build[kube.Workload]([]schema.Object{
		seen(0, "a", "create", `{"spec":{"replicas":3}}`),
		seen(10, "a", "update/scale", `{"metadata":{"name":"db-0"}}`),
	})
	if _, ok := lives[0].At(start.Add(-time.Second)); ok {
		t.Error("it exists before its creation")
	}
	for second, want := range map[time.Duration]int32{0: 3, 9: 3, 10: 0} {
		if v, _ := lives[0].At(start.Add(second * time.Second)); *v.Object.Spec.Replicas != want {
			t.Errorf("second %d: got %d, want %d", second, *v.Object.Spec.Replicas, want)
		}
	}
}
