package ingest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/internal/forms"
	"backwake/internal/storetest"
)

// autoscalerLog is the log of a recording.
func autoscalerLog(t testing.TB) []forms.Line {
	t.Helper()
	return forms.Lines(contentOf(t, storetest.Recording(t, "flap-descheduler"), "input", "cluster-autoscaler.log"), recordedAt)
}

// recordedAt is when the recordings' files were captured.
var recordedAt = time.Date(2027, time.January, 3, 0, 0, 0, 0, time.UTC)

func TestEveryFormGivesTheSameRecords(t *testing.T) {
	log := autoscalerLog(t)
	var want []string
	for _, form := range forms.All {
		got := read(t, capturedAt(recordedAt), write(t, t.TempDir(), "input", form.Render(log)))
		lines := slices.Sorted(slices.Values(got.known()))
		if want == nil {
			want = lines
		}
		if len(got.Rejects) > 0 || got.Err() != nil || len(lines) < 4000 || len(lines) != len(got.Records) {
			t.Errorf("%s: %d of %d records are known, %d rejects, %v", form.Name, len(lines), len(got.Records), len(got.Rejects), got.Err())
		}
		same(t, form.Name, lines, want)
	}
}

func TestMultiLineValuesSurviveEnvelopes(t *testing.T) {
	at := time.Date(2026, time.May, 5, 10, 0, 0, 0, time.UTC)
	const message = "\"Sync failed\" err=<\n\tfirst: line\n\t  second\n > spec=<\n\tthird\n > pod=\"shop/web-0\""
	var log []forms.Line
	for text := range strings.SplitSeq("E0505 10:00:00.000000       1 a.go:1] "+message+"\nI0505 10:00:00.000000       1 a.go:2] next", "\n") {
		log = append(log, forms.Line{Text: text, At: at})
	}
	want := []string{"2026-05-05T10:00:00Z log " + message, "2026-05-05T10:00:00Z log next"}
	for _, form := range forms.All {
		if slices.Contains([]string{"klog", "indented paste", "kubectl --prefix", "CRI", "Docker", "journald", "Fluent Bit", "Vector"}, form.Name) {
			same(t, form.Name, readText(t, form.Render(log)).known(), want)
		}
	}
}
