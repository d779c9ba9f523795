// Package docket holds a report whose incidents may be more than fit in memory.
// Each is encoded once, as the JSON report has it, and put on a shelf.
package docket

import (
	"slices"
	"sync"
	"time"
	"unique"

	"backwake/internal/shelf"
	"backwake/schema"
)

// Docket is a report. Its zero value is empty. Reading it fails silently, so
// Err must be asked at the end.
type Docket struct {
	// Frame is all of the report but its incidents.
	Frame schema.Report

	shelf   shelf.Shelf
	mutex   sync.Mutex
	entries []entry
}

// entry is what stays in memory of an incident: its heading, and the place of its card.
type entry struct {
	class  unique.Handle[class]
	id     string
	start  time.Time
	length time.Duration
	card   int64
}

// class is the part of a heading that many incidents share.
type class struct {
	kind             schema.IncidentKind
	severity         schema.Severity
	cluster, subject string
}

func (e entry) heading() schema.Heading {
	c := e.class.Value()
	return schema.Heading{ID: e.id, Kind: c.kind, Severity: c.severity, Cluster: c.cluster, Subject: c.subject, Start: e.start, Length: e.length}
}

// Of puts a report that is in memory on a docket.
func Of(report schema.Report) *Docket {
	d := &Docket{Frame: report}
	d.Frame.Incidents = nil
	for _, incident := range report.Incidents {
		d.Add(incident)
	}
	return d
}

// Add puts an incident at the end. Several goroutines may call it at once.
func (d *Docket) Add(incident schema.Incident) {
	h := incident.Heading()
	added := entry{unique.Make(class{h.Kind, h.Severity, h.Cluster, h.Subject}), h.ID, h.Start, h.Length, d.shelve(incident)}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.entries = append(d.entries, added)
}

// Sort orders the incidents.
func (d *Docket) Sort(compare func(a, b schema.Heading) int) {
	slices.SortStableFunc(d.entries, func(a, b entry) int { return compare(a.heading(), b.heading()) })
}

// Keep drops the incidents that are not wanted.
func (d *Docket) Keep(wanted func(schema.Heading) bool) {
	d.entries = slices.DeleteFunc(d.entries, func(e entry) bool { return !wanted(e.heading()) })
}

// Len counts the incidents.
func (d *Docket) Len() int { return len(d.entries) }

// Heading names and ranks an incident, without a read.
func (d *Docket) Heading(i int) schema.Heading { return d.entries[i].heading() }

// HasProblem reports whether any incident is a problem.
func (d *Docket) HasProblem() bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool { return e.class.Value().severity == schema.SeverityProblem })
}

// Err gives the first failure to keep or read an incident.
func (d *Docket) Err() error { return d.shelf.Err() }

// Close gives the disk back.
func (d *Docket) Close() error { return d.shelf.Close() }
