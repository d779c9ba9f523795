package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"backwake/internal/analysis"
	"backwake/internal/docket"
	"backwake/queries"
	"backwake/schema"
)

// finding is an incident as a window last showed it.
type finding struct {
	// Incident has only the fields that name it and place it.
	schema.Incident
	// digest covers all of it.
	digest uint64
	state  string
	seenAt time.Time
}

func newFinding(incident schema.Incident) (finding, error) {
	whole, err := json.Marshal(incident)
	return finding{
		Incident: schema.Incident{
			ID: incident.ID, Kind: incident.Kind, Severity: incident.Severity, Cluster: incident.Cluster, Start: incident.Start, End: incident.End,
		},
		digest: xxh3.Hash(whole), state: stateOf(incident), seenAt: time.Now(),
	}, err
}

// stateOf is what must differ for a problem to be told again: its cause, or how
// many cycles, steps or changes its details list. Merely lasting longer is no news.
func stateOf(incident schema.Incident) string {
	state := fmt.Append(nil, incident.Cause.Type, " ", incident.Cause.Name, " ", incident.Cause.Confidence)
	var members map[string]json.RawMessage
	details, _ := json.Marshal(incident.Details) // The whole incident has been encoded.
	_ = json.Unmarshal(details, &members)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var list []json.RawMessage
		if json.Unmarshal(members[name], &list) == nil && len(list) > 0 {
			state = fmt.Appendf(state, " %s=%d", name, len(list))
		}
	}
	return string(state)
}

// correlate brings a window's incidents of some kinds up to date.
func (w *Watcher) correlate(ctx context.Context, window queries.Window, kinds []schema.IncidentKind) error {
	if len(kinds) == 0 {
		return nil
	}
	incidents, err := w.analyze(ctx, window, kinds)
	if err != nil {
		return err
	}
	found := map[string]finding{}
	var news []schema.Incident
	for _, incident := range incidents {
		if found[incident.ID], err = newFinding(incident); err != nil {
			return err
		}
		if found[incident.ID].digest != w.recent[incident.ID].digest {
			news = append(news, incident)
		}
	}
	if news, err = w.complete(ctx, window, news, found); err != nil {
		return err
	}
	changed := docket.Of(schema.Report{Incidents: news})
	defer changed.Close()
	if err := w.store.SaveIncidents(ctx, changed); err != nil {
		return err
	}
	if err := w.withdraw(ctx, window, kinds, found); err != nil {
		return err
	}
	maps.Copy(w.recent, found)
	for _, courier := range w.couriers {
		courier.post(news)
	}
	return nil
}

// kindsFor gives the wanted kinds that the changes can bring about, or all of them.
func (w *Watcher) kindsFor(changed area, all bool) []schema.IncidentKind {
	touched := map[schema.IncidentKind]bool{}
	for kind := range changed.kinds {
		for _, woken := range analysis.Woken(kind) {
			touched[woken] = true
		}
	}
	return slices.DeleteFunc(analysis.Kinds(), func(kind schema.IncidentKind) bool {
		return !all && !touched[kind] || len(w.Analysis.Kinds) > 0 && !slices.Contains(w.Analysis.Kinds, kind)
	})
}

func (w *Watcher) analyze(ctx context.Context, window queries.Window, kinds []schema.IncidentKind) ([]schema.Incident, error) {
	report, err := analysis.Run(ctx, w.store.Reader(), analysis.Options{Window: window, Kinds: kinds, Settings: w.Analysis.Settings})
	return report.Incidents, err
}

// complete replaces the incidents that the window cuts short with the whole of
// them, or leaves them out. So none shrinks because the window has moved.
func (w *Watcher) complete(ctx context.Context, window queries.Window, news []schema.Incident, found map[string]finding) ([]schema.Incident, error) {
	cut, err := w.reachingPast(ctx, window, news)
	if err != nil {
		return nil, err
	}
	var whole []schema.Incident
	for _, incident := range news {
		cached, isCut := cut[incident.ID]
		if !isCut {
			whole = append(whole, incident)
			continue
		}
		// The longer read is for what may be news, and not for each step of a
		// workload that has scaled in the ordinary way for months.
		now, before := found[incident.ID], w.recent[incident.ID]
		if now.state == before.state && timeOf(now.End).Equal(timeOf(before.End)) ||
			incident.Severity != schema.SeverityProblem && cached.End.Sub(cached.Start) > w.Lookback {
			continue
		}
		wider, err := w.analyze(ctx, spanning(window, incident.Cluster, cached), []schema.IncidentKind{incident.Kind})
		if err != nil {
			return nil, err
		}
		whole = append(whole, slices.DeleteFunc(wider, func(other schema.Incident) bool { return other.ID != incident.ID })...)
	}
	return whole, nil
}

// reachingPast finds the incidents whose cached form the window does not hold.
func (w *Watcher) reachingPast(ctx context.Context, window queries.Window, incidents []schema.Incident) (map[string]queries.IncidentSpan, error) {
	if len(incidents) == 0 {
		return nil, nil
	}
	ids := make([]string, len(incidents))
	for i, incident := range incidents {
		ids[i] = incident.ID
	}
	spans, err := w.store.Reader().IncidentSpans(ctx, ids)
	cut := map[string]queries.IncidentSpan{}
	for _, span := range spans {
		if !window.Holds(span.Start) || !window.Holds(span.End) {
			cut[span.ID] = span
		}
	}
	return cut, err
}

func spanning(window queries.Window, cluster string, span queries.IncidentSpan) queries.Window {
	window.Cluster = cluster
	if span.Start.Before(window.Since) {
		window.Since = span.Start
	}
	if span.End.After(window.Until) {
		window.Until = span.End
	}
	return window.Widen(time.Hour, time.Hour)
}

// withdraw takes back the incidents that late records have explained away.
func (w *Watcher) withdraw(ctx context.Context, window queries.Window, kinds []schema.IncidentKind, found map[string]finding) error {
	var gone []schema.Incident
	for id, known := range w.recent {
		if _, still := found[id]; !still && ofCluster(window, known.Cluster) && slices.Contains(kinds, known.Kind) &&
			window.Holds(timeOf(known.Start)) && window.Holds(timeOf(known.End)) {
			gone = append(gone, known.Incident)
		}
	}
	cut, err := w.reachingPast(ctx, window, gone)
	if err != nil {
		return err
	}
	gone = slices.DeleteFunc(gone, func(incident schema.Incident) bool { return cut[incident.ID].ID != "" })
	if err := w.store.WithdrawIncidents(ctx, gone); err != nil {
		return err
	}
	for _, incident := range gone {
		delete(w.recent, incident.ID)
	}
	return nil
}

// prune forgets what no pass has shown for an hour, and lists the rest.
func (w *Watcher) prune() []schema.Incident {
	maps.DeleteFunc(w.recent, func(_ string, known finding) bool { return time.Since(known.seenAt) > time.Hour })
	var recent []schema.Incident
	for _, known := range w.recent {
		recent = append(recent, known.Incident)
	}
	return recent
}

func ofCluster(window queries.Window, cluster string) bool {
	return window.Cluster == queries.AllClusters || window.Cluster == cluster
}

func timeOf(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}
