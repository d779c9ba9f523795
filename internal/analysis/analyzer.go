package analysis

import (
	"context"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/queries"
	"backwake/schema"
)

// DefaultCycleWindow is how soon after a removal a scale-up makes a cycle.
const DefaultCycleWindow = time.Hour

// These are variables so that tests can lower them.
var (
	// pooledItems is how many items of a kind a correlator's paged lists keep in memory.
	pooledItems = 4096
	// heldActions is how many actions an analyzer holds at once, at up to a kilobyte each.
	heldActions uint64 = 250_000
	// heldStoryFacts is how many facts the window of a story may have.
	heldStoryFacts uint64 = 200_000
)

// Settings are the user's choices that correlators heed.
type Settings struct {
	// Placeholders are further names of workloads that only hold room.
	Placeholders []string
	CycleWindow  time.Duration
}

// scope is what one analyzer is asked about.
type scope struct {
	// Window names one cluster. It selects actions; their evidence may be older.
	queries.Window
	Settings
	// Sources counts the cluster's records in the window.
	Sources []schema.Tally
	// Earlier holds the incidents in the other analyzers' findings, for one that runs last.
	Earlier []schema.Incident

	// tell takes incidents as they are found, from an analyzer that may have too many for its findings.
	tell        func(schema.Incident)
	spill       paged.Spill
	disruptions *disruptions
	present     map[string]bool
}

// hasFacts reports whether the window holds a fact of any of the kinds.
func (s scope) hasFacts(kinds ...schema.FactKind) bool {
	return slices.ContainsFunc(kinds, func(kind schema.FactKind) bool { return s.present[string(kind)] })
}

// mayHold reports whether a read around the window can find any of the kinds. Only
// the window itself has been looked at.
func (s scope) mayHold(kinds ...schema.FactKind) bool { return !s.IsOpen() || s.hasFacts(kinds...) }

// holdsAround is mayHold for a read that is worth a query to be spared.
func (s scope) holdsAround(ctx context.Context, reader *queries.Reader, around queries.Window, kinds ...schema.FactKind) (bool, error) {
	if held := s.hasFacts(kinds...); held || s.IsOpen() {
		return held, nil
	}
	return reader.HasFacts(ctx, around, kinds...)
}

// hasObjects reports whether the window holds an object of any of the kinds.
func (s scope) hasObjects(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return s.present[kind] })
}

// analyzer loads the evidence for one kind of incident and calls its correlator.
type analyzer struct {
	kind schema.IncidentKind
	// It runs only if the window holds one of these kinds of fact or object.
	facts   []schema.FactKind
	objects []string
	// holds are the facts whose actions it keeps in memory all at once, which limits its window.
	holds []schema.FactKind
	// after is a kind whose incidents it needs, which makes it run last.
	after schema.IncidentKind
	run   func(context.Context, *queries.Reader, scope) (correlate.Findings, error)
}

// runOnLatest runs the analyzer on as much of the scope as it can hold, and says so if that is not all.
func (a analyzer) runOnLatest(ctx context.Context, reader *queries.Reader, whole scope) (found correlate.Findings, err error) {
	latest := whole
	// It must not see what the analyzer that it comes after did not.
	for _, holder := range analyzers() {
		if holder.kind == a.kind || holder.kind == a.after {
			if latest.Window, err = reader.Latest(ctx, latest.Window, holder.holds, heldActions); err != nil {
				return found, err
			}
		}
	}
	if found, err = a.run(ctx, reader, latest); latest.Window == whole.Window {
		return found, err
	}
	note := correlate.Curtailed(latest.Since)
	found.Assumptions = append(found.Assumptions, strings.TrimSpace(whole.Cluster+" "+string(a.kind))+": "+note)
	for i := range found.Incidents {
		found.Incidents[i].Notes = append(found.Incidents[i].Notes, note)
	}
	for i := range found.Checked {
		found.Checked[i] += " That is from " + correlate.Clock(latest.Since) + " UTC on."
	}
	return found, err
}

// analyzers lists the analyzers in the order in which a report gives problems.
func analyzers() []analyzer {
	return []analyzer{
		scaleUpFailedAnalyzer(),
		flappingAnalyzer(),
		membershipAnalyzer(),
		healthCheckAnalyzer(),
		hpaAnalyzer(),
		evictionLoopAnalyzer(),
		scaleDownBlockedAnalyzer(),
		replicaScaleDownAnalyzer(),
	}
}

// Kinds lists the kinds of incident that a report can hold.
func Kinds() []schema.IncidentKind {
	var kinds []schema.IncidentKind
	for _, analyzer := range analyzers() {
		kinds = append(kinds, analyzer.kind)
	}
	return kinds
}
