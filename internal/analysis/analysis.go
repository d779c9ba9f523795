// Package analysis makes a report from a store. It loads the windows that each
// correlator needs and gathers what they find; the judging is theirs.
package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/internal/docket"
	"backwake/internal/shelf"
	"backwake/queries"
	"backwake/schema"
)

// parallelAnalyzers bounds the queries that one report has under way.
const parallelAnalyzers = 4

// Options select what a report covers.
type Options struct {
	Window queries.Window
	// Kinds limits the report to these kinds of incident, unless it is empty.
	Kinds    []schema.IncidentKind
	Settings Settings
}

// Run correlates the window's actions, into a report that is all in memory.
func Run(ctx context.Context, reader *queries.Reader, opts Options) (schema.Report, error) {
	var incidents []schema.Incident
	var mutex sync.Mutex
	report, err := run(ctx, reader, opts, func(incident schema.Incident) {
		mutex.Lock()
		defer mutex.Unlock()
		incidents = append(incidents, incident)
	})
	sortIncidents(incidents)
	report.Incidents = incidents
	return report, err
}

// Fill is Run for a window of any length. The report goes on an empty docket.
func Fill(ctx context.Context, reader *queries.Reader, opts Options, into *docket.Docket) (err error) {
	into.Frame, err = run(ctx, reader, opts, into.Add)
	into.Sort(worstFirst())
	return cmp.Or(err, into.Err())
}

// run gives a report without its incidents, which it tells as they are found, from several goroutines.
func run(ctx context.Context, reader *queries.Reader, opts Options, tell func(schema.Incident)) (schema.Report, error) {
	opts.Settings.CycleWindow = cmp.Or(opts.Settings.CycleWindow, DefaultCycleWindow)
	reader, err := reader.Snapshot(ctx)
	if err != nil {
		return schema.Report{}, err
	}
	counts, inventory, err := survey(ctx, reader, opts.Window)
	if err != nil {
		return schema.Report{}, err
	}

	report := schema.Report{Version: schema.ReportVersion, Coverage: coverage(counts, inventory)}
	if len(counts) == 0 && opts.Window != queries.Everything {
		elsewhere, err := reader.SourceCounts(ctx, queries.Everything)
		if err != nil {
			return schema.Report{}, err
		}
		report.Checked = whereRecordsAre(elsewhere)
	}
	scopes := scopes(opts, inventory, counts)
	for _, scope := range scopes {
		scope.tell = func(incident schema.Incident) { tell(identified(incident, scope.Cluster)) }
		findings, err := analyze(ctx, reader, scope, opts.Kinds)
		if err != nil {
			return schema.Report{}, err
		}
		for _, found := range findings {
			for _, incident := range found.Incidents {
				scope.tell(incident)
			}
			addRemarks(&report, found, scope.Cluster, len(scopes) > 1)
		}
	}
	return report, nil
}

// scopes gives one scope for each cluster that has facts or objects.
func scopes(opts Options, inventory queries.Inventory, counts []schema.Tally) []scope {
	sources := map[string][]schema.Tally{}
	for _, count := range counts {
		sources[count.Cluster] = append(sources[count.Cluster], count)
	}
	var all []scope
	for _, held := range inventory.Kinds { // in order of cluster
		if len(all) == 0 || all[len(all)-1].Cluster != held.Cluster {
			window := opts.Window
			window.Cluster = held.Cluster
			all = append(all, scope{Window: window, Settings: opts.Settings, Sources: sources[held.Cluster], present: map[string]bool{}})
		}
		all[len(all)-1].present[held.Kind] = true
	}
	return all
}

// analyze runs one cluster's analyzers, and gives their findings in order.
func analyze(ctx context.Context, reader *queries.Reader, scope scope, kinds []schema.IncidentKind) ([]correlate.Findings, error) {
	all := analyzers()
	wanted := func(a analyzer) bool { return len(kinds) == 0 || slices.Contains(kinds, a.kind) }
	awake := func(a analyzer) bool { return scope.hasFacts(a.facts...) || scope.hasObjects(a.objects...) }
	// What runs last must see the same incidents whichever kinds are printed.
	needed := func(a analyzer) bool {
		return wanted(a) || slices.ContainsFunc(all, func(later analyzer) bool { return later.after == a.kind && wanted(later) && awake(later) })
	}
	var pages shelf.Shelf
	defer pages.Close()
	scope.spill = paged.Spill{Shelf: &pages, After: pooledItems}
	scope = scope.sharingDisruptions()

	findings := make([]correlate.Findings, len(all))
	for _, last := range []bool{false, true} {
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(parallelAnalyzers)
		for i, analyzer := range all {
			if (analyzer.after != "") != last || !awake(analyzer) || !needed(analyzer) {
				continue
			}
			group.Go(func() (err error) {
				defer func() {
					// A page that could not be read is blank, which no correlator expects.
					if pages.Err() != nil {
						_ = recover()
					}
				}()
				if findings[i], err = analyzer.runOnLatest(groupCtx, reader, scope); err != nil {
					return fmt.Errorf("%s: %w", analyzer.kind, err)
				}
				return nil
			})
		}
		if err := cmp.Or(group.Wait(), pages.Err()); err != nil {
			return nil, err
		}
		for _, found := range findings {
			scope.Earlier = append(scope.Earlier, found.Incidents...)
		}
	}
	for i, analyzer := range all {
		if !wanted(analyzer) {
			findings[i] = correlate.Findings{}
		}
	}
	return findings, nil
}

// ReportOf makes a report of findings that came from no store, as a simulation's do.
func ReportOf(found correlate.Findings, coverage schema.Coverage) schema.Report {
	report := schema.Report{Version: schema.ReportVersion, Coverage: coverage}
	addFindings(&report, found, "", false)
	sortIncidents(report.Incidents)
	return report
}

func addFindings(report *schema.Report, found correlate.Findings, cluster string, nameCluster bool) {
	for _, incident := range found.Incidents {
		report.Incidents = append(report.Incidents, identified(incident, cluster))
	}
	addRemarks(report, found, cluster, nameCluster)
}

func identified(incident schema.Incident, cluster string) schema.Incident {
	incident.Cluster = cmp.Or(incident.Cluster, cluster)
	incident.ID = incident.Identify()
	return incident
}

// addRemarks adds all of some findings but their incidents.
func addRemarks(report *schema.Report, found correlate.Findings, cluster string, nameCluster bool) {
	for _, checked := range found.Checked {
		if nameCluster {
			checked = cmp.Or(cluster, "(no cluster)") + ": " + checked
		}
		report.Checked = append(report.Checked, checked)
	}
	report.Missing = appendNew(report.Missing, found.Missing)
	report.Coverage.Assumptions = appendNew(report.Coverage.Assumptions, found.Assumptions)
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func sortIncidents(incidents []schema.Incident) {
	compare := worstFirst()
	slices.SortStableFunc(incidents, func(a, b schema.Incident) int { return compare(a.Heading(), b.Heading()) })
}

// worstFirst gives the order of a report: problems, by kind, the longest-running ahead.
func worstFirst() func(a, b schema.Heading) int {
	kinds := Kinds()
	return func(a, b schema.Heading) int {
		// "problem" sorts after "info".
		if order := cmp.Or(cmp.Compare(b.Severity, a.Severity), slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind)); order != 0 {
			return order
		}
		if a.Severity == schema.SeverityProblem && a.Length != b.Length {
			return cmp.Compare(b.Length, a.Length)
		}
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.ID, b.ID))
	}
}
