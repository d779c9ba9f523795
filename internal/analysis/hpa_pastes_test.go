package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"

	"golang.org/x/tools/txtar"
)

// Each case in the archive is a paste, whose name is what the report must say of it.
func TestPastedHPAs(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/workloads/pastes.synthetic.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, paste := range archive.Files {
		incidents := incidentsOfKind(t, storetest.Load(t, storetest.File(t, "paste.txt", string(paste.Data))), schema.HPAScaling, queries.Everything)
		got := fmt.Sprint(linesOfHPAs(incidents))
		for _, incident := range incidents {
			got += fmt.Sprintf(" %s %v", incident.Summary, incident.Fixes)
		}
		for want := range strings.SplitSeq(paste.Name, " + ") {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in %s", want, got)
			}
		}
	}
}
