package membership_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"backwake/ingest"
	"backwake/internal/storetest"
	"backwake/schema"
)

func lines(t *testing.T, records []string) string {
	t.Helper()
	return storetest.File(t, "audit.jsonl", strings.Join(records, "\n")+"\n")
}

func TestTheSameStoryInEveryCloud(t *testing.T) {
	r := readRecording(t)
	steps := r.steps("shop/edge")
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			records := s.records(steps)
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
			// Two overlapping exports.
			from := storetest.Load(t, lines(t, records[:len(records)*2/3]), lines(t, records[len(records)/3:]))
			incidents := incidentsOf(t, from)
			if len(incidents) != 1 || incidents[0].Subject != s.balancer || string(incidents[0].Cause.Type) != s.cause {
				t.Fatalf("got %s", outline(incidents))
			}
			want := slices.Clone(r.Reverts["shop/edge"])
			for i := range want {
				want[i].Members = s.members(want[i].Members)
			}
			checkReverts(t, incidents[0], want, time.Second)

			last := s.members(steps[len(steps)-1].after)
			viewed := storetest.Rows(t, from, "SELECT arrayStringConcat(members, ' ') FROM lb_members_in(cluster = '*', since = '1970-01-01', until = '2100-01-01')")
			if diff := cmp.Diff([][]string{last, last}, [][]string{detailsOf(incidents[0]).Members, strings.Fields(viewed[0])}); diff != "" {
				t.Errorf("the last members, in the incident and in the view:\n%s", diff)
			}
		})
	}
}

func TestInstanceIDsBecomeNodes(t *testing.T) {
	r := readRecording(t)
	steps := r.steps("shop/edge")
	var nodes []string
	for _, node := range steps[0].after {
		pool := strings.Split(node, "-")[2]
		nodes = append(nodes, fmt.Sprintf(`{"kind":"Node","metadata":{"name":%q,"labels":{"eks.amazonaws.com/nodegroup":%q}},"spec":{"providerID":"aws:///eu-west-1a/%s"}}`, node, pool, instanceID(node)))
	}
	for _, s := range []shape{classicELB, targetGroup} {
		incidents := incidentsOf(t, storetest.Load(t, lines(t, s.records(steps)), lines(t, nodes), r.inputs("events.json")[0]))
		checkReverts(t, incidents[0], r.Reverts["shop/edge"], time.Second)
		if details := detailsOf(incidents[0]); *details.Service != "shop/edge" || !strings.Contains(incidents[0].Fixes[0].Change, "--nodegroup-name batch") {
			t.Errorf("%s: got the Service %s and the fix %v", s.name, *details.Service, incidents[0].Fixes[0])
		}
	}
}

func outline(incidents []schema.Incident) string {
	var found []string
	for _, incident := range incidents {
		details := detailsOf(incident)
		found = append(found, fmt.Sprintf("%s %s %s reverts=%d undone=%d failures=%d", incident.Severity, incident.Cause.Type, incident.Cause.Confidence,
			len(details.Reverts), len(details.UndoneAdditions), len(details.Failures)))
	}
	return strings.Join(found, "\n")
}

// script reads steps such as "controller:a,b operator!:a", a minute apart, where
// "!" marks a failure and the names are the members that the caller asks for.
func script(text string) []step {
	var steps []step
	var members []string
	for i, word := range strings.Fields(text) {
		caller, after, _ := strings.Cut(word, ":")
		caller, failed := strings.CutSuffix(caller, "!")
		next := step{
			at: time.Date(2027, 1, 2, 12, i, 0, 5e8, time.UTC), failed: failed, before: members, after: strings.FieldsFunc(after, func(r rune) bool { return r == ',' }),
			by: who(slices.Index([]string{"controller", "operator", "terraform", "autoscaling"}, caller)),
		}
		if steps = append(steps, next); !failed {
			members = next.after
		}
	}
	return steps
}

