package scaleupfailed_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate/scaleupfailed"
	"backwake/schema"
)

func TestWhatIsSaidEveryLoopIsThinned(t *testing.T) {
	var facts []schema.Fact
	for minute := range 45 {
		at := schema.Sighting{Time: time.Date(2026, 5, 5, 10, minute, 0, 0, time.UTC)}
		facts = append(facts, schema.Fact{Sighting: at, Group: "a"})
		switch minute {
		case 5, 6, 7:
			facts = append(facts, schema.Fact{Sighting: at})
		case 10:
			facts = append(facts, schema.Fact{Sighting: at, Group: "a", Reason: "quota"})
		}
	}
	lines := func(facts []schema.Fact) (lines []string) {
		for _, fact := range facts {
			lines = append(lines, fmt.Sprint(fact.Group, fact.Time.Minute(), fact.Reason))
		}
		return lines
	}
	if diff := cmp.Diff([]string{"a0", "5", "6", "7", "a10quota", "a29", "a30", "a44"}, lines(scaleupfailed.ThinBackoffs(slices.Values(facts)))); diff != "" {
		t.Errorf("backoffs (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"a0", "5", "7", "a44"}, lines(scaleupfailed.ThinStatuses(slices.Values(facts)))); diff != "" {
		t.Errorf("statuses (-want +got):\n%s", diff)
	}
}
