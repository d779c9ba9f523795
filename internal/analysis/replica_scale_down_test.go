package analysis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"backwake/correlate"
	"backwake/correlate/scaledown"
	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

type scaleDownTruth struct {
	Cases []struct {
		Dir, Workload string
		From, To      int32
		Victims       []string
	}
}

// recordedRules gives each case's rules, in the order of its victims' names.
var recordedRules = []string{
	"unscheduled", "phase", "not-ready", "deletion-cost", "colocation", "colocation colocation", "ready-age", "ready-age", "restarts", "creation-age",
	"uid uid uid", "tie tie tie", "not-ready deletion-cost phase ready-age", "ready-age ready-age ready-age",
}

// scaleDownLines gives each scale-down's cause, sizes and victims.
func scaleDownLines(t *testing.T, from *store.Store) []string {
	t.Helper()
	var lines []string
	for _, incident := range incidentsOfKind(t, from, schema.ReplicaScaleDown, queries.Everything) {
		details := incident.Details.(scaledown.Details)
		var victims []string
		for _, victim := range details.Victims {
			victims = append(victims, fmt.Sprintf("%s:%s", victim.Name, victim.Rule))
		}
		slices.Sort(victims)
		lines = append(lines, fmt.Sprintf("%s %s>%s %v", causeLine(incident), correlate.Size(details.FromSize), correlate.Size(details.ToSize), victims))
	}
	return lines
}

// lines gives what scaleDownLines should. Events do not give a ReplicationController's size.
func (truth scaleDownTruth) lines(cause string, eventsOnly, rulesKnown bool) []string {
	var lines []string
	for i, c := range truth.Cases {
		kind, name, _ := strings.Cut(c.Workload, "/")
		sizes := fmt.Sprintf("%d>%d", c.From, c.To)
		if eventsOnly && kind == "rc" {
			sizes = "?>?"
		}
		victims := slices.Sorted(slices.Values(c.Victims))
		for j, rule := range strings.Fields(recordedRules[i]) {
			if !rulesKnown {
				rule = "unknown"
			}
			victims[j] += ":" + rule
		}
		lines = append(lines, fmt.Sprintf("demo/%s info %s %s %v", name, cause, sizes, victims))
	}
	return lines
}

func TestScaleDownRecordingGivesEveryVictimAndRule(t *testing.T) {
	recording := storetest.Recording(t, "replicaset-scale-down")
	truth := truthOf[scaleDownTruth](t, recording)
	for _, input := range []string{"input", "input/audit.log"} {
		wantLines(t, scaleDownLines(t, loadRecorded(t, recording, input)), truth.lines("user alice@example.com proven", false, true)...)
	}
	listings := []string{"input/events.json"}
	for _, c := range truth.Cases {
		listings = append(listings, filepath.Join(c.Dir, "pods-before.json"))
	}
	wantLines(t, scaleDownLines(t, loadRecorded(t, recording, listings...)), truth.lines("unknown unknown", true, true)...)
}

func TestScaleDownEventsAloneSayWhatIsMissing(t *testing.T) {
	recording := storetest.Recording(t, "replicaset-scale-down")
	// A later listing shows only the survivors, which settles nothing.
	for _, inputs := range [][]string{{"input/events.json"}, {"input/events.json", "input/objects.json"}} {
		from := loadRecorded(t, recording, inputs...)
		wantLines(t, scaleDownLines(t, from), truthOf[scaleDownTruth](t, recording).lines("unknown unknown", true, false)...)
		for _, incident := range incidentsOfKind(t, from, schema.ReplicaScaleDown, queries.Everything) {
			if len(incident.Missing) != 2 || incident.Missing[0].Command != "kubectl -n demo get pods -o json > pods-before.json" {
				t.Errorf("%s asks for %+v", incident.Subject, incident.Missing)
			}
		}
	}
}

func TestEveryVictimOfAnHPAIsExplained(t *testing.T) {
	victims := 0
	for _, incident := range incidentsOfKind(t, loadRecorded(t, storetest.Recording(t, "hpa-behavior"), "input"), schema.ReplicaScaleDown, queries.Everything) {
		details := incident.Details.(scaledown.Details)
		victims += len(details.Victims)
		unknown := slices.ContainsFunc(details.Victims, func(victim scaledown.Victim) bool { return victim.Rule == scaledown.RuleUnknown })
		if want := fmt.Sprintf("%s info hpa %[1]s proven", incident.Subject); causeLine(incident) != want || unknown {
			t.Errorf("%s: %s", causeLine(incident), incident.Summary)
		}
	}
	if victims != 147 {
		t.Errorf("%d victims, want 147", victims)
	}
}

