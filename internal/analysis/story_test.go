package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate/story"
	"backwake/internal/analysis"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

func askWhy(t *testing.T, from *store.Store, object string) (schema.Report, error) {
	t.Helper()
	subject, err := story.ParseSubject(object)
	if err != nil {
		t.Fatal(err)
	}
	return analysis.Why(t.Context(), from.Reader(), queries.Everything, subject)
}

// storyOf gives a story's turns, and the kinds of the incidents that follow it.
func storyOf(t *testing.T, from *store.Store, object string) (turns []string, touched string) {
	t.Helper()
	report, err := askWhy(t, from, object)
	if err != nil || report.Incidents[0].Kind != story.Kind {
		t.Fatalf("%s: %v %+v", object, err, report.Incidents)
	}
	for _, link := range report.Incidents[0].Chain {
		turns = append(turns, fmt.Sprintf("%s [%s]", link.What, link.Basis))
		if len(link.Evidence) == 0 {
			t.Errorf("%s: nothing is cited for %q", object, link.What)
		}
	}
	var kinds []string
	for _, incident := range report.Incidents[1:] {
		kinds = append(kinds, string(incident.Kind))
	}
	slices.Sort(kinds)
	return turns, strings.Join(slices.Compact(kinds), " ")
}

// fallingLoad has an HPA take the only pod off node-2, which is then removed.
func fallingLoad(s *script) {
	s.add("%s", s.hpa("web", `"maxReplicas":9`))
	s.call(0, byReplicaSet, "create pods/web-8cf9fb866-bbbbb", "", s.pod("web-8cf9fb866-bbbbb", "b", "node-1", 0))
	s.call(3000, byReplicaSet, "create pods/web-8cf9fb866-ccccc", "", s.pod("web-8cf9fb866-ccccc", "c", "node-2", 3000))
	s.log(3100, "Updating backends for load balancer shop/front with 2 nodes: [node-1 node-2]")
	s.proposed(3600, 1)
	s.rescaled(3600.1, 2, 1, below)
	s.call(3600.2, byDeployment, "update replicasets/web-8cf9fb866", "", `{"spec":{"replicas":1},"status":{"replicas":2}}`)
	s.call(3600.3, byReplicaSet, "delete pods/web-8cf9fb866-ccccc", "", s.pod("web-8cf9fb866-ccccc", "c", "node-2", 3000))
	s.log(3640, "node-2 is unneeded since %s duration 0s", second(3640))
	s.log(4240, `Scale-down: removing empty node "node-2"`)
	s.log(4241, "Updating backends for load balancer shop/front with 1 nodes: [node-1]")
}

func TestAStoryRunsFromTheMetricToTheLoadBalancer(t *testing.T) {
	from := play(t, map[string]func(*script){"shop": fallingLoad})
	want := []string{"The metrics ask for 1", "HPA shop/web scaled 2 → 1", "deleted shop/web-8cf9fb866-ccccc on node-2 to scale down: it had been Ready for 10m",
		"That left node node-2 empty [timing]", "found node-2 unneeded", "removed node node-2 (empty)", "removed node-2 from the load balancer of shop/front"}
	for _, object := range []string{"pod/web-8cf9fb866-ccccc", "no/node-2", "deployments.apps/web", "hpa/shop/web", "svc/front"} {
		turns, touched := storyOf(t, from, object)
		rest := turns
		for _, words := range want {
			i := slices.IndexFunc(rest, func(turn string) bool { return strings.Contains(turn, words) })
			if i < 0 {
				t.Fatalf("%s: %q is missing or out of order in\n%s", object, words, strings.Join(turns, "\n"))
			}
			rest = rest[i+1:]
		}
		if touched != "hpa-scaling lb-membership replica-scale-down" {
			t.Errorf("%s touches %s", object, touched)
		}
	}
}

func TestAStoryBlamesNoPodForANodeThatOthersUsedSince(t *testing.T) {
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		fallingLoad(s)
		s.call(3610, "system:kube-scheduler", "create pods/report-29982660-bbbbb/binding", `{"target":{"name":"node-2"}}`, "")
	}})
	if turns, _ := storyOf(t, from, "po/web-8cf9fb866-ccccc"); strings.Contains(turns[len(turns)-1], "node-2 from") || !strings.Contains(turns[len(turns)-1], "to scale down") {
		t.Errorf("the story goes on:\n%s", strings.Join(turns, "\n"))
	}
}

