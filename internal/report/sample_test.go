package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"backwake/internal/docket"
	"backwake/internal/report"
	"backwake/schema"
)

var start = time.Date(2026, 5, 5, 22, 0, 0, 0, time.UTC)

type sampleDetails struct {
	Nodes []string `json:"nodes"`
}

func (d sampleDetails) Tables() []schema.Table {
	table := schema.Table{Title: "Cycles", Columns: []string{"cycle", "node"}}
	for i, node := range d.Nodes {
		table.Rows = append(table.Rows, []string{fmt.Sprint(i + 1), node})
	}
	return []schema.Table{table}
}

// sample is a synthetic report of one problem, which repeats every half hour.
func sample(cycles int) schema.Report {
	incident := schema.Incident{
		ID: "0123456789", Kind: schema.NodeFlapping, Severity: schema.SeverityProblem, Subject: "workers",
		Start: &start, End: new(start.Add(time.Duration(cycles) * 30 * time.Minute)),
		Title: "Nodes flap in workers", Summary: "A node was removed and then needed again.",
		Cause:  schema.Cause{Type: "descheduler", Confidence: schema.Proven, Explanation: "the descheduler"},
		Fixes:  []schema.Fix{{What: "Keep nodes for longer.", Change: "--scale-down-unneeded-time=35m"}},
		Series: &schema.Series{Lane: schema.LaneNodes},
	}
	var details sampleDetails
	for cycle := range cycles {
		at := start.Add(time.Duration(cycle) * 30 * time.Minute)
		for step, lane := range []schema.Lane{schema.LaneEvictions, schema.LanePreemptions, schema.LaneScaleUps, schema.LaneRemovals} {
			incident.Chain = append(incident.Chain, schema.Link{
				Time: new(at.Add(time.Duration(step*step) * time.Minute)), Lane: lane, Episode: cycle, Basis: schema.Stated,
				What:     fmt.Sprintf("Step %d of cycle %d.", step, cycle),
				Evidence: []schema.Evidence{{Origin: fmt.Sprintf("ca.log:%d", 10*cycle+step), Text: fmt.Sprintf("line about %s in cycle %d", lane, cycle)}},
			})
		}
		incident.Series.Points = append(incident.Series.Points, schema.Point{Time: at.Add(4 * time.Minute), Value: 4}, schema.Point{Time: at.Add(9 * time.Minute), Value: 3})
		details.Nodes = append(details.Nodes, fmt.Sprintf("workers-%d", cycle))
	}
	incident.Details = details
	return schema.Report{Version: schema.ReportVersion, Incidents: []schema.Incident{incident}}
}

// everywhere is a report that has the text in each field that a log can reach.
func everywhere(text string) schema.Report {
	missing := []schema.Missing{{What: text, Command: text}}
	incident := schema.Incident{
		ID: "0123456789", Kind: schema.NodeFlapping, Severity: schema.SeverityProblem, Cluster: text, Subject: text, Title: text, Summary: text,
		Cause:    schema.Cause{Type: "user", Name: text, Confidence: schema.Proven, Explanation: text},
		Notes:    []string{text},
		RuledOut: []schema.RuledOut{{Type: "hpa", Name: text, Why: text}},
		Chain:    []schema.Link{{Time: &start, What: text, Basis: schema.Stated, Evidence: []schema.Evidence{{Origin: text, Text: text}}}},
		Missing:  missing,
		Fixes:    []schema.Fix{{What: text, Change: text}},
		Details:  sampleDetails{Nodes: []string{text}},
	}
	return schema.Report{
		Version: schema.ReportVersion, Incidents: []schema.Incident{incident, incident}, Checked: []string{text}, Missing: missing,
		Coverage: schema.Coverage{Sources: []schema.SourceCoverage{{Source: schema.Source(text)}}, Assumptions: []string{text}},
	}
}

var formats = []report.Format{report.Text, report.JSON, report.Markdown, report.HTML}

// render gives a report as it is written to a pipe.
func render(t testing.TB, r schema.Report, opts report.Options) string {
	t.Helper()
	var out strings.Builder
	if err := report.Write(&out, docket.Of(r), opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
