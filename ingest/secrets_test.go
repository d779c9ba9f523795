package ingest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"backwake/ingest"
	"backwake/internal/forms"
)

const marker = "Hunter2Marker"

// secretHolders are synthetic documents with the marker wherever a secret may be.
func secretHolders() []string {
	applied := quoted(`{"apiVersion":"v1","data":{"a":"` + marker + `"}}` + "\n")
	metadata := `"metadata":{"name":"a","annotations":{"kubectl.kubernetes.io/last-applied-configuration":` + applied + `}}`
	pod := `{"apiVersion":"v1","kind":"Pod",` + metadata + `,"spec":{"containers":[{"name":"c","env":[{"name":"A","value":"` + marker +
		`"},{"name":"B","value":"two words ` + marker + `"}],"args":["--key=` + marker + `"]}]}}`
	secret := `{"apiVersion":"v1","kind":"Secret",` + metadata + `,"data":{"Key":"` + marker + `"},"stringData":{"file":"first line\nthe ` + marker + ` line\n"}}`
	call := `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","stage":"ResponseComplete","verb":"create","objectRef":{"resource":"%s"},` +
		`"requestURI":"/exec?command=` + marker + `","responseStatus":{"code":201},"requestObject":%s,"stageTimestamp":"2026-05-05T10:00:00Z"}`
	return []string{pod, secret, fmt.Sprintf(call, "pods", pod), fmt.Sprintf(call, "secrets", secret)}
}

func assertNoMarker(t *testing.T, texts []string) {
	t.Helper()
	var members []string
	for i, text := range texts {
		members = append(members, fmt.Sprint(i), text)
	}
	got := read(t, ingest.Options{}, write(t, t.TempDir(), "all", forms.Tar(members...)))
	if len(got.Records)+len(got.Rejects) < len(texts)/2 {
		t.Fatalf("only %d records and %d rejects came of %d texts", len(got.Records), len(got.Rejects), len(texts))
	}
	leaks := 0
	for _, record := range got.Records {
		if strings.Contains(record.Message, marker) && leaks < 10 {
			leaks++
			t.Errorf("a record holds %q", record.Message)
		}
	}
	if leaks == 0 && strings.Contains(quoted([]any{got.Batch, got.committed, got.Refusals}), marker) {
		t.Error("a row other than a record holds the marker")
	}
}

func TestNoCutOfALineLeaksASecret(t *testing.T) {
	var texts []string
	for _, document := range secretHolders() {
		for cut := range len(document) {
			for _, part := range []string{document[:cut+1], document[cut:]} {
				texts = append(texts, part, "2026-05-05T10:00:00Z stdout F "+part)
			}
			texts = append(texts, klogLine("body "+document[:cut]), klogLine(`"Got" body=`+quoted(document[:cut])))
		}
	}
	assertNoMarker(t, texts)
}

func TestNoCutOfADocumentLeaksASecret(t *testing.T) {
	var texts []string
	for _, document := range secretHolders() {
		var pretty bytes.Buffer
		asYAML, err := yaml.JSONToYAML([]byte(document))
		if err != nil || json.Indent(&pretty, []byte(document), "", "  ") != nil {
			t.Fatal(err)
		}
		for _, form := range []string{pretty.String(), string(asYAML)} {
			lines := strings.SplitAfter(form, "\n")
			for from := range lines {
				for to := from + 1; to <= len(lines); to++ {
					texts = append(texts, strings.Join(lines[from:to], ""))
				}
			}
			texts = append(texts, indented(form, "2026-05-05T10:00:00Z ", "2026-05-05T10:00:00Z "),
				klogLine(`"Got" body=<`)+indented(form, "\t", "\t")+" >\n", klogLine("Got:")+indented(form, "  ", "  "), klogLine(`"Got" body=`+quoted(form)))
		}
	}
	assertNoMarker(t, texts)
}

func TestMessagesInDocumentsLeakNoSecret(t *testing.T) {
	message := quoted(`Pod "a" is invalid: v1.Container{Env:[]v1.EnvVar{v1.EnvVar{Name:"A", Value:"` + marker + `"}}}`)
	assertNoMarker(t, []string{
		`{"kind":"Event","involvedObject":{"kind":"ReplicaSet","name":"a"},"reason":"FailedCreate","message":` + message + `}`,
		`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"a"},"status":{"conditions":[{"type":"ReplicaFailure","message":` + message + `}]}}`,
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"status":{"message":` + message + `}}`,
		"LAST SEEN   TYPE      REASON      OBJECT   MESSAGE\n5m          Warning   Unhealthy   pod/a    Readiness probe failed: dial redis://app:" + marker + "@cache\n",
		`level=error msg="cannot log in" api_key=` + marker,
	})
}

func TestTextLeaksNoSecret(t *testing.T) {
	assertNoMarker(t, strings.Split(strings.ReplaceAll(`export DB_PASSWORD=%
$ kubectl create secret generic a --from-literal=b=%
$ kubectl --token % get pods
$ curl -H "Authorization: Bearer %" localhost
see postgres://user:%@db/x
DB_PASSWORD:  % too
%AAAAB3NzaC1yc2EAAAADAQABAAABgQC7
value: it is %
+      value: it is %
-    %
pod.yaml-18-      value: it is %
{"data":["it is %"]}
{"name":"A","Content":"it is %"}
%,ValueFrom:nil,},EnvVar{Name:B,Value:%,ValueFrom:nil,},},
{"name":"A","value":"%"}
["%"]`, "%", marker), "\n"))
}