// shrink writes three pods of about one age, and alice scaling them down to two.
func shrink(s *script, victim string) {
	s.call(0, "alice", "create deployments/web", `{"spec":{"replicas":3}}`, "")
	for i, name := range []string{"web-8cf9fb866-bbbbb", "web-8cf9fb866-ccccc", "web-8cf9fb866-ddddd"} {
		s.call(float64(i), byReplicaSet, "create pods/"+name, "", s.pod(name, name, "node-"+name, float64(i)))
	}
	s.call(200, "alice", "patch deployments/web/scale", `{"spec":{"replicas":2}}`, "")
	s.call(200.1, byReplicaSet, "delete pods/web-8cf9fb866-"+victim, "", "")
}

func TestScaleDownCausesAndDoubts(t *testing.T) {
	from := play(t, map[string]func(*script){
		"current":     func(s *script) { shrink(s, "bbbbb") },
		"contradicts": func(s *script) { shrink(s, "ddddd") },
		"patched": func(s *script) {
			shrink(s, "ccccc")
			s.call(100, "system:node:n", "patch pods/web-8cf9fb866-ccccc/status", `{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`, "")
		},
		"stale-cache": func(s *script) {
			shrink(s, "bbbbb")
			s.call(199.7, "alice", "patch pods/web-8cf9fb866-ccccc", `{"metadata":{"annotations":{"controller.kubernetes.io/pod-deletion-cost":"-1"}}}`, "")
		},
		"rollout": func(s *script) {
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled up replica set web-7c4b4cb947 to 1", 0)
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 to 0 from 1", 20)
			s.event("ReplicaSet/web-8cf9fb866", "SuccessfulDelete", "Deleted pod: web-8cf9fb866-bbbbb", 20)
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled up replica set web-7c4b4cb947 to 3 from 1", 100)
			s.event("Deployment/web", "ScalingReplicaSet", "Scaled down replica set web-7c4b4cb947 to 2 from 3", 200)
			s.event("ReplicaSet/web-7c4b4cb947", "SuccessfulDelete", "Deleted pod: web-7c4b4cb947-bbbbb", 200)
		},
		"same-second": func(s *script) {
			for _, name := range []string{"first", "second"} {
				s.event("Deployment/"+name, "ScalingReplicaSet", "Scaled down replica set "+name+"-8cf9fb866 from 3 to 2", 0)
			}
			s.event("HorizontalPodAutoscaler/scaler", "SuccessfulRescale", "New size: 2; reason: "+below, 0)
		},
	})
	const byAlice = " info user alice proven 3>2 [web-8cf9fb866-"
	wantLines(t, scaleDownLines(t, from),
		"current/web"+byAlice+"bbbbb:uid]", "contradicts/web"+byAlice+"ddddd:unknown]", "patched/web"+byAlice+"ccccc:not-ready]", "stale-cache/web"+byAlice+"bbbbb:uid]",
		"rollout/web info rollout rollout/web proven 1>0 [web-8cf9fb866-bbbbb:all]", "rollout/web info unknown unknown 3>2 [web-7c4b4cb947-bbbbb:unknown]",
		"same-second/first info unknown unknown 3>2 []", "same-second/second info unknown unknown 3>2 []")
	wantLines(t, storetest.Rows(t, from, "SELECT pod, cause FROM pod_deletions WHERE namespace = 'rollout'"), "web-8cf9fb866-bbbbb\trollout", "web-7c4b4cb947-bbbbb\tscale-down")
}

