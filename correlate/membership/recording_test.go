package membership_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate/membership"
	"backwake/ingest"
	"backwake/internal/analysis"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recording is the service controller's run, with what it really sent to the cloud.
type recording struct {
	dir     string
	calls   []cloudCall
	Reverts map[string][]trueRevert
}

type cloudCall struct {
	LoadBalancer, Service string
	Nodes                 []string
	Time                  time.Time
}

type trueRevert struct {
	Members               []string
	RemovedAt, RestoredAt time.Time
}

func readRecording(t *testing.T) recording {
	t.Helper()
	r := recording{dir: storetest.Recording(t, "lb-membership")}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(r.dir, "truth.json"))), &r); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(r.dir, "cloud-calls.jsonl"))))) {
		var call cloudCall
		if err := json.Unmarshal([]byte(line), &call); err != nil {
			t.Fatal(err)
		}
		r.calls = append(r.calls, call)
	}
	return r
}

func (r recording) inputs(names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(r.dir, "input", name)
	}
	return paths
}

func (r recording) load(t *testing.T, names ...string) *store.Store {
	t.Helper()
	opened := storetest.Open(t)
	storetest.Import(t, opened, ingest.Options{Year: r.calls[0].Time.Year()}, r.inputs(names...)...)
	return opened
}

const cloudLog = "gcp-audit.synthetic.json"

func incidentsOf(t *testing.T, from *store.Store) []schema.Incident {
	t.Helper()
	opts := analysis.Options{Window: queries.Everything, Kinds: []schema.IncidentKind{schema.LBMembership}}
	return must(analysis.Run(t.Context(), from.Reader(), opts)).Incidents
}

func detailsOf(incident schema.Incident) membership.Details {
	return incident.Details.(membership.Details)
}

func checkReverts(t *testing.T, incident schema.Incident, want []trueRevert, tolerance time.Duration) {
	t.Helper()
	var got []trueRevert
	for _, revert := range detailsOf(incident).Reverts {
		got = append(got, trueRevert{revert.Members, *revert.RemovedAt, *revert.RestoredAt})
	}
	near := cmp.Comparer(func(a, b time.Time) bool { return a.Sub(b).Abs() <= tolerance })
	if diff := cmp.Diff(want, got, near); diff != "" || incident.Severity != schema.SeverityProblem {
		t.Errorf("%s is %s, with the reverts (-want +got):\n%s", incident.Subject, incident.Severity, diff)
	}
}

func TestRevertsAndTheirTriggers(t *testing.T) {
	r := readRecording(t)
	for _, test := range []struct {
		inputs []string
		// edit and restart are the triggers of the last revert of shop/frontend and of the others.
		edit, restart string
	}{
		{[]string{"."}, "service-edited alice@example.com edited Service shop/frontend", "restart the service controller restarted"},
		{[]string{cloudLog, "service-controller.log"}, "service-edited probably", "restart the service controller restarted"},
		{[]string{cloudLog, "events.json", "objects.json"}, "service-edited probably", "restart probably"},
		{[]string{cloudLog, "audit.log"}, "service-edited probably that alice@example.com", "unknown"},
		{[]string{cloudLog}, "unknown", "unknown"},
	} {
		t.Run(strings.Join(test.inputs, "+"), func(t *testing.T) {
			incidents := incidentsOf(t, r.load(t, test.inputs...))
			if len(incidents) != len(r.Reverts) {
				t.Fatalf("got %d incidents", len(incidents))
			}
			for _, incident := range incidents {
				details := detailsOf(incident)
				checkReverts(t, incident, r.Reverts[*details.Service], 10*time.Millisecond)
				if incident.Cause.Type != "service-controller" || incident.Cause.Confidence != schema.Proven {
					t.Errorf("%s: the cause is %+v", *details.Service, incident.Cause)
				}
				want := []string{"node-joined node gke-lab-web-4 joined", "node-joined node gke-lab-batch-3 joined", test.restart}
				if *details.Service == "shop/frontend" {
					want[2] = test.edit
				}
				for i, revert := range details.Reverts {
					if got := string(*revert.TriggerType) + " " + *revert.Trigger; !strings.HasPrefix(got, want[i]) || revert.RemovedBy != "operator@example.com" {
						t.Errorf("%s: revert %d of %s was started by %q, want %q", *details.Service, i, revert.RemovedBy, got, want[i])
					}
				}
			}
		})
	}
}

func TestWhyTheseMembers(t *testing.T) {
	r := readRecording(t)
	var got []string
	for _, incident := range incidentsOf(t, r.load(t, ".")) {
		for _, change := range detailsOf(incident).Changes {
			if *detailsOf(incident).Service == "shop/edge" && change.Trigger != nil {
				got = append(got, strings.ReplaceAll(change.Reason+" | "+*change.Trigger, "gke-lab-", ""))
			}
		}
	}
	for _, want := range []string{
		"web-4 got the autoscaler's removal taint | node web-5 joined the cluster",
		"web-4 lost the autoscaler's removal taint | node web-5 left the cluster",
		"batch-4 got the exclusion label | node batch-4 got the exclusion label",
		"batch-2 had the exclusion label set to false | node batch-2 had the exclusion label set to false",
		"batch-19 joined the cluster | node batch-19 joined the cluster",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no change is explained as %q in\n%s", want, strings.Join(got, "\n"))
		}
	}
}

// replayChanges applies lb_changes up to a time, as a user's script would.
func replayChanges(rows []string, service string, until time.Time) []string {
	members := []string{}
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		if cells[0] != service || must(time.Parse(time.DateTime, cells[1])).After(until) {
			continue
		}
		listed := strings.Fields(cells[3])
		members = slices.DeleteFunc(members, func(member string) bool { return cells[2] == "set" || slices.Contains(listed, member) })
		if cells[2] != "remove" {
			members = append(members, listed...)
		}
	}
	slices.Sort(members)
	return members
}

