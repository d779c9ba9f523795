package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"backwake/ingest"
	"backwake/internal/forms"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/schema"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestEveryFormGivesTheSameViewRows(t *testing.T) {
	log, db := autoscalerLog(t), storetest.Open(t)
	for _, form := range forms.All {
		// The last line keeps the forms that unpack to one text from being one input.
		own := append(slices.Clone(log), forms.Line{Text: strings.TrimSpace(klogLine(form.Name)), At: recordedAt})
		own[len(log)].Text = "I0103 00:00" + own[len(log)].Text[len("I0505 10:00"):]
		storetest.Import(t, db, ingest.Options{Cluster: form.Name, CapturedAt: recordedAt}, write(t, t.TempDir(), "input", form.Render(own)))
	}
	for _, view := range []string{"scale_ups", "node_removals", "removal_blockers"} {
		byForm := map[string][]string{}
		for _, row := range storetest.Rows(t, db, "SELECT cluster, * EXCEPT (cluster, evidence) FROM "+view+" ORDER BY ALL") {
			name, rest, _ := strings.Cut(row, "\t")
			byForm[name] = append(byForm[name], rest)
		}
		if view != "removal_blockers" && len(byForm["klog"]) < 4 {
			t.Fatalf("%s has only %q", view, byForm["klog"])
		}
		for _, form := range forms.All {
			same(t, view+" of "+form.Name, byForm[form.Name], byForm["klog"])
		}
	}
}

func TestOtherFormsAgreeWithEventsJSON(t *testing.T) {
	const all, shown = "time, namespace, kind, name, reason, message, count", "namespace, kind, name, reason, message"
	recording := storetest.Recording(t, "flap-descheduler")
	want := storetest.Load(t, filepath.Join(recording, "input", "events.json"))
	for name, columns := range map[string]string{
		"events-v1.json": all, "events.yaml": all, "events-wide.txt": shown, "events.txt": shown, "events-watch.json": shown,
	} {
		query := "SELECT DISTINCT " + columns + " FROM kube_events ORDER BY ALL"
		got, wanted := storetest.Rows(t, storetest.Load(t, filepath.Join(recording, "other-forms", name)), query), storetest.Rows(t, want, query)
		if name == "events-watch.json" {
			// A watch also saw the messages that later updates overwrote.
			got = slices.DeleteFunc(got, func(row string) bool { return !slices.Contains(wanted, row) })
		}
		if len(wanted) < 100 {
			t.Fatalf("only %d events", len(wanted))
		}
		same(t, name, got, wanted)
	}
}

// dying is a store whose importer is killed after some batches.
type dying struct {
	*store.Store
	left chan struct{}
}

func (d dying) Write(ctx context.Context, batch *schema.Batch) error {
	select {
	case d.left <- struct{}{}:
		return d.Store.Write(ctx, batch)
	default:
		return errors.New("killed")
	}
}

func TestOrderAndRepetitionChangeNothing(t *testing.T) {
	input := filepath.Join(storetest.Recording(t, "flap-descheduler"), "input")
	paths := []string{input + "/cluster-autoscaler.log", input + "/descheduler", input + "/events.json"}
	state := func(db *store.Store) string {
		report := storetest.Report(t, db)
		return fmt.Sprintln(strings.ReplaceAll(quoted(report), ",", ",\n"), storetest.Rows(t, db, "SELECT count() FROM records"))
	}
	want := state(storetest.Load(t, paths...))

	db := storetest.Open(t)
	ingest.SetChunkBytes(t, 200<<10)
	if _, err := ingest.Import(t.Context(), dying{db, make(chan struct{}, 3)}, paths, ingest.Options{}); err == nil {
		t.Fatal("the import outlived its store")
	}
	same(t, "records of an import cut short", storetest.Rows(t, db, "SELECT count() FROM records"), []string{"0"})
	ingest.SetChunkBytes(t, 330<<10)
	slices.Reverse(paths)
	storetest.Import(t, db, ingest.Options{}, paths...)
	same(t, "reversed, after one cut short", state(db), want)
	storetest.Import(t, db, ingest.Options{}, paths...)
	same(t, "twice", state(db), want)

	lines := strings.SplitAfter(contentOf(t, input, "cluster-autoscaler.log"), "\n")
	storetest.Import(t, db, capturedAt(recordedAt), write(t, input, "part.log", strings.Join(lines[1000:3000], "")))
	same(t, "with an overlapping file", state(db), want)
}
