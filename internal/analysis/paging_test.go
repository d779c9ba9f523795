package analysis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate"
	"backwake/correlate/flapping"
	"backwake/correlate/hpa"
	"backwake/correlate/story"
	"backwake/internal/analysis"
	"backwake/internal/docket"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func TestAReportMadeOutOfMemoryIsTheSame(t *testing.T) {
	for _, name := range []string{"hpa-behavior", "lb-membership", "flap-descheduler"} {
		t.Run(name, func(t *testing.T) {
			held := storetest.Load(t, filepath.Join(storetest.Recording(t, name), "input"))
			var want, got strings.Builder
			if err := docket.Of(storetest.Report(t, held)).WriteJSON(&want); err != nil {
				t.Fatal(err)
			}
			analysis.PageAll(t)
			var paged docket.Docket
			if err := analysis.Fill(t.Context(), held.Reader(), analysis.Options{Window: queries.Everything}, &paged); err != nil || paged.Len() == 0 {
				t.Fatalf("%d incidents: %v", paged.Len(), err)
			}
			if err := paged.WriteJSON(&got); err != nil || got.String() != want.String() {
				t.Errorf("%v (-in memory +paged):\n%.3000s", err, cmp.Diff(want.String(), got.String()))
			}
		})
	}
}

func TestAHistoryThatIsTooLongIsToldFromALaterTime(t *testing.T) {
	const hour, hours = 3600, 30
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		// A small store is never counted.
		s.log(0, "Starting main loop")
		s.lines = slices.Repeat(s.lines, 150_000)
		for i := range hours {
			s.log(float64(i*hour+60), `Scale-down: removing empty node "node-%d"`, i)
			s.log(float64(i*hour+600), "Final scale-up plan: [{workers 3->4 (max: 9)}]")
		}
	}})
	for most, cycles := range map[uint64]int{2 * hours: hours, 21: 10} {
		analysis.HoldOnly(t, most)
		report := storetest.Report(t, from)
		note, cut := correlate.Curtailed(second(float64((hours-cycles)*hour))), cycles < hours
		told := report.Incidents[0]
		if got := len(told.Details.(flapping.Details).Cycles); got != cycles || slices.Contains(told.Notes, note) != cut ||
			slices.Contains(report.Coverage.Assumptions, "node-flapping: "+note) != cut {
			t.Errorf("holding %d actions gives %d cycles, the notes %q and the assumptions %q", most, got, told.Notes, report.Coverage.Assumptions)
		}
	}
}

func TestAStoryThatIsTooLongIsToldFromALaterTime(t *testing.T) {
	const hour, hours, serviceHours = 3600, 90, 30
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		// A small store is never counted.
		s.log(0, "Starting main loop")
		s.lines = slices.Repeat(s.lines, 150_000)
		for i := range hours {
			s.rescaled(float64(i*hour+1800), i+1, i+2, "cpu resource utilization (percentage of request) above target")
			if i < serviceHours {
				s.log(float64(i*hour+1800), "Ensuring load balancer for service shop/front")
			}
		}
	}})
	for _, c := range []struct {
		subject schema.Ref
		most    uint64
		// cut is the hour from which it is told, or 0.
		cut int
	}{
		{schema.Ref{Kind: hpa.Kind, Name: "web"}, 2 * hours, 0},
		{schema.Ref{Kind: hpa.Kind, Name: "web"}, 10, hours - 10},
		// The facts that came after its end do not count.
		{schema.Ref{Kind: story.KindService, Name: "front"}, 21, serviceHours - 10},
	} {
		analysis.HoldStoriesOf(t, c.most)
		report, err := analysis.Why(t.Context(), from.Reader(), queries.Window{Cluster: queries.AllClusters, Since: second(-hour)}, c.subject)
		if err != nil {
			t.Fatal(err)
		}
		told, start := report.Incidents[0], second(float64(c.cut*hour))
		ended := strings.Contains(fmt.Sprint(told.Notes), "No record names it after")
		if slices.Contains(told.Notes, correlate.Curtailed(start)) != (c.cut > 0) || ended != (c.subject.Kind == story.KindService) {
			t.Errorf("%v in %d facts has the notes %q", c.subject, c.most, told.Notes)
		}
		if c.subject.Kind == hpa.Kind && !told.Start.Equal(start.Add(30*time.Minute)) {
			t.Errorf("in %d facts the story starts at %s", c.most, told.Start)
		}
	}
}
