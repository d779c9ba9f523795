package queries_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

type flapTruth struct {
	CapturedAt      map[string]time.Time
	DeschedulerRuns []struct{ Start time.Time }
	Observed        struct {
		DeschedulerEvictions   []struct{ Pod, Node string }
		Preemptions            []struct{ Victim, Node, Preemptor string }
		NodesAddedByAutoscaler []struct {
			Created        time.Time
			TriggeringPods []string
		}
		NodesRemovedByAutoscaler []struct{ Node string }
	}
}

var flapSources = map[string]string{
	"autoscaler": "input/cluster-autoscaler.log", "descheduler": "input/descheduler", "scheduler": "input/kube-scheduler.log",
	"controllers": "input/kube-controller-manager.log", "events": "input/events.json", "audit": "input/audit.log",
	"objects": "input/objects.json", "table": "other-forms/events.txt", "watch": "other-forms/events-watch.json",
}

// mix is some of a recording's sources, joined by "+". Each is a cluster of its own.
type mix string

func (m mix) has(sources ...string) bool {
	return slices.ContainsFunc(strings.Split(string(m), "+"), func(source string) bool { return slices.Contains(sources, source) })
}

// mixes gives all the sources together, each alone, and each pair.
func mixes() []mix {
	sources := []string{"autoscaler", "descheduler", "scheduler", "controllers", "events", "audit", "objects", "table", "watch"}
	all := []mix{mix(strings.Join(sources, "+"))}
	for i, first := range sources {
		all = append(all, mix(first))
		for _, second := range sources[i+1:] {
			all = append(all, mix(first+"+"+second))
		}
	}
	return all
}

func TestNodeViewsMatchTheRecordings(t *testing.T) {
	for _, name := range []string{"flap-descheduler", "flap-cronjob-decoy", "flap-descheduler-suspended", "flap-descheduler-then-suspended"} {
		t.Run(name, func(t *testing.T) {
			dir, into := storetest.Recording(t, name), storetest.Open(t)
			var truth flapTruth
			if text, err := os.ReadFile(filepath.Join(dir, "truth.json")); err != nil || json.Unmarshal(text, &truth) != nil {
				t.Fatal("cannot read the truth", err)
			}
			for i, m := range mixes() {
				storetest.Import(t, into, ingest.Options{Cluster: string(m), CapturedAt: truth.CapturedAt["events.txt"]}, copyMix(t, dir, m, i))
			}
			reader := into.Reader()
			ups, removals := byMix[schema.ScaleUp](t, reader, "scale_ups"), byMix[schema.NodeRemoval](t, reader, "node_removals")
			evictions, preemptions := byMix[schema.Eviction](t, reader, "evictions"), byMix[schema.Preemption](t, reader, "preemptions")
			runs := byMix[schema.DeschedulerRun](t, reader, "descheduler_runs")
			for _, m := range mixes() {
				t.Run(string(m), func(t *testing.T) {
					truth.checkScaleUps(t, m, ups(m))
					truth.checkRemovals(t, m, removals(m))
					truth.checkEvictions(t, m, evictions(m), runs(m))
					truth.checkPreemptions(t, m, preemptions(m))
				})
			}
		})
	}
}

// copyMix pads each file with blank lines, since a store keeps one reading of the same content.
func copyMix(t *testing.T, dir string, m mix, padding int) string {
	t.Helper()
	into := t.TempDir()
	for source := range strings.SplitSeq(string(m), "+") {
		err := filepath.WalkDir(filepath.Join(dir, flapSources[source]), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(into, entry.Name()), append(text, strings.Repeat("\n", padding)...), 0o600)
		})
		if os.IsNotExist(err) && source == "descheduler" {
			err = os.WriteFile(filepath.Join(into, "note.txt"), fmt.Appendf(nil, "it never ran (%d)\n", padding), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return into
}

func byMix[T any, Row queries.ActionRow[T]](t *testing.T, reader *queries.Reader, view string) func(mix) []T {
	t.Helper()
	rows, err := queries.Actions[T, Row](t.Context(), reader, view, queries.Everything)
	if err != nil {
		t.Fatal(err)
	}
	return func(m mix) []T {
		return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return Row(&row).Base().Cluster != string(m) })
	}
}