func TestWhoIsBlamed(t *testing.T) {
	const recreated = `{"kind":"Node","metadata":{"name":"b","uid":"2","creationTimestamp":"2027-01-02T12:01:58Z"}}`
	const announced = `{"kind":"Event","metadata":{"name":"e"},"involvedObject":{"kind":"Node","name":"b"},"reason":"RegisteredNode",` +
		`"message":"Node b event: Registered Node b in Controller","lastTimestamp":"2027-01-02T12:01:59Z"}`
	for name, test := range map[string]struct {
		in           shape
		script, more string
		want         string
	}{
		"the controller restores its own removal": {targetPool, "controller:a,b controller:a controller:a,b", "", "info service-controller proven reverts=0 undone=0 failures=0"},
		"a person restores their own":             {targetPool, "controller:a,b operator:a operator:a,b", "", "info user proven reverts=0 undone=0 failures=0"},
		"a failed removal changes nothing":        {classicELB, "controller:a,b operator!:a controller:a,b,c", "", "info service-controller proven reverts=0 undone=0 failures=1"},
		"a failed restoration is none":            {targetPool, "controller:a,b operator:a controller!:a,b", "", "problem service-controller proven reverts=0 undone=0 failures=1"},
		"a new node with an old name":             {targetPool, "controller:a,b operator:a controller:a,b", recreated, "info service-controller proven reverts=0 undone=0 failures=0"},
		"a restart announces every node":          {targetPool, "controller:a,b operator:a controller:a,b", announced, "problem service-controller proven reverts=1 undone=0 failures=0"},
		"Terraform puts them back":                {targetGroup, "controller:a,b operator:a terraform:a,b", "", "problem terraform proven reverts=1 undone=0 failures=0"},
		"Auto Scaling puts them back":             {classicELB, "controller:a,b controller:a autoscaling:a,b", "", "problem cloud-autoscaling proven reverts=1 undone=0 failures=0"},
		"a person fights the controller":          {targetPool, "controller:a,b controller:a operator:a,b", "", "problem user proven reverts=1 undone=0 failures=0"},
		"an addition is undone":                   {targetPool, "controller:a operator:a,x controller:a", "", "problem service-controller proven reverts=0 undone=1 failures=0"},
		"no member is left":                       {azureREST, "controller:a,b operator:", "", "problem user proven reverts=0 undone=0 failures=0"},
		"a failed Azure write":                    {azureREST, "controller:a,b operator!:a controller:a,b", "", "info service-controller likely reverts=0 undone=0 failures=1"},
		"another Azure application":               {azureREST, "controller:a,b controller:a,b,c controller:a,c terraform:a,b,c", "", "problem unknown unknown reverts=1 undone=0 failures=0"},
	} {
		got := outline(incidentsOf(t, storetest.Load(t, lines(t, append(test.in.records(script(test.script)), test.more)))))
		if got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

// Node b joins at 12:01:50 and turns Ready just before the sync that brings it and c in.
func TestTheVersionDecidesWhatStartsASync(t *testing.T) {
	const node = `{"kind":"Node","metadata":{"name":"b","uid":"1","creationTimestamp":"2027-01-02T12:01:50Z"},` +
		`"status":{"conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2027-01-02T12:02:00Z"}]}}`
	for version, want := range map[string]string{
		"1.18.3": "node b turned Ready | alpha.service-controller.kubernetes.io/exclude-balancer=true",
		"1.24.3": "node b turned Ready | node.kubernetes.io/exclude-from-external-load-balancers=true",
		"1.30.3": "node b joined the cluster | node.kubernetes.io/exclude-from-external-load-balancers=true",
	} {
		pool := gcpShape("", edgeBalancer, "", version, "targetPools", "addInstance", "removeInstance", "instances")
		incident := incidentsOf(t, storetest.Load(t, lines(t, append(pool.records(script("controller:a,c operator:a controller:a,b,c")), node))))[0]
		_, label, _ := strings.Cut(incident.Fixes[0].Change, "--node-labels=")
		if got := *detailsOf(incident).Reverts[0].Trigger + " | " + label; got != want {
			t.Errorf("%s: got %q", version, got)
		}
	}
}

func TestAzureBalancersOfOneNameStayApart(t *testing.T) {
	records := azureREST.records(script("controller:a,b operator:a"))
	for _, record := range azureREST.records(script("controller:b controller:b,x controller:b,y")) {
		records = append(records, strings.ReplaceAll(record, "MC_shop_lab", "MC_shop_live"))
	}
	from := storetest.Load(t, lines(t, records))
	if incidents := incidentsOf(t, from); len(incidents) != 2 || strings.Contains(outline(incidents), "problem") || incidents[0].ID == incidents[1].ID {
		t.Errorf("got %s", outline(incidents))
	}
	got := storetest.Rows(t, from, "SELECT resource_group, members FROM lb_members_in(cluster = '*', since = '1970-01-01', until = '2100-01-01') ORDER BY 1")
	if diff := cmp.Diff([]string{"mc_shop_lab_westeurope\t['a']", "mc_shop_live_westeurope\t['b','y']"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestALoggedUpdateThatFailsChangesNothing(t *testing.T) {
	const log = `I0102 12:00:00.100000 1 controller.go:832] Updating backends for load balancer shop/api with 2 nodes: [a b]
I0102 12:00:00.200000 1 controller.go:766] nodeSyncService finished successfully for service shop/api
I0102 12:01:00.100000 1 controller.go:832] Updating backends for load balancer shop/api with 1 nodes: [a]
E0102 12:01:03.000000 1 controller.go:763] failed to update load balancer hosts for service shop/api: denied
I0102 12:01:03.000100 1 event.go:389] "Event occurred" object="shop/api" kind="Service" type="Warning" reason="UpdateLoadBalancerFailed" message="Error updating load balancer with new hosts [a] [node names limited, total number of nodes: 1], error: denied"
`
	from := storetest.Load(t, storetest.File(t, "controller.log", log))
	got := storetest.Rows(t, from, "SELECT members, outcome, error, length(evidence) FROM lb_changes ORDER BY time")
	got = append(got, storetest.Rows(t, from, "SELECT members FROM lb_members_in(cluster = '*', since = '1970-01-01', until = '2100-01-01')")...)
	if diff := cmp.Diff([]string{"['a','b']\tsucceeded\t\\N\t2", "['a']\tfailed\tdenied\t3", "['a','b']"}, got); diff != "" {
		t.Error(diff)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}

func TestEveryContainer(t *testing.T) {
	steps := script("controller:a,b operator:a controller:a,b,c")
	gcp, aws, azure := targetPool.records(steps), classicELB.records(steps), azureREST.records(steps)
	same := func(record string) string { return record }
	joined := func(records []string, wrap func(string) string) string {
		var text strings.Builder
		for _, record := range records {
			text.WriteString(wrap(record) + "\n")
		}
		return text.String()
	}
	indented := func(text string) string { return string(must(json.MarshalIndent(json.RawMessage(text), "", "  "))) }
	message := func(record string) string {
		return `{"data":"` + base64.StdEncoding.EncodeToString([]byte(record)) + `","messageId":"1"}`
	}
	containers := map[string]string{
		"gcloud.json":  indented(each(gcp, same)),
		"gcloud.yaml":  joined(gcp, func(record string) string { return "---\n" + string(must(yaml.JSONToYAML([]byte(record)))) }),
		"entries.json": `{"entries":` + each(gcp, same) + `,"nextPageToken":"x"}`,
		"push.jsonl":   joined(gcp, func(record string) string { return `{"message":` + message(record) + `,"subscription":"s"}` }),
		"pull.json":    each(gcp, func(record string) string { return `{"ackId":"x","message":` + message(record) + `}` }),
		"copy.txt": joined(gcp, func(record string) string {
			return "NOTICE 2027-01-02T12:00:00.500Z [protoPayload.serviceName: compute.googleapis.com] [protoPayload.methodName: v1.compute.targetPools.addInstance]\n" + indented(record)
		}),
		"explorer.csv": "insertId,operation.first,operation.id,operation.last,protoPayload.authenticationInfo.principalEmail,protoPayload.methodName,protoPayload.request.instances,protoPayload.resourceName,timestamp\n" +
			strings.ReplaceAll(`1,true,o1,true,service-1@container-engine-robot.iam.gserviceaccount.com,v1.compute.targetPools.addInstance,"[{""instance"":""a""},{""instance"":""b""}]",LB,2027-01-02T12:00:00.5Z
2,true,o2,,operator@example.com,v1.compute.targetPools.removeInstance,"[{""instance"":""b""}]",LB,2027-01-02T12:01:00.5Z
3,,o2,true,operator@example.com,v1.compute.targetPools.removeInstance,,LB,2027-01-02T12:01:01.5Z
4,true,o3,true,service-1@container-engine-robot.iam.gserviceaccount.com,v1.compute.targetPools.addInstance,"[{""instance"":""b""},{""instance"":""c""}]",LB,2027-01-02T12:02:00.5Z
`, "LB", "projects/p/regions/r/targetPools/"+edgeBalancer),
		"trail.json.gz": gzipped(`{"Records":` + each(aws, same) + `}`),
		"lookup.json": indented(`{"Events":` + each(aws, func(record string) string {
			return `{"EventId":"1","EventTime":"2027-01-02T04:00:00-08:00","CloudTrailEvent":` + quoted(record) + `}`
		}) + `}`),
		"bridge.jsonl": joined(aws, func(record string) string {
			return `{"version":"0","detail-type":"AWS API Call via CloudTrail","source":"aws.elasticloadbalancing","detail":` + record + `}`
		}),
		"console.csv": "User name,Event time,Event source,Event name,User agent,Error code,Resources,Event ID\n" +
			strings.NewReplacer("LB", `{""resourceType"":""AWS::ElasticLoadBalancing::LoadBalancer"",""resourceName"":""`+edgeBalancer+`""}`, "VM", `""resourceType"":""AWS::EC2::Instance"",""resourceName""`).Replace(
				`1591,2027-01-02T12:00:00Z,elasticloadbalancing.amazonaws.com,RegisterInstancesWithLoadBalancer,eks.amazonaws.com,,"[LB,{VM:""i-a""},{VM:""i-b""}]",1
operator,2027-01-02T12:01:00Z,elasticloadbalancing.amazonaws.com,DeregisterInstancesFromLoadBalancer,aws-cli/2.15.0,,"[LB,{VM:""i-b""}]",2
1591,2027-01-02T12:02:00Z,elasticloadbalancing.amazonaws.com,RegisterInstancesWithLoadBalancer,eks.amazonaws.com,,"[LB,{VM:""i-b""},{VM:""i-c""}]",3
`),
		"az.json":   indented(each(azure, same)),
		"rest.json": `{"value":` + each(azure, same) + `,"nextLink":"x"}`,
		"hub.json":  `{"records":` + each(azurePoolShape("", false).records(steps), same) + `}`,
	}
	from := storetest.Open(t)
	for name, content := range containers {
		storetest.Import(t, from, ingest.Options{Cluster: name}, storetest.File(t, name, content))
	}
	got := storetest.Rows(t, from, "SELECT cluster, arraySort(groupArray((toMinute(time), actor_type, outcome, notEmpty(members)))) FROM lb_changes GROUP BY cluster ORDER BY cluster")
	for _, row := range got {
		if _, changes, _ := strings.Cut(row, "\t"); changes != "[(0,'service-controller','succeeded',1),(1,'user','succeeded',1),(2,'service-controller','succeeded',1)]" {
			t.Errorf("got %s", row)
		}
	}
	if rejects := storetest.Rows(t, from, "SELECT origin, reason FROM rejects"); len(got) != len(containers) || len(rejects) > 0 {
		t.Errorf("%d of %d containers gave changes, with the rejects %q:\n%s", len(got), len(containers), rejects, strings.Join(got, "\n"))
	}
}

// The inputs are in the shapes of public bug reports; expected.json beside each
// gives its source and the values that it states.
func TestPublicReports(t *testing.T) {
	for name, want := range map[string][]string{
		"aks-backend-pool-update-failed": {
			`"severity":"problem"`, `"subject":"kubernetes"`, `"changes":[]`, "HTTPStatusCode: 400", "InvalidResourceName",
			`"members":["aks-default-jh7bj","aks-default-l4wnl","aks-default-s82r4","aks-default-wj8wg","aks-systempool-27185127-vmss000000","aks-systempool-27185127-vmss000001"]`,
		},
		"deleted-node-in-update": {`"time":"2022-03-25T19:49:00Z","action":"set","members":["new-node-1","new-node-2","new-node-3","old-node-2","old-node-3"]`},
		"deregister-access-denied": {
			`"severity":"problem"`, `"subject":"k8s-ingressn-ingressn-7960a71e0c"`, `"changes":[]`, "AccessDenied", "362bc6af-5215-4d56-9747-b34122e46af6",
			`"members":["ip-10-222-240-110.eu-west-1.compute.internal",`, `"ip-10-222-240-9.eu-west-1.compute.internal"]`,
			"Allow elasticloadbalancing:DeregisterTargets in the IAM policy of k8s-example-master.",
		},
		"eks-cloudtrail-console-rows": {
			`"subject":"a8da3ffd44b124ff6a0f37b471d76797"`, `"service_uid_prefix":"8da3ffd4-4b12-4ff6-a0f3-7b471d76797"`, `"changes":[]`,
			`"first":"2020-06-09T22:11:48Z","last":"2020-06-09T22:16:49Z","count":2`, `{"type":"service-controller","name":"1591727789516159494","tool":"EKS"},"error":"AccessDenied"`,
		},
		"lbc-instances-deregistered": {
			`"subject":"our-service-a111111c1a"`, `"time":"2021-05-30T01:54:18.7193022Z","action":"remove","members":["i-11111111111111111"],"actor":{"type":"aws-load-balancer-controller"`,
			`"subject":"our-service-a180939c4a"`, `"action":"remove","members":["i-22222222222222222"]`, "probably that node i-22222222222222222 left",
		},
		"new-node-not-registered": {`"service":"ingress-nginx/ingress-nginx-controller"`, `-10-17T16:46:27.151155Z","action":"set","members":["pool1-187c0d729458c3b4",`, `"pool1-7e9ea74aec95871f"],"actor"`},
		"no-available-nodes":      {`"severity":"problem"`, `"service":"default/web-app"`, `"cause":{"type":"unknown"`, "found no eligible node"},
	} {
		got := string(must(json.Marshal(incidentsOf(t, storetest.Load(t, must(filepath.Glob("testdata/reports/"+name+"/input.*"))...)))))
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("%s lacks %s in %s", name, part, got)
			}
		}
	}
}

func TestALoweredCapacityIsNoScaleUp(t *testing.T) {
	from := storetest.Load(t, "testdata/reports/asg-capacity-lowered/input.json")
	facts := storetest.Rows(t, from, "SELECT kind, group_name, to_size, actor FROM facts_in(kinds = ['group-resized'], cluster = '*', since = '1970-01-01', until = '2100-01-01')")
	if diff := cmp.Diff([]string{"group-resized\tREDACTED\t62\tcluster-autoscaler", "0"}, append(facts, storetest.Rows(t, from, "SELECT count() FROM scale_ups")...)); diff != "" {
		t.Error(diff)
	}
}
