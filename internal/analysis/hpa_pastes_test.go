package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

// Each case in the archive is a paste, whose name is what the report must say of it.
func TestPastedHPAs(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/workloads/pastes.synthetic.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, paste := range archive.Files {
		incidents := incidentsOfKind(t, storetest.Load(t, storetest.File(t, "paste.txt", string(paste.Data))), schema.HPAScaling, queries.Everything)
		said := linesOfHPAs(incidents)
		for _, incident := range incidents {
			said = append(said, fmt.Sprint(incident.Summary, incident.Fixes))
		}
		got := fmt.Sprint(said)
		for want := range strings.SplitSeq(paste.Name, " + ") {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in %s", want, got)
			}
		}
	}
}