func TestTheStoryOfARecordedVictim(t *testing.T) {
	from := loadRecorded(t, storetest.Recording(t, "replicaset-scale-down"), "input")
	turns, touched := storyOf(t, from, "pod/not-ready-f557d5fd9-rtnrx")
	if diff := cmp.Diff([]string{
		"Deployment not-ready scaled ReplicaSet not-ready-f557d5fd9 up to 1 [stated]",
		"ReplicaSet not-ready-f557d5fd9 created the pod [owner]",
		"The scheduler placed it on node-9 [stated]",
		"It became Ready [stated]",
		"It stopped being Ready [stated]",
		"alice@example.com scaled Deployment not-ready from 3 to 2 [stated]",
		"ReplicaSet not-ready-f557d5fd9 deleted demo/not-ready-f557d5fd9-rtnrx on node-9 to scale down: it was not Ready (rule not-ready) [replay]",
	}, turns); diff != "" || touched != "replica-scale-down" {
		t.Error(diff, touched)
	}
	// Another workload's name starts with this one's.
	if turns, _ := storyOf(t, from, "deploy/doubled-up"); strings.Contains(strings.Join(turns, " "), "doubled-up-both") {
		t.Errorf("it tells of another workload:\n%s", strings.Join(turns, "\n"))
	}
}

func TestAStoryTouchesTheFlappingThatItIsPartOf(t *testing.T) {
	from := loadRecorded(t, storetest.Recording(t, "flap-cronjob-decoy"), "input")
	node := storetest.Rows(t, from, "SELECT node FROM node_removals ORDER BY time LIMIT 1 OFFSET 1")[0]
	for _, object := range []string{"cj/report", "node/" + node} {
		if turns, touched := storyOf(t, from, object); touched != "node-flapping" || !strings.Contains(strings.Join(turns, "\n"), "CronJob batch/report created Job") {
			t.Errorf("%s touches %q:\n%s", object, touched, strings.Join(turns, "\n"))
		}
	}
}

func TestALongLifeIsToldAtBothEnds(t *testing.T) {
	const month = 30 * 24 * 3600
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		s.call(0, "alice", "create pods/lone", "", `{"metadata":{"name":"lone"},"spec":{}}`)
		s.call(month, "bob", "delete pods/lone", "", "")
	}})
	if turns, _ := storyOf(t, from, "pod/lone"); !slices.Equal(turns, []string{"alice created the pod [stated]", "bob deleted shop/lone [stated]"}) {
		t.Errorf("got %q", turns)
	}
}

func TestAWorkloadsPodsMoveBothEndsOfItsStory(t *testing.T) {
	const day = 24 * 3600
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		s.call(0, byReplicaSet, "create pods/web-8cf9fb866-bbbbb", "", s.pod("web-8cf9fb866-bbbbb", "b", "node-1", 0))
		for at, size := range map[float64]string{day: "2", 5 * day: "3"} {
			s.call(at, "alice", "patch deployments/web/scale", `{"spec":{"replicas":`+size+`}}`, "")
		}
		s.call(9*day, "bob", "delete pods/web-8cf9fb866-bbbbb", "", "")
	}})
	report, err := askWhy(t, from, "deploy/web")
	if err != nil {
		t.Fatal(err)
	}
	told := report.Incidents[0]
	if !strings.Contains(told.Notes[0], "begin at Mar 14 10:00:00") || len(told.Chain) != 1 || !strings.Contains(told.Chain[0].What, "bob deleted") {
		t.Errorf("got %q and %+v", told.Notes, told.Chain)
	}
}

func TestWhyHelpsWithAName(t *testing.T) {
	from := play(t, map[string]func(*script){"shop": fallingLoad, "test": fallingLoad})
	for object, want := range map[string]string{
		"deploy/web":         "deployment/web is in the namespaces shop and test; choose one with -n",
		"deploy/shop/wbe":    "did you mean one of these?\n  deployment/web -n",
		"pod/web":            "pod/web-8cf9fb866-bbbbb -n",
		"sts/nothing-like-1": "no record names statefulset/nothing-like-1; `backwake status`",
	} {
		if _, err := askWhy(t, from, object); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", object, err, want)
		}
	}
}

