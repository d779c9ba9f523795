package docket_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/docket"
	"backwake/schema"
)

type details struct {
	Chain []string `json:"chain"`
}

func (d details) Tables() []schema.Table {
	return []schema.Table{{Title: "Links", Rows: [][]string{d.Chain}}}
}

// incident is synthetic. It has no nil list, and its text looks like the places where lists are put in.
func incident(links int) schema.Incident {
	const text = `"chain":[ "chain": [ "incidents": [] ]`
	at := time.Date(2026, 5, 5, 22, 0, 0, 1, time.UTC)
	made := schema.Incident{
		ID: fmt.Sprint(links), Start: &at, Title: text, Details: details{[]string{text}},
		Notes: []string{text}, RuledOut: []schema.RuledOut{}, Chain: []schema.Link{}, Missing: []schema.Missing{}, Fixes: []schema.Fix{},
	}
	for i := range links {
		made.Chain = append(made.Chain, schema.Link{Time: &at, What: text, Episode: i, Evidence: []schema.Evidence{{Origin: "a.log:1", Text: text}}})
	}
	return made
}

func TestADocketGivesWhatTheEncoderWould(t *testing.T) {
	for _, lengths := range [][]int{{}, {0}, {1, 256, 0, 257, 1000}} {
		report := schema.Report{
			Coverage:  schema.Coverage{Sources: []schema.SourceCoverage{}, Assumptions: []string{`"incidents": [`}},
			Incidents: []schema.Incident{}, Checked: []string{}, Missing: []schema.Missing{},
		}
		for _, links := range lengths {
			report.Incidents = append(report.Incidents, incident(links))
		}
		d := docket.Of(report)
		var got strings.Builder
		want, _ := json.MarshalIndent(report, "", "  ")
		if err := d.WriteJSON(&got); err != nil || got.String() != string(want)+"\n" {
			t.Errorf("chains of %v: %v\n%.2000s", lengths, err, cmp.Diff(string(want)+"\n", got.String()))
		}
		for i, added := range report.Incidents {
			line, _ := json.Marshal(added)
			read := d.Whole(i)
			if again, _ := json.Marshal(read); string(d.JSON(i)) != string(line) || string(again) != string(line) {
				t.Errorf("a chain of %d comes back changed", lengths[i])
			}
			if diff := cmp.Diff(added.Details.Tables(), read.Details.Tables()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		}
		if err := d.Err(); err != nil {
			t.Error(err)
		}
	}
}

func TestAnIncidentThatCannotBeEncodedIsAnError(t *testing.T) {
	var d docket.Docket
	d.Add(schema.Incident{ID: "late", Start: new(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))})
	if err := d.Err(); err == nil || !strings.Contains(err.Error(), "late") {
		t.Errorf("got %v", err)
	}
}
