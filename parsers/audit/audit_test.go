package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fastjson"

	"backwake/internal/recordings"
	"backwake/parsers/emit"
	"backwake/parsers/node"
	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/parsers/scheduler"
	"backwake/parsers/workload"
	"backwake/schema"
)

// everyCall gives a fact for each write of a pod or a scale.
var everyCall = func() rule.Document {
	var set rule.Set
	for _, resource := range []string{"pods", "pods/eviction", "*/scale"} {
		set.Requests = append(set.Requests, rule.Request{
			Resource: resource, Verbs: []string{"create", "update", "patch", "delete"},
			Facts: func(c rule.Call) []schema.Fact {
				return []schema.Fact{{Kind: "call", Object: c.Object, Actor: c.User, Related: schema.Ref{Name: c.UserPod}, Outcome: c.Outcome}}
			},
		})
	}
	return Document(rule.NewIndex(set))
}()

func record(verb, ref string, code int, more string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a1","verb":%q,"objectRef":{"namespace":"shop",%s},"responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":"2025-03-14T10:00:00.100000Z"%s,"user":{"username":"alice"},"stage":"ResponseComplete"}`, verb, ref, code, more)
}

func render(batch schema.Batch) string {
	lines := []string{ruletest.Render(batch.Facts)}
	for _, o := range batch.Objects {
		lines = append(lines, fmt.Sprintf("%s %s/%s %s uid=%s node=%s %s", o.Change, o.Ref.Kind, o.Subresource, o.Ref.Key(), o.Ref.UID, o.Node, o.Body))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

const (
	aPod    = `"resource":"pods","name":"p"`
	podBody = `{"kind":"Pod","metadata":{"name":"p","namespace":"shop","uid":"u"}}`
)

func TestRequests(t *testing.T) {
	check := func(what, text, want string) {
		t.Helper()
		batch := ruletest.ReadDocument(t, everyCall, text)
		if got := render(batch); got != want || len(batch.Records) != 1 {
			t.Errorf("%s: %d records with\n%s\nwant\n%s", what, len(batch.Records), got, want)
		}
	}
	const call = "call object=shop/p actor=alice outcome="
	check("a generated name", record("create", `"resource":"pods"`, 201, `,"requestObject":{"metadata":{"generateName":"p"}},"responseObject":`+podBody),
		call+"succeeded key=a1\ncreate Pod/ shop/p uid=u node= "+podBody)
	check("a patch with its result", record("patch", aPod, 200, `,"requestObject":{},"responseObject":`+podBody), call+"succeeded key=a1\nupdate Pod/ shop/p uid=u node= "+podBody)
	check("a patch alone", record("patch", aPod+`,"subresource":"status"`, 200, `,"requestObject":{"status":{"phase":"Running"}}`),
		`patch Pod/status shop/p uid= node= {"status":{"phase":"Running"}}`)
	check("no bodies", record("delete", aPod, 200, ""), call+"succeeded key=a1\ndelete Pod/ shop/p uid= node=")
	check("a refusal", record("create", aPod+`,"subresource":"eviction"`, 429, ""), call+"failed key=a1")
	check("a dry run", record("delete", aPod, 200, `,"requestURI":"/api/v1/x?dryRun=All"`), call+"dry-run key=a1")
	check("a dry eviction", record("create", aPod+`,"subresource":"eviction"`, 201, `,"requestObject":{"deleteOptions":{"dryRun":["All"]}}`), call+"dry-run key=a1")
	check("an early stage", record("delete", aPod, 0, `,"stage":"RequestReceived"`), "")
	check("a read", record("get", aPod, 200, `,"responseObject":`+podBody), "")
	check("a lease", record("update", `"resource":"leases","name":"l"`, 200, ""), "")
	check("a binding", record("create", aPod+`,"subresource":"binding"`, 201, `,"requestObject":{"target":{"name":"n1"}},"responseObject":{"kind":"Status"}`),
		`create Pod/binding shop/p uid= node=n1 {"kind":"Binding","target":{"name":"n1"}}`)
	check("a collection", record("deletecollection", `"resource":"pods"`, 200, `,"responseObject":{"kind":"PodList","items":[`+podBody+`]}`), "delete Pod/ shop/p uid=u node= "+podBody)
	check("a scale to zero", record("update", `"resource":"deployments","name":"p","subresource":"scale"`, 200, `,"userAgent":"kube-controller-manager/v1.32.2 (linux)","requestObject":{"spec":{}}`),
		call+"succeeded key=a1\nversion actor=kube-controller-manager reason=v1.32.2\n"+`update Deployment/scale shop/p uid= node= {"kind":"Scale","spec":{}}`)
	check("a proxy's user", record("delete", aPod, 403, `,"impersonatedUser":{"username":"bob"}`), "call object=shop/p actor=bob outcome=failed key=a1")
	check("a borrowed controller", record("delete", aPod, 403, `,"impersonatedUser":{"username":"system:kube-scheduler"}`), call+"failed key=a1")
	check("an Event", record("create", `"resource":"events"`, 201, `,"requestObject":{"metadata":{"name":"e"},"involvedObject":{"name":"p"},"reason":"R","count":2}`),
		"event object=p reason=R to=2 key=e")
}

const (
	gkeRecord = `{"operation":{"id":"a1","first":true,"last":true},"resource":{"labels":{"cluster_name":"prod"}},"timestamp":"2025-03-14T10:00:00.1Z",
"protoPayload":{"serviceName":"k8s.io","methodName":"io.k8s.core.v1.pods.eviction.create","resourceName":"core/v1/namespaces/shop/pods/p/eviction",
"authenticationInfo":{"principalEmail":"alice"},"status":{"code":8},"request":{"@type":"policy.k8s.io/v1.Eviction","metadata":{"name":"p"}}}}`
	aksRecord = `{"AuditId":"a1","Stage":"ResponseComplete","Verb":"create","RequestReceivedTime":"2025-03-14T10:00:00.1Z","User":"{\"username\":\"alice\"}",
"_ResourceId":"/subscriptions/0/providers/microsoft.containerservice/managedclusters/PROD","ObjectRef":{"resource":"pods","subresource":"eviction","namespace":"shop","name":"p"},
"ResponseStatus":{"code":429},"RequestObject":"{\"metadata\":{\"name\":\"p\"}}","ResponseObject":"skipped-too-big-size-object"}`
)

func TestCloudShapesAreStoredAlike(t *testing.T) {
	want := ruletest.ReadDocument(t, everyCall, record("create", aPod+`,"subresource":"eviction"`, 429, `,"requestObject":{"metadata":{"name":"p"}}`))
	want.Records[0].Cluster = "prod"
	if at := want.Records[0].Time.Format(time.RFC3339Nano); at != "2025-03-14T10:00:00.1Z" || want.Facts[0].Text != "create pods/eviction shop/p by alice: 429" {
		t.Errorf("got %q at %s", want.Facts[0].Text, at)
	}
	for _, text := range []string{gkeRecord, aksRecord} {
		if got := ruletest.ReadDocument(t, everyCall, text).Records[0]; got != want.Records[0] {
			t.Errorf("got  %v\nwant %v", got, want.Records[0])
		}
	}
}

func TestSecretsNeverPass(t *testing.T) {
	const pod = `{"metadata":{"name":"p","annotations":{"kubectl.kubernetes.io/last-applied-configuration":"MARKER"}},"spec":{"containers":[{"env":[{"value":"MARKER"}]}]}}`
	for _, text := range []string{
		record("create", aPod, 201, `,"requestObject":`+pod+`,"responseObject":`+pod),
		record("patch", aPod, 422, `,"requestObject":`+pod+`,"responseObject":{"kind":"Status","message":"Invalid value: MARKER"}`),
		record("list", `"resource":"pods"`, 200, `,"responseObject":{"items":[`+pod+`]}`),
		record("create", `"resource":"secrets"`, 201, `,"requestObject":{"data":{"a":"MARKER"}}`),
		record("update", `"resource":"configmaps","name":"c"`, 200, `,"requestObject":{"data":{"status":"MARKER"}}`),
		record("create", `"resource":"serviceaccounts","subresource":"token"`, 201, `,"responseObject":{"status":{"token":"MARKER"}}`),
		record("create", aPod+`,"subresource":"exec"`, 101, `,"requestURI":"/api/v1/namespaces/shop/pods/p/exec?command=MARKER"`),
		record("get", `"name":""`, 200, `,"requestURI":"/healthz?token=MARKER","annotations":{"patch.webhook.admission.k8s.io/round_0":"MARKER"}`),
	} {
		if batch := ruletest.ReadDocument(t, everyCall, text); len(batch.Records) != 1 || strings.Contains(fmt.Sprint(batch), "MARKER") {
			t.Errorf("got %v", batch)
		}
	}
}

func realDocument() rule.Document {
	return Document(rule.NewIndex(workload.Rules(), node.Rules(), scheduler.Rules()))
}

func recordedLog(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := recordings.Unpack("flap-descheduler", dir); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "input", "audit.log"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRecordedLogRebuilds(t *testing.T) {
	document := realDocument()
	for line := range strings.Lines(recordedLog(t)) {
		if len(ruletest.ReadDocument(t, document, line).Records) != 1 {
			t.Fatalf("not read: %s", line)
		}
	}
}

func FuzzAudit(f *testing.F) {
	f.Add(record("patch", aPod, 200, `,"requestObject":[{"op":"add","path":"/spec/nodeName","value":"n"}],"responseObject":`+podBody))
	f.Add(gkeRecord)
	f.Add(aksRecord)
	document := realDocument()
	f.Fuzz(func(t *testing.T, text string) { ruletest.ReadDocument(t, document, text) })
}

func BenchmarkAudit(b *testing.B) {
	log, document := recordedLog(b), realDocument()
	var parser fastjson.Parser
	out := emit.Output{Batch: &schema.Batch{}}
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		out.Batch.Reset()
		for line := range strings.Lines(log) {
			v, err := parser.Parse(line)
			if err != nil || !document.Matches(v) || document.Read(v, &out) != nil {
				b.Fatalf("not read: %s", line)
			}
		}
	}
	stored := 0
	for _, record := range out.Batch.Records {
		stored += len(record.Message)
	}
	b.ReportMetric(float64(stored)/float64(len(log)), "stored/read")
}