// The recording holds a `kubectl describe` whose ages count from the day of the test.
func TestStoriesOfTheHPARecording(t *testing.T) {
	from := loadRecorded(t, storetest.Recording(t, "hpa-behavior"), "input")
	turns, _ := storyOf(t, from, "hpa/billing")
	if len(turns) < 20 || !strings.Contains(turns[0], "alice@example.com created") || strings.Contains(turns[1], "created") || !strings.Contains(turns[len(turns)-1], "tolerance") {
		t.Errorf("billing:\n%s", strings.Join(turns, "\n"))
	}
	// Several sets shrink in one second, and each deletes only its own pods.
	turns, _ = storyOf(t, from, "node/node-1")
	for _, turn := range turns {
		if strings.Contains(turn, "ReplicaSet") && strings.Contains(turn, "billing-") && strings.Contains(turn, "orders-") {
			t.Errorf("one set gets another's victims: %s", turn)
		}
	}
}

func TestAStoryTellsOfLikeChangesOfMembersOnce(t *testing.T) {
	from := loadRecorded(t, storetest.Recording(t, "lb-membership"), "input")
	for object, want := range map[string]string{
		"node/gke-lab-batch-1": "The service-controller listed gke-lab-batch-1 among the members of the load balancers of shop/",
		"svc/frontend":         "added gke-lab-batch-10, gke-lab-batch-11, gke-lab-batch-12 and 15 more to the load balancer of shop/frontend",
	} {
		if turns, _ := storyOf(t, from, object); !strings.Contains(strings.Join(turns, "\n"), want) {
			t.Errorf("%s: no %q in\n%s", object, want, strings.Join(turns, "\n"))
		}
	}
}

func TestAStorySaysOnceWhatHoldsForEachOfAServicesBalancers(t *testing.T) {
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		for i, uid := range []string{"11111111-2222-3333-4444-555555555555", "66666666-2222-3333-4444-555555555555"} {
			at := float64(600 * i)
			s.call(at, "alice", "create services/front", "", fmt.Sprintf(`{"kind":"Service","metadata":{"name":"front","namespace":"shop","uid":%q},"spec":{"type":"LoadBalancer"}}`, uid))
			s.log(at+60, "Updating backends for load balancer shop/front with 1 nodes: [node-1]")
		}
	}})
	report, err := askWhy(t, from, "svc/front")
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Incidents[0].Summary; strings.Count(got, "changed its members") != 1 || !strings.Contains(got, "Each of the load balancers a1111111122223333444455555555555 and a6666666622223333444455555555555: ") {
		t.Errorf("the summary is %q", got)
	}
}

func TestAPastedPodsEndIsTold(t *testing.T) {
	from := storetest.Load(t, storetest.File(t, "events.txt", `LAST SEEN  TYPE     REASON                      OBJECT                        MESSAGE
3m         Normal   KEDAScaleTargetDeactivated  scaledobject/worker           Deactivated apps/v1.Deployment default/worker from 1 to 0
3m         Normal   ScalingReplicaSet           deployment/worker             Scaled down replica set worker-7d665c4ddf to 0 from 1
3m         Normal   SuccessfulDelete            replicaset/worker-7d665c4ddf  Deleted pod: worker-7d665c4ddf-x2k4p
2m         Warning  Evicted                     pod/big-7d665c4ddf-x2k4p      The node was low on resource: memory. Container app was using 1Gi.
`), storetest.File(t, "job.json", `{"kind":"Pod","metadata":{"name":"once","creationTimestamp":"2025-03-14T10:00:00Z"},"spec":{},"status":{"phase":"Succeeded"}}`))
	for object, want := range map[string]string{
		"pod/worker-7d665c4ddf-x2k4p": "keda-operator scaled Deployment worker from 1 to 0",
		"pod/big-7d665c4ddf-x2k4p":    "the node was short of memory",
		"pod/once":                    "It ran to completion",
	} {
		if turns, _ := storyOf(t, from, object); !strings.Contains(strings.Join(turns, "\n"), want) {
			t.Errorf("%s: no %q in %q", object, want, turns)
		}
	}
}
