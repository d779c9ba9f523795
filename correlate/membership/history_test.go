package membership_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/correlate"
	"backwake/correlate/membership"
	"backwake/correlate/paged"
	"backwake/internal/analysis"
	"backwake/internal/shelf"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

var lastDay = time.Date(2027, 1, 30, 12, 0, 0, 0, time.UTC)

// updates is a synthetic log in which the controller updates a Service's load balancer every hour.
func updates(service string, count int, until time.Time) (log []string) {
	for i := range count {
		at := until.Add(time.Duration(i+1-count) * time.Hour)
		header := at.Format("2006-01-02T15:04:05.000000000Z I0102 15:04:05.000000") + " 1 controller.go:1] "
		log = append(log, fmt.Sprintf("%sUpdating backends for load balancer %s with 2 nodes: [steady node-%d]", header, service, i),
			fmt.Sprintf(`%s"Event occurred" object=%q kind="Service" apiVersion="v1" type="Normal" reason="UpdatedLoadBalancer" message="Updated load balancer with new hosts"`, header, service))
	}
	return log
}

func TestABusyBalancersHistoryIsTakenUpLater(t *testing.T) {
	since, month := lastDay.Add(-time.Minute), queries.Window{Cluster: queries.AllClusters, Since: lastDay.AddDate(0, 0, -30)}
	busy := updates("shop/busy", 200, lastDay)
	weekOld := step{at: lastDay.AddDate(0, 0, -7), by: operator, before: []string{"a"}}
	for name, test := range map[string]struct {
		records []string
		want    time.Time
	}{
		"busy":                 {busy, lastDay.Add(-20 * time.Hour)},
		"beside an idle one":   {slices.Concat(busy, updates("shop/idle", 3, lastDay.AddDate(0, 0, -9))), lastDay.Add(-20 * time.Hour)},
		"beside a quiet one":   {slices.Concat(busy, updates("shop/quiet", 1, lastDay.AddDate(0, 0, -9)), updates("shop/quiet", 1, lastDay)), lastDay.AddDate(0, 0, -9)},
		"logged after a cloud": {slices.Concat(updates("shop/new", 2, lastDay), targetGroup.write(weekOld)), weekOld.at},
		"nothing changes":      {updates("shop/idle", 3, lastDay.AddDate(0, 0, -9)), since},
	} {
		got, err := storetest.Load(t, lines(t, test.records)).Reader().LBHistoryStart(t.Context(), month, since, 20)
		if err != nil || !got.Equal(test.want) {
			t.Errorf("%s: got %v (%v), want %v", name, got, err, test.want)
		}
	}
}

func TestAnOldRemovalIsFoundBesideABusyBalancer(t *testing.T) {
	undone := []step{{at: lastDay.AddDate(0, 0, -20), by: operator, before: []string{"a"}}, {at: lastDay, by: controller, after: []string{"a"}}}
	from := storetest.Load(t, lines(t, updates("shop/busy", 200, lastDay)), lines(t, targetGroup.records(undone)))
	opts := analysis.Options{Window: queries.Window{Cluster: queries.AllClusters, Since: lastDay.Add(-time.Minute)}, Kinds: []schema.IncidentKind{schema.LBMembership}}
	incidents := must(analysis.Run(t.Context(), from.Reader(), opts)).Incidents
	if len(incidents) != 2 || len(detailsOf(incidents[0]).Reverts) != 1 {
		t.Fatalf("got %s", outline(incidents))
	}
	if changes := detailsOf(incidents[1]).Changes; fmt.Sprintf("%s %s %s %s", changes[0].Action, changes[0].Members, changes[1].Action, changes[1].Members) != "add [node-199] remove [node-198]" {
		t.Errorf("the busy one's changes are %+v", changes)
	}
}

// The ties of this many machines take more than the megabyte that ClickHouse holds as a constant.
func TestMembersAreTiedAmongManyMachines(t *testing.T) {
	const machines, calls = 20_000, 2_000
	var records []string
	for i := range machines {
		records = append(records, fmt.Sprintf(`{"kind":"Node","metadata":{"name":"node-%d"},"spec":{"providerID":"aws:///eu-west-1a/i-%017x"}}`, i, i))
	}
	for i := range calls {
		call := targetGroup.write(step{at: lastDay.Add(time.Duration(i) * time.Second), after: []string{"any"}})[0]
		records = append(records, strings.Replace(call, instanceID("any"), fmt.Sprintf("i-%017x", i), 1))
	}
	got := storetest.Rows(t, storetest.Load(t, lines(t, records)), "SELECT uniqExactIf(members, members[1] LIKE 'node-%') FROM lb_changes")
	if got[0] != fmt.Sprint(calls) {
		t.Errorf("%s of %d calls name their node", got[0], calls)
	}
}

func TestTheCallsOfOneIncidentHaveALimit(t *testing.T) {
	const calls = correlate.MostActions + 1000
	var pages shelf.Shelf
	defer pages.Close()
	in := membership.NewInput(time.Time{}, paged.Spill{Shelf: &pages, After: 4096})
	for i := range calls {
		in.AddOperation(schema.LBOperation{
			Action: schema.Action{Time: lastDay.Add(time.Duration(i+1-calls) * time.Hour)}, Party: schema.Party{Type: schema.CallerUser, Account: "alice"},
			LoadBalancer: "front", Verb: []schema.LBAction{schema.LBAdd, schema.LBRemove}[i%2], Members: []string{"a"}, InCloud: true,
		})
	}
	var told []schema.Incident
	membership.Correlate(in, func(incident schema.Incident) { told = append(told, incident) })
	if len(told) != 1 || pages.Err() != nil {
		t.Fatalf("%d incidents: %v", len(told), pages.Err())
	}
	changes := detailsOf(told[0]).Changes
	if len(changes) != correlate.MostActions/10*9 || !told[0].End.Equal(lastDay) || !slices.Contains(told[0].Notes, correlate.Curtailed(*changes[0].Time)) {
		t.Errorf("%d changes are told, up to %v, with the notes %q", len(changes), told[0].End, told[0].Notes)
	}
}

func TestALimitIsToldOfWhereItLeavesNoIncident(t *testing.T) {
	in := membership.NewInput(time.Time{}, paged.Spill{})
	for i := range correlate.MostActions + 1 {
		in.AddOperation(schema.LBOperation{
			Action: schema.Action{Time: lastDay.Add(time.Duration(i) * time.Hour)}, Party: schema.Party{Type: schema.CallerServiceController},
			Service: "shop/front", Verb: schema.LBSet, Members: []string{"a"},
		})
	}
	found := membership.Correlate(in, func(incident schema.Incident) { t.Errorf("nothing changed, yet: %s", incident.Summary) })
	if len(found.Assumptions) != 1 || !strings.HasPrefix(found.Assumptions[0], "The load balancer of shop/front: The history is longer") {
		t.Errorf("the assumptions are %q", found.Assumptions)
	}
}
