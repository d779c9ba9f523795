package object

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func snapshot(t testing.TB, text string) schema.Object {
	t.Helper()
	objects := ruletest.ReadDocument(t, Document(rule.NewIndex()), text).Objects
	if len(objects) != 1 {
		t.Fatalf("%d objects in %s", len(objects), text)
	}
	return objects[0]
}

// secretPod has the marker in each place where a pod can hold a secret.
const secretPod = `{"metadata":{"name":"p","annotations":{"kubectl.kubernetes.io/last-applied-configuration":"MARKER","kubernetes.io/change-cause":"MARKER",
"vendor.example/config":"MARKER","cloud.google.com/oauth-token":"MARKER"}},
"spec":{"initContainers":[{"name":"i","command":["MARKER"]}],"ephemeralContainers":[{"args":["MARKER"]}],
"volumes":[{"name":"v","flexVolume":{"options":{"password":"MARKER"}}}],
"containers":[{"name":"c","image":"app","args":["--mode=MARKER"],"env":[{"name":"A","value":"MARKER"}],
"lifecycle":{"preStop":{"exec":{"command":["MARKER"]}}},"livenessProbe":{"exec":{"command":["MARKER"]}},
"readinessProbe":{"httpGet":{"httpHeaders":[{"name":"Authorization","value":"MARKER"}]}}},
{"image":"r.example/cluster-autoscaler:v1","command":["sh","-c","A=MARKER run"],"args":["--api-token=MARKER","--password","MARKER","--url=https://u:MARKER@h"]}]},
"status":{"containerStatuses":[{"lastState":{"terminated":{"message":"MARKER"}}}]}}`

func TestSecretsNeverPass(t *testing.T) {
	bodies := []string{
		secretPod,
		`{"metadata":{"name":"d"},"spec":{"template":` + secretPod + `}}`,
		`{"metadata":{"name":"c"},"spec":{"jobTemplate":{"spec":{"template":` + secretPod + `}}}}`,
		`{"metadata":{"name":"s"},"data":{"status":"MARKER","a":"MARKER"},"stringData":{"a":"MARKER"},"binaryData":{"a":"MARKER"}}`,
		`{"metadata":{"name":"t"},"spec":{"token":"MARKER","iap":{"oauthclientCredentials":{"clientSecret":"MARKER"}},"triggers":[{"metadata":{"host":"MARKER"}}]},"status":{"token":"MARKER"}}`,
		`{"metadata":"MARKER","spec":["MARKER"],"status":{"phase":{"a":"MARKER"}},"$setElementOrder/data":["MARKER"]}`,
		`[{"op":"add","path":"/spec/containers/0/env/-","value":{"value":"MARKER"}},{"op":"add","path":"/data/a","value":"MARKER"},
		{"op":"add","path":"/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration","value":"MARKER"},
		{"op":"add","path":"/spec/containers/0/readinessProbe/httpGet/httpHeaders/0/value","value":"MARKER"},
		{"op":"add","path":"/spec/containers/0/args/0","value":"MARKER"},{"op":"add","path":"/metadata/annotations/7","value":"MARKER"},
		{"op":"replace","path":"/spec/template","value":` + secretPod + `},{"op":"replace","path":"","value":` + secretPod + `}]`,
	}
	for name, kind := range kinds() {
		for _, body := range bodies {
			var w jsonval.Writer
			kind.Write(&w, fastjson.MustParse(body))
			kind.WritePatch(&w, fastjson.MustParse(body))
			if strings.Contains(w.Text(), "MARKER") {
				t.Errorf("as %s, a secret passes: %s", name, w.Text())
			}
		}
	}
}

