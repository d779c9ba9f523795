package analysis_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/analysis"
	"backwake/internal/docket"
	"backwake/internal/storetest"
	"backwake/queries"
)

func TestAReportMadeOutOfMemoryIsTheSame(t *testing.T) {
	for _, name := range []string{"hpa-behavior", "lb-membership"} {
		t.Run(name, func(t *testing.T) {
			held := storetest.Load(t, filepath.Join(storetest.Recording(t, name), "input"))
			var want, got strings.Builder
			if err := docket.Of(storetest.Report(t, held)).WriteJSON(&want); err != nil {
				t.Fatal(err)
			}
			analysis.PageAll(t)
			var paged docket.Docket
			if err := analysis.Fill(t.Context(), held.Reader(), analysis.Options{Window: queries.Everything}, &paged); err != nil || paged.Len() < 3 {
				t.Fatalf("%d incidents: %v", paged.Len(), err)
			}
			if err := paged.WriteJSON(&got); err != nil || got.String() != want.String() {
				t.Errorf("%v (-in memory +paged):\n%.3000s", err, cmp.Diff(want.String(), got.String()))
			}
		})
	}
}