func (truth flapTruth) checkScaleUps(t *testing.T, m mix, ups []schema.ScaleUp) {
	added := truth.Observed.NodesAddedByAutoscaler
	if !m.has("autoscaler", "events", "table", "watch") {
		added = nil
	}
	if len(ups) != len(added) {
		t.Fatalf("%d scale-ups, want %d: %+v", len(ups), len(added), ups)
	}
	for i, up := range ups {
		off := added[i].Created.Sub(up.Time)
		if up.NodeGroup != "workers" || *up.ToSize != *up.FromSize+1 || off < -time.Second || off > up.Slack+time.Second {
			t.Errorf("scale-up %+v, want one node for workers at %v", up, added[i].Created)
		}
		sameSet(t, "triggering pods", added[i].TriggeringPods, up.Pods)
	}
}

func (truth flapTruth) checkRemovals(t *testing.T, m mix, removals []schema.NodeRemoval) {
	var want, got []string
	for _, removed := range truth.Observed.NodesRemovedByAutoscaler {
		switch {
		case m.has("autoscaler", "events", "table", "watch"):
			want = append(want, removed.Node+" workers empty cluster-autoscaler succeeded")
		case m.has("audit"):
			want = append(want, removed.Node+"   cluster-autoscaler succeeded")
		case m.has("scheduler", "controllers"):
			want = append(want, removed.Node+"    succeeded")
		}
	}
	for _, r := range removals {
		got = append(got, fmt.Sprintf("%s %s %s %s %s", r.Node, r.NodeGroup, r.Mode, r.Actor, r.Outcome))
	}
	sameSet(t, "removals", want, got)
}

// checkEvictions lets Events miss some: the descheduler exits before it has sent them all.
func (truth flapTruth) checkEvictions(t *testing.T, m mix, evictions []schema.Eviction, runs []schema.DeschedulerRun) {
	nodes := map[string]string{}
	for _, evicted := range truth.Observed.DeschedulerEvictions {
		nodes[evicted.Pod] = evicted.Node
	}
	for _, e := range evictions {
		pod := e.Namespace + "/" + e.Pod
		if node, ok := nodes[pod]; !ok || e.Node != node || e.Actor != schema.ActorDescheduler || e.Strategy == "" || !strings.HasPrefix(e.Pod, e.Workload+"-") {
			t.Errorf("eviction %+v is a repeat, or not as recorded", e)
		}
		delete(nodes, pod)
	}
	if m.has("descheduler", "audit") && len(nodes) > 0 {
		t.Errorf("evictions of %v are missing", nodes)
	}
	evicted := 0
	for _, run := range runs {
		evicted += int(*run.Evicted)
	}
	if total := len(truth.DeschedulerRuns); evicted != len(evictions) || len(runs) > total || m.has("descheduler") && len(runs) != total {
		t.Errorf("%d runs with %d evictions, want %d with %d", len(runs), evicted, total, len(evictions))
	}
}

func (truth flapTruth) checkPreemptions(t *testing.T, m mix, preemptions []schema.Preemption) {
	var want, got []string
	for _, p := range truth.Observed.Preemptions {
		switch {
		// A table has only the preemptor's UID, which the audit log knows.
		case m.has("scheduler", "events", "watch") || m.has("table") && m.has("audit"):
			want = append(want, p.Victim+" overprovisioner "+p.Node+" "+p.Preemptor)
		case m.has("audit", "table"):
			want = append(want, p.Victim+" overprovisioner "+p.Node+" ")
		}
	}
	for _, p := range preemptions {
		if m == "objects+table" || m == "autoscaler+table" {
			p.Preemptor = "" // Known only for the pods that these happen to hold.
		}
		got = append(got, p.Namespace+"/"+p.Pod+" "+p.Workload+" "+p.Node+" "+p.Preemptor)
	}
	sameSet(t, "preemptions", want, got)
}

func sameSet(t *testing.T, what string, want, got []string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("%s:\n%s", what, diff)
	}
}