func TestWhatIsKept(t *testing.T) {
	check := func(body, want string) {
		t.Helper()
		if got := snapshot(t, body).Body; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	check(`{"spec":{"containers":[{"image":"r/descheduler:v1","command":["/bin/descheduler"],"args":["--v","3","--dry-run","--interval=5m"]}]}}`,
		`{"kind":"Pod","spec":{"containers":[{"image":"r/descheduler:v1","args":["--v=3","--dry-run","--interval=5m"]}]},"metadata":{}}`)
	check(`{"spec":{"volumes":[{"name":"a","secret":{}},{"name":"b","emptyDir":{}}],"containers":[{"readinessProbe":{"httpGet":{"port":80,"httpHeaders":[{"name":"Host","value":"h"},{"name":"X","value":"y"}]}}}]}}`,
		`{"kind":"Pod","spec":{"containers":[{"readinessProbe":{"httpGet":{"port":80,"httpHeaders":[{"name":"Host","value":"h"},{"name":"X"}]}}}],"volumes":[{"name":"b","emptyDir":{}}]},"metadata":{}}`)
	check(`{"kind":"Deployment","metadata":{"managedFields":[{"manager":"helm","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{},"f:spec":{"f:replicas":{},"f:template":{}}}}]}}`,
		`{"kind":"Deployment","metadata":{"managedFields":[{"manager":"helm","fieldsV1":{"f:spec":{"f:replicas":{}}}}]}}`)
	check(`{"kind":"Service","metadata":{"annotations":{"team":"a","cloud.google.com/neg":"{}"}}}`, `{"kind":"Service","metadata":{"annotations":{"cloud.google.com/neg":"{}","team":""}}}`)
	check(`{"kind":"ConfigMap","metadata":{"name":"cluster-autoscaler-status"},"data":{"status":"s","other":"o"}}`,
		`{"kind":"ConfigMap","metadata":{"name":"cluster-autoscaler-status"},"data":{"status":"s"}}`)
	check(`{"kind":"Service","apiVersion":"serving.knative.dev/v1","metadata":{"name":"a"},"spec":{"type":"x"}}`,
		`{"kind":"Service.serving.knative.dev","apiVersion":"serving.knative.dev/v1","metadata":{"name":"a"}}`)
}

func TestPatchesKeepTheirMeaning(t *testing.T) {
	check := func(kind, patch, want string) {
		t.Helper()
		var w jsonval.Writer
		if KindOf(kind).WritePatch(&w, fastjson.MustParse(patch)); w.Text() != want {
			t.Errorf("got  %s\nwant %s", w.Text(), want)
		}
	}
	const strategic = `{"metadata":{"labels":{"a":null}},"status":{"$setElementOrder/conditions":[{"type":"Ready"}],"conditions":[{"$patch":"delete","type":"A"}]}}`
	check("pods", strategic, strategic)
	check("nodes", `{"spec":{"taints":null,"podCIDR":"x"}}`, `{"spec":{"taints":null}}`)
	check("deploy", `[{"op":"replace","path":"/spec/replicas","value":0},{"op":"remove","path":"/spec/other"},{"op":"remove","path":"/metadata/labels/a~1b"}]`,
		`[{"op":"replace","path":"/spec/replicas","value":0},{"op":"remove","path":"/metadata/labels/a~1b"}]`)
}

func TestSnapshot(t *testing.T) {
	check := func(body, want string) {
		t.Helper()
		o := snapshot(t, body)
		if got := fmt.Sprint(o.Change, " ", o.Ref, o.Owner, " ", o.Node, " ", o.Time.Format(time.TimeOnly)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	check(`{"kind":"Pod","metadata":{"name":"p","namespace":"n","uid":"1","creationTimestamp":"2025-03-14T10:00:00Z",
		"ownerReferences":[{"kind":"X","name":"x"},{"kind":"Job","name":"j","uid":"2","controller":true}]},
		"spec":{"nodeName":"a"},"status":{"conditions":[{"lastTransitionTime":"2025-03-14T10:05:00Z"}]}}`, "snapshot {Pod n p 1} {Job n j 2} a 10:05:00")
	check(`{"kind":"Pod","deleted":true,"metadata":{"name":"p","deletionTimestamp":"2025-03-14T12:00:00Z","deletionGracePeriodSeconds":3600}}`, "delete {Pod  p } {   }  11:00:00")
	check(`{"metadata":{"name":"h"},"spec":{"maxReplicas":3}}`, "snapshot {HorizontalPodAutoscaler  h } {   }  00:00:00")
}

func FuzzObjects(f *testing.F) {
	f.Add(secretPod)
	f.Add(`{"kind":"Secret","data":{}}`)
	f.Add(`{"kind":"Service","metadata":{"name":"a","annotations":{"a":null}},"spec":{"ports":[{"port":80}]}}`)
	f.Add(`[{"op":"move","from":"/spec/replicas","path":"/metadata/labels/a","value":1}]`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := fastjson.Parse(text)
		if err != nil {
			return
		}
		var w jsonval.Writer
		KindOf("Deployment").WritePatch(&w, v)
		if err := fastjson.ValidateBytes(w.Bytes); err != nil {
			t.Errorf("%s: %v", w.Bytes, err)
		}
		ruletest.ReadDocument(t, Document(rule.NewIndex()), text)
	})
}
