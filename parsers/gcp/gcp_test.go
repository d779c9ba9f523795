package gcp

import (
	"fmt"
	"strings"
	"testing"

	"backwake/parsers/cloud/cloudtest"
)

// All the entries here are synthetic.

const (
	byController = `"authenticationInfo":{"principalEmail":"gke"},"requestMetadata":{"callerSuppliedUserAgent":"google-api-go-client/0.5 Kubernetes/v1.34.3 (linux amd64)"}`
	byAutoscaler = `"authenticationInfo":{"principalEmail":"gke"},"requestMetadata":{"callerSuppliedUserAgent":"cluster-autoscaler"}`
	byGroup      = `"authenticationInfo":{"principalEmail":"1@cloudservices.gserviceaccount.com"},"requestMetadata":{"callerSuppliedUserAgent":"GCE Managed Instance Group for GKE"}`
	first, last  = `"first":true`, `"last":true`
)

func call(half, caller, method, resource, rest string) string {
	return fmt.Sprintf(`{"insertId":"1","timestamp":"2027-01-02T12:00:00.5Z","operation":{"id":"op",%s},"protoPayload":{%s,"methodName":%q,"resourceName":"projects/p/zones/z/things/%s"%s}}`,
		half, caller, method, resource, rest)
}

var entries = []struct{ record, want string }{
	{
		call(first, byController, "v1.compute.targetPools.insert", "pool", `,"request":{"description":"{\"kubernetes.io/service-name\":\"shop/api\"}","instances":["https://c/instances/b","/zones/z/instances/a"]}`),
		"lb-owner object=shop/api group=pool\n" + `lb-change group=pool actor=gke reason=set names=a,b key=op detail={"caller":"service-controller","version":"1.34.3","lifecycle":"created"}`,
	},
	{
		call(last, byController, "v1.compute.targetPools.addInstance", "pool", `,"status":{"code":8,"message":"QUOTA"}`),
		`lb-change group=pool actor=gke reason=add outcome=failed key=op detail={"caller":"service-controller","version":"1.34.3","partial":true,"error":"QUOTA"}`,
	},
	{
		call(first, byController, "beta.compute.networkEndpointGroups.attachNetworkEndpoints", "k8s1-d5fe052f-default-weather-api-80-81f38065", `,"request":{"networkEndpoints":[{"instance":"a","ipAddress":"10.0.0.1","port":"80"}]}`),
		`lb-change object=default/weather-api group=k8s1-d5fe052f-default-weather-api-80-81f38065 actor=gke reason=add names=10.0.0.1:80 key=op detail={"caller":"ingress-controller","version":"1.34.3","member_kind":"pods"}`,
	},
	{
		call(first, byController, "v1.compute.regionBackendServices.update", "be", `,"request":{"backends":[{"group":"https://c/zones/z/instanceGroups/k8s-ig--1"}]}`),
		`lb-change group=backendServices/be actor=gke reason=set names=z/k8s-ig--1 key=op detail={"caller":"service-controller","version":"1.34.3","member_kind":"groups"}`,
	},
	{
		call(first, byController, "v1.compute.backendServices.patch", "be", `,"request":{"name":"be"}`),
		`lb-change group=backendServices/be actor=gke reason=set key=op detail={"caller":"service-controller","version":"1.34.3","member_kind":"groups","partial":true}`,
	},
	{call(first, byGroup, "v1.compute.instanceGroups.addInstances", "gke-lab-web-1a2b-grp", `,"request":{"instances":[{"instance":"a"}]}`), ""},
	{call(first, byController, "v1.compute.targetPools.get", "pool", ""), ""},
	{call(first, byAutoscaler, "v1.compute.instanceGroupManagers.resize", "grp", `,"request":{"size":"4"}`), "group-resized group=grp actor=cluster-autoscaler to=4 key=op"},
	{
		call(first, byAutoscaler, "v1.compute.instanceGroupManagers.deleteInstances", "grp", `,"request":{"instances":["https://c/instances/a"]}`),
		"node-removal node=a group=grp actor=cluster-autoscaler key=op",
	},
	{
		call(first+","+last, `"status":{"message":"Instance was preempted."}`, "compute.instances.preempted", "gke-lab-a", ""),
		"node-removal node=gke-lab-a reason=interruption outcome=succeeded key=op",
	},
	{call(first, byGroup, "v1.compute.instances.delete", "database", ""), ""},
	{
		call(first, byGroup, "v1.compute.instances.insert", "a", `,"request":{"labels":[{"key":"goog-k8s-node-pool-name","value":"web"},{"key":"pin","value":"hunter2"}],"metadata":{"items":[{"key":"kube-env","value":"hunter2"}]}}`),
		"instance node=a group=web reason=launched key=a",
	},
	{call(first, byGroup, "google.cloud.sql.v1.SqlUsersService.Insert", "u", `,"request":{"name":"hunter2"},"status":{"code":3,"message":"hunter2 is too short"}`), ""},
}

func TestEntries(t *testing.T) {
	for _, entry := range entries {
		cloudtest.Check(t, Rules(), entry.record, entry.want)
	}
}

func TestCallers(t *testing.T) {
	const robot = "service-1@container-engine-robot.iam.gserviceaccount.com"
	for _, test := range [][5]string{
		{robot, "google-api-go-client/0.5 Kubernetes/1.14.10 (linux amd64),gzip(gfe)", "targetPools", "pool", "{service-controller  1.14.10 false}"},
		{robot, "Kubernetes/0.0.0 (linux amd64)", "instanceGroups", "k8s-ig--1", "{ingress-controller   true}"},
		{robot, "", "targetPools", "affffbdbc9cb84acaa49b517d66fe306", "{service-controller   true}"},
		{robot, "google-api-go-client/0.5 GoogleContainerEngine/v1", "targetPools", "pool", "{unknown GKE  false}"},
		{"user@example.com", "Terraform/1.9.3 terraform-provider-google/6.7.0", "targetPools", "pool", "{terraform Terraform  false}"},
		{"user@example.com", "python-requests/2", "targetPools", "pool", "{user   false}"},
		{"job@p.iam.gserviceaccount.com", "python-requests/2", "targetPools", "affffbdbc9cb84acaa49b517d66fe306", "{unknown   false}"},
	} {
		if got := fmt.Sprint(classify(test[0], test[1], "v1.compute."+test[2]+".addInstance", test[3])); got != test[4] {
			t.Errorf("%q: got %s", test, got)
		}
	}
}

func FuzzEntries(f *testing.F) {
	for _, entry := range entries {
		f.Add(entry.record)
	}
	f.Fuzz(func(t *testing.T, text string) { cloudtest.Read(t, Rules(), text) })
}

func BenchmarkEntries(b *testing.B) {
	cloudtest.Benchmark(b, Rules(), strings.Repeat(entries[0].record+"\n"+entries[6].record+"\n", 100))
}
