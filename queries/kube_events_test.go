package queries_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/internal/storetest"
)

func TestEachFormOfTheEventsAgrees(t *testing.T) {
	const (
		said    = "namespace, kind, name, reason, type, message"
		counted = said + ", count, event"
		dated   = counted + ", time, first_time, reporter"
	)
	forms := map[string]string{"events-v1.json": dated, "events.yaml": dated, "events-watch.json": dated, "events-wide.txt": counted + ", reporter", "events.txt": said}
	for _, recording := range []string{"flap-descheduler", "hpa-behavior"} {
		dir := storetest.Recording(t, recording)
		truth := storetest.Load(t, filepath.Join(dir, "input", "events.json"))
		for form, columns := range forms {
			query := "SELECT " + columns + " FROM kube_events ORDER BY ALL"
			want, got := storetest.Rows(t, truth, query), storetest.Rows(t, storetest.Load(t, filepath.Join(dir, "other-forms", form)), query)
			if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
				t.Errorf("%s/%s differs from events.json:\n%s", recording, form, diff)
			}
		}

		const all = "SELECT " + dated + " FROM kube_events ORDER BY ALL"
		want := storetest.Rows(t, truth, all)
		storetest.Import(t, truth, ingest.Options{}, filepath.Join(dir, "other-forms"))
		if diff := cmp.Diff(want, storetest.Rows(t, truth, all)); diff != "" {
			t.Errorf("in %s, the copies change the Events:\n%s", recording, diff)
		}
	}
}

func TestSightingsOfAnEventMerge(t *testing.T) {
	event := func(namespace, name, message string, count int, last string) string {
		return fmt.Sprintf(`{"metadata":{"name":%q},"involvedObject":{"kind":"Job","namespace":%q,"name":"j"},"reason":"R","message":%q,"count":%d,`+
			`"firstTimestamp":"2025-03-14T10:00:00Z","lastTimestamp":"2025-03-14T%s:00Z"}`, name, namespace, message, count, last)
	}
	echo := func(message, clock string) string {
		return fmt.Sprintf(`2025-03-14T%s:00.5Z I0314 %[1]s:00.500000 1 event.go:1] "Event occurred" object="a/j" kind="Job" type="Normal" reason="%s" message="%s"`, clock, message[:1], message[1:])
	}
	const combined = "(combined from similar events): "
	input := strings.Join([]string{
		event("a", "e1", "m", 1, "10:00"), event("a", "e1", "m", 3, "10:20"), echo("Rm", "10:00"), echo("Rm", "10:10"),
		event("b", "e1", "m", 1, "10:00"),
		event("a", "e2", combined+"x", 1, "10:00"), event("a", "e2", combined+"z", 3, "10:30"), echo("Ry", "10:15"),
		event("a", "e3", "no count", 0, "10:00"), event("a", "e3", "no count", 0, "10:05"),
		echo("Sonly echoed", "10:01"), echo("Sonly echoed", "10:02"),
		"a   <unknown>   Normal   T   job/j   only listed",
	}, "\n")
	got := storetest.Rows(t, storetest.Load(t, storetest.File(t, "events.txt", input)),
		"SELECT namespace, event, message, count, formatDateTime(time, '%R'), length(evidence) FROM kube_events ORDER BY reason, namespace, event")
	want := []string{
		"a\te1\tm\t3\t10:20\t4",
		"a\te2\t" + combined + "z\t3\t10:30\t3",
		"a\te3\tno count\t2\t10:05\t2",
		"b\te1\tm\t1\t10:00\t1",
		"a\t\\N\tonly echoed\t2\t10:02\t2",
		"a\t\\N\tonly listed\t\\N\t\\N\t1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