const changesQuery = "SELECT service, time, action, arrayStringConcat(members, ' ') FROM lb_changes ORDER BY time"

// settled is how long after a call its synthetic audit entry is stamped, and a little more.
const settled = 3 * time.Millisecond

func TestMembershipMatchesTheCloudAfterEveryCall(t *testing.T) {
	r := readRecording(t)
	for _, input := range []string{".", cloudLog} {
		from := r.load(t, input)
		rows := storetest.Rows(t, from, changesQuery)
		for i, call := range r.calls {
			if diff := cmp.Diff(call.Nodes, replayChanges(rows, call.Service, call.Time.Add(settled))); diff != "" {
				t.Errorf("%s: lb_changes of %s at %s:\n%s", input, call.Service, call.Time, diff)
			}
			const sampled = 17 // Each call of the view takes a while to plan.
			if i%sampled != 0 && i != len(r.calls)-1 {
				continue
			}
			got := storetest.Rows(t, from, fmt.Sprintf("SELECT arrayStringConcat(members, ' '), complete FROM lb_members_in(cluster = '*', since = '1970-01-01', until = '%s') WHERE load_balancer = '%s'",
				call.Time.Add(settled).Format("2006-01-02 15:04:05.000000"), call.LoadBalancer))
			if want := strings.Join(call.Nodes, " ") + "\ttrue"; !slices.Equal(got, []string{want}) {
				t.Errorf("%s: lb_members of %s at %s: got %q, want %q", input, call.Service, call.Time, got, want)
			}
		}
		if calls := storetest.Rows(t, from, "SELECT count() FROM records WHERE source = 'gcp-audit' AND message LIKE '%\"first\":true%'"); calls[0] != fmt.Sprint(len(rows)) {
			t.Errorf("%s: lb_changes has %d rows for %s calls", input, len(rows), calls[0])
		}
	}
}

func TestTruncatedListsInventNoChange(t *testing.T) {
	r := readRecording(t)
	from := r.load(t, "service-controller.log", "events.json")
	rows := storetest.Rows(t, from, changesQuery)
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		if !slices.ContainsFunc(r.calls, func(call cloudCall) bool {
			return call.Service == cells[0] && strings.Join(call.Nodes, " ") == cells[3] && call.Time.Sub(must(time.Parse(time.DateTime, cells[1]))).Abs() < settled
		}) {
			t.Errorf("no call was made for %q", row)
		}
	}
	incidents := incidentsOf(t, from)
	if len(rows) == 0 || len(incidents) != len(r.Reverts) {
		t.Fatalf("got %d rows and %d incidents", len(rows), len(incidents))
	}
	for _, incident := range incidents {
		var removed []string
		for _, change := range detailsOf(incident).Changes {
			if change.Action == schema.LBRemove {
				removed = append(removed, change.Members...)
			}
		}
		const want = "batch-3 web-4 web-5 batch-1 batch-2 batch-4"
		got, points := strings.ReplaceAll(strings.Join(removed, " "), "gke-lab-", ""), incident.Series.Points
		if got != want || incident.Severity != schema.SeverityInfo || detailsOf(incident).MembersComplete || points[len(points)-1].Value != 24 {
			t.Errorf("%s is %s, with the removals %q and %d members at last", incident.Subject, incident.Severity, got, points[len(points)-1].Value)
		}
		if !strings.Contains(incident.Missing[0].What, "audit log") {
			t.Errorf("%s does not ask for the cloud's log: %v", incident.Subject, incident.Missing)
		}
	}
}

func TestEvidenceMayBeOlderThanTheWindow(t *testing.T) {
	r := readRecording(t)
	last := r.Reverts["shop/edge"][2]
	opts := analysis.Options{Window: queries.Window{Cluster: queries.AllClusters, Since: last.RestoredAt.Add(-time.Second)}, Kinds: []schema.IncidentKind{schema.LBMembership}}
	problems := 0
	for _, incident := range must(analysis.Run(t.Context(), r.load(t, ".").Reader(), opts)).Incidents {
		if service := *detailsOf(incident).Service; service != "shop/frontend" {
			checkReverts(t, incident, r.Reverts[service][2:], 10*time.Millisecond)
			problems++
		}
	}
	if problems != 2 {
		t.Errorf("got %d problems", problems)
	}
}

func TestCloudRecordsJoinTheClusterOfTheirResources(t *testing.T) {
	r, from := readRecording(t), storetest.Open(t)
	other := storetest.File(t, "other.log", "I0102 17:53:06.900000 1 controller.go:235] Starting service controller\n"+
		"I0102 17:53:06.940000 1 controller.go:402] Ensuring load balancer for service shop/api\n")
	storetest.Import(t, from, ingest.Options{Cluster: "lab"}, r.inputs("objects.json")...)
	storetest.Import(t, from, ingest.Options{Cluster: "other", Year: r.calls[0].Time.Year()}, other)
	storetest.Import(t, from, ingest.Options{}, r.inputs(cloudLog)...)
	incidents := incidentsOf(t, from)
	if len(incidents) != len(r.Reverts) {
		t.Fatalf("got %d incidents", len(incidents))
	}
	for _, incident := range incidents {
		if trigger := detailsOf(incident).Reverts[2].TriggerType; incident.Cluster != "lab" || *trigger != membership.TriggerUnknown {
			t.Errorf("%s is in the cluster %q, with the trigger %s", incident.Subject, incident.Cluster, *trigger)
		}
	}
}