func TestPodsOfAnEarlierSetOfTheNameAreNoSurvivors(t *testing.T) {
	const set, month = "web-8cf9fb866", 30 * 24 * 3600
	owned := func(s *script, suffix, setUID string, at float64) string {
		return strings.Replace(s.pod(set+"-"+suffix, suffix, "node-"+suffix, at), `"controller":true`, `"controller":true,"uid":"`+setUID+`"`, 1)
	}
	// The first set's end is not on record. The second is made a month before it shrinks.
	life := func(setsLogged, adopts bool) func(*script) {
		return func(s *script) {
			for uid, at := range map[string]float64{"first": -2 * month, "second": -month} {
				if setsLogged {
					s.call(at, byDeployment, "create replicasets/"+set, "", fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"replicas":3}}`, uid))
				}
			}
			s.call(-2*month, byReplicaSet, "create pods/"+set+"-zzzzz", "", owned(s, "zzzzz", "first", -2*month))
			for i, suffix := range []string{"bbbbb", "ccccc"} {
				s.call(-month+float64(i), byReplicaSet, "create pods/"+set+"-"+suffix, "", owned(s, suffix, "second", -month+float64(i)))
			}
			kept := 1
			if adopts {
				kept++
				s.call(-month, byReplicaSet, "patch pods/"+set+"-zzzzz", fmt.Sprintf(`{"metadata":{"ownerReferences":[{"$patch":"delete","uid":"first"},
					{"kind":"ReplicaSet","name":%q,"controller":true,"uid":"second"}]}}`, set), "")
			}
			s.call(100, "alice", "patch deployments/web/scale", fmt.Sprintf(`{"spec":{"replicas":%d}}`, kept), "")
			s.event("Deployment/web", "ScalingReplicaSet", fmt.Sprintf("Scaled down replica set %s from %d to %d", set, kept+1, kept), 100)
			s.call(100.1, byReplicaSet, "delete pods/"+set+"-bbbbb", "", "")
		}
	}
	from := play(t, map[string]func(*script){"sets": life(true, false), "pods": life(false, false), "adopted": life(true, true)})
	var got []string
	for _, incident := range incidentsOfKind(t, from, schema.ReplicaScaleDown, queries.Window{Cluster: queries.AllClusters, Since: second(0)}) {
		details := incident.Details.(scaledown.Details)
		got = append(got, fmt.Sprint(incident.Subject, " ", details.Victims[0].Rule, " ", len(details.Survivors)))
	}
	wantLines(t, got, "sets/web uid 1", "pods/web uid 1", "adopted/web uid 2")
	for namespace := range strings.FieldsSeq("sets pods adopted") {
		if turns, _ := storyOf(t, from, "pod/"+namespace+"/"+set+"-bbbbb"); !strings.Contains(strings.Join(turns, "\n"), "its UID sorts first") {
			t.Errorf("%s: no rule in %q", namespace, turns)
		}
	}
}

func TestAListedPodMayLookOlderThanItsSet(t *testing.T) {
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		s.call(0.6, byDeployment, "create replicasets/web-8cf9fb866", "", `{"spec":{"replicas":2}}`)
		s.add("%s", s.pod("web-8cf9fb866-bbbbb", "b", "node-1", 0))
		s.add("%s", s.pod("web-8cf9fb866-ccccc", "c", "node-2", 3000))
		s.event("Deployment/web", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 from 2 to 1", 3600)
		s.event("ReplicaSet/web-8cf9fb866", "SuccessfulDelete", "Deleted pod: web-8cf9fb866-ccccc", 3600)
	}})
	wantLines(t, scaleDownLines(t, from), "shop/web info unknown unknown 2>1 [web-8cf9fb866-ccccc:ready-age]")
}

func TestAGeneratedNameThatIsDrawnTwiceIsTwoPods(t *testing.T) {
	const day, set, twice = 24 * 3600, "web-8cf9fb866", "web-8cf9fb866-ccccc"
	from := play(t, map[string]func(*script){
		"audited": func(s *script) {
			s.call(0, byReplicaSet, "create pods/"+set+"-bbbbb", "", s.pod(set+"-bbbbb", "b", "node-1", 0))
			for i, at := range []float64{day, 3 * day} {
				pod := s.pod(twice, fmt.Sprint("c", i), "node-2", at)
				s.call(at, byReplicaSet, "create pods/"+twice, "", pod)
				s.event("Deployment/web", "ScalingReplicaSet", "Scaled down replica set "+set+" from 2 to 1", at+600)
				s.call(at+600, byReplicaSet, "delete pods/"+twice, "", pod)
			}
		},
		"logged": func(s *script) {
			for _, at := range []float64{day, 3 * day} {
				s.log(at, `"Successfully bound pod to node" pod="logged/%s" node="node-2"`, twice)
				s.log(at+600, `"Deleting pod" logger="replicaset-controller" controller=%q pod="logged/%s"`, set, twice)
			}
		},
	})
	wantLines(t, storetest.Rows(t, from, "SELECT namespace, count() FROM pod_deletions GROUP BY namespace"), "audited\t2", "logged\t2")
	for _, window := range []queries.Window{queries.Everything, {Cluster: queries.AllClusters, Since: second(2 * day)}} {
		var rules []string
		for _, incident := range incidentsOfKind(t, from, schema.ReplicaScaleDown, window) {
			if incident.Subject == "audited/web" && incident.Start.After(second(2*day)) {
				for _, victim := range incident.Details.(scaledown.Details).Victims {
					rules = append(rules, string(victim.Rule))
				}
			}
		}
		wantLines(t, rules, "ready-age")
	}
}

func TestScaleDownFollowsTheRelease(t *testing.T) {
	from := play(t, map[string]func(*script){"old": func(s *script) { s.version = "v1.21.14"; shrink(s, "ddddd") }})
	wantLines(t, scaleDownLines(t, from), "old/web info user alice proven 3>2 [web-8cf9fb866-ddddd:ready-age]")
}

func TestEveryDeathIsOneRow(t *testing.T) {
	const controller = "system:serviceaccount:kube-system:"
	from := play(t, map[string]func(*script){"shop": func(s *script) {
		s.call(0, "bob", "delete pods/web-8cf9fb866-bbbbb", "", s.pod("web-8cf9fb866-bbbbb", "b", "node-1", -100))
		s.event("Pod/web-8cf9fb866-bbbbb", "Killing", "Stopping container app", 0)
		s.call(30, "system:node:node-1", "delete pods/web-8cf9fb866-bbbbb", "", "")
		s.call(0, "bob", "create pods/web-8cf9fb866-ccccc/eviction", "", "")
		s.call(900, controller+"pod-garbage-collector", "delete pods/web-8cf9fb866-ccccc", "", "")
		s.event("Pod/web-8cf9fb866-ddddd", "Killing", "Stopping container app", 0)
		s.event("Pod/web-8cf9fb866-fffff", "TaintManagerEviction", "Marking for deletion Pod shop/web-8cf9fb866-fffff", 0)
		s.call(0.4, controller+"node-controller", "delete pods/web-8cf9fb866-fffff", "", "")
		s.call(0, "system:kube-scheduler", "delete pods/web-8cf9fb866-ggggg", "", "")
		s.event("Pod/report-29982660-bbbbb", "Evicted", "The node was low on resource: memory.", 0)
		s.call(500, controller+"generic-garbage-collector", "delete pods/report-29982660-bbbbb", "", "")
		s.call(0, controller+"namespace-controller", "deletecollection pods/", "", `{"kind":"PodList","items":[{"metadata":{"name":"lone"}}]}`)
		s.log(0.1, `"Pod of StatefulSet is terminating for update" statefulSet="shop/db" pod="shop/db-0"`)
		s.event("StatefulSet/db", "SuccessfulDelete", "delete Pod db-0 in StatefulSet db successful", 0, 600)
	}})
	wantLines(t, storetest.Rows(t, from, "SELECT concatWithSeparator(' ', pod, ifNull(workload, '-'), ifNull(node, '-'), ifNull(actor, '-'), ifNull(cause, '-')) FROM pod_deletions"),
		"web-8cf9fb866-bbbbb web node-1 bob user",
		"web-8cf9fb866-ccccc web - bob eviction",
		"web-8cf9fb866-ddddd web - - -",
		"web-8cf9fb866-fffff web - node-controller taint",
		"web-8cf9fb866-ggggg web - kube-scheduler preemption",
		"report-29982660-bbbbb report - kubelet node-pressure",
		"lone - - namespace-controller namespace-deleted",
		"db-0 db - statefulset-controller rollout",
		"db-0 db - statefulset-controller owner")
}

func TestWorkloadViewsOfPublicReports(t *testing.T) {
	check := func(file, query string, want ...string) {
		t.Helper()
		wantLines(t, storetest.Rows(t, storetest.Load(t, filepath.Join("testdata/workloads", file)), query), want...)
	}
	check("deletion-timestamp-in-future.yaml", "SELECT toString(toDateTime(time)), namespace, pod, owner, actor, cause FROM pod_deletions",
		"2019-10-25 14:20:40\tprod\tmy-pod-6d7b698b5f-8b47r\tmy-pod-6d7b698b5f\t\\N\t\\N")
	check("eviction-without-event.log", "SELECT formatDateTime(time, '%m-%d %T.%f'), namespace, pod, node, actor, cause FROM pod_deletions",
		"05-28 16:05:54.802914\tops\tlogstash-d484d57fc-rkx95\tnode-1\tkubelet\tnode-pressure")
	check("operator-resets-replicas.txt", "SELECT workload, hpa, from_size, to_size, actor, (SELECT pod FROM pod_deletions) FROM rescales",
		"jaeger-collector\t\\N\t\\N\t1\t\\N\tjaeger-collector-c5d59955d-j9t5x")
	check("old-version-pod-created.txt", `SELECT splitByChar('-', name)[3], count() FROM objects_in(kinds = ['Pod'], cluster = '*', since = '1970-01-01', until = '2262-01-01') GROUP BY 1`,
		"5cdc8f4f55\t1", "7c4b4cb947\t3")
	check("statefulset-replica-fight.txt", "SELECT count() FROM rescales", "0")
}
