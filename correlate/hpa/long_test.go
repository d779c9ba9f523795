package hpa

import (
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/internal/shelf"
	"backwake/schema"
)

func TestTheStepsOfOneIncidentHaveALimit(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for count, want := range map[int]struct {
		steps int
		note  string
	}{
		correlate.MostActions: {steps: correlate.MostActions},
		// The first hour that is read only explains the rest.
		correlate.MostActions + 60: {correlate.MostActions - 60, "add --until 2026-01-01T02:00:00Z."},
	} {
		var pages shelf.Shelf
		in := NewInput(time.Time{}, paged.Spill{Shelf: &pages, After: 4096})
		for i := range count {
			from := int32(2 + i%2)
			in.AddRescale(schema.Rescale{
				Action:    schema.Action{Time: start.Add(time.Duration(i) * time.Minute)},
				Namespace: "shop", Workload: "web", HPA: "web", Actor: schema.ActorHPA, FromSize: &from, ToSize: new(5 - from),
			})
		}
		var told []schema.Incident
		found := Correlate(in, func(incident schema.Incident) { told = append(told, incident) })
		if len(told) != 1 || pages.Err() != nil || pages.Close() != nil {
			t.Fatalf("%d incidents: %v", len(told), pages.Err())
		}
		steps := told[0].Details.(Details).Steps
		if last := start.Add(time.Duration(count-1) * time.Minute); len(steps) != want.steps || !steps[len(steps)-1].Time.Equal(last) {
			t.Errorf("of %d steps, %d are told, up to %v", count, len(steps), steps[len(steps)-1].Time)
		}
		if (len(found.Assumptions) == 1) != (want.note != "") {
			t.Errorf("the assumptions on %d steps are %q", count, found.Assumptions)
		}
		at := slices.IndexFunc(told[0].Notes, func(note string) bool { return strings.Contains(note, "--until") })
		if (at >= 0) != (want.note != "") || at >= 0 && !strings.HasSuffix(told[0].Notes[at], want.note) {
			t.Errorf("the notes on %d steps are %q", count, told[0].Notes)
		}
	}
}

func TestAStepBeforeTooManyOtherWritesIsNotDenied(t *testing.T) {
	in := NewInput(time.Time{}, paged.Spill{})
	for i := range 2 + correlate.MostActions {
		rescale := schema.Rescale{
			Action:    schema.Action{Time: time.Date(2026, 1, 1, 0, i, 0, 0, time.UTC)},
			Namespace: "shop", Workload: "web", Actor: "cron", ToSize: new(int32(2 + i%2)),
		}
		if i == 0 {
			rescale.HPA, rescale.Actor = "web", schema.ActorHPA
		}
		in.AddRescale(rescale)
	}
	var title string
	if found := Correlate(in, func(incident schema.Incident) { title = incident.Title }); title != "HPA shop/web has no recorded step since Jan 1 01:02:00" || len(found.Assumptions) != 1 {
		t.Errorf("the title is %q and the assumptions are %q", title, found.Assumptions)
	}
}
