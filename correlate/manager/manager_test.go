package manager_test

import (
	"fmt"
	"testing"
	"time"

	"backwake/correlate/manager"
	"backwake/schema"
)

func TestSettingsFollowAnUpgrade(t *testing.T) {
	hour := func(n int) schema.Sighting {
		return schema.Sighting{Time: time.Date(2022, 3, 14, n, 0, 0, 0, time.UTC), Source: schema.SourceControllerManager, Format: schema.FormatLog}
	}
	byScheduler := hour(3)
	byScheduler.Source = schema.SourceScheduler
	history := manager.Read([]schema.Fact{
		{Sighting: hour(3), Kind: schema.FactFlag, Key: "horizontal-pod-autoscaler-tolerance", Reason: "0.05"},
		{Sighting: hour(3), Kind: schema.FactFlag, Key: "feature-gates", Reason: "LogarithmicScaleDown=false"},
		{Sighting: byScheduler, Kind: schema.FactFlag, Key: "feature-gates", Reason: "PodDeletionCost=false"},
		{Sighting: hour(3), Kind: schema.FactVersion, Actor: schema.ActorControllerManager, Reason: "v1.22.4-eks-1"},
	}, manager.Agents{}.With(schema.Object{Sighting: hour(2), UserAgent: "kube-controller-manager/v1.21.9 (linux/amd64)"}, schema.Object{Sighting: hour(1), UserAgent: "kubectl/v1.30.0"}))

	if before := history.At(hour(1).Time); before.Minor != 21 || before.Tolerance != 0.1 || before.Enabled("PodDeletionCost", 22) {
		t.Errorf("before: %+v", before)
	}
	after := history.At(hour(4).Time)
	if after.Minor != 22 || after.Tolerance != 0.05 || !after.Started.Equal(hour(3).Time) || !after.Enabled("PodDeletionCost", 22) || after.Enabled("LogarithmicScaleDown", 22) {
		t.Errorf("after: %+v", after)
	}
	if !manager.Read(nil, nil).At(hour(1).Time).Since(99) {
		t.Error("an unknown release is not taken to be current")
	}
}

func TestThinningManyWritesKeepsEachChangeOfRelease(t *testing.T) {
	const writes = 60_000
	at := func(i int) time.Time { return time.Unix(int64(1e9+i), 0) }
	minors := []int{32, 33, 32}
	var agents manager.Agents
	// One object's writes come after another's.
	for object := range 3 {
		for i := object; i < writes; i += 3 {
			agent := fmt.Sprintf("kube-controller-manager/v1.%d.0", minors[i/(writes/3)])
			agents = agents.With(schema.Object{Sighting: schema.Sighting{Time: at(i)}, UserAgent: agent})
		}
	}
	if len(agents) > writes/4 {
		t.Errorf("%d writes are kept", len(agents))
	}
	history := manager.Read(nil, agents)
	for _, i := range []int{0, writes/3 - 1, writes / 3, 2*writes/3 - 1, 2 * writes / 3, writes - 1} {
		if got := history.At(at(i)).Minor; got != minors[i/(writes/3)] {
			t.Errorf("write %d is taken for one of 1.%d", i, got)
		}
	}
}
