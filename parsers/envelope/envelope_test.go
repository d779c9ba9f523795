package envelope

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/valyala/fastjson"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"backwake/parsers/emit"
	"backwake/parsers/klog"
)

// unwrap takes off every layer, and gives "time|cluster|emitter|source|content" for each record.
func unwrap(entry Entry) []string {
	if entry.Err != nil {
		return []string{entry.Err.Error()}
	}
	if v, err := fastjson.Parse(entry.Text); entry.JSON == nil && err == nil {
		entry.JSON = v
	}
	if entry.JSON != nil {
		var found []string
		if !entry.JSON.Exists("involvedObject") && JSON(entry.JSON, entry.Context, func(inner Entry) { found = append(found, unwrap(inner)...) }) {
			return found
		}
		entry.Text = entry.JSON.String()
	} else if _, _, isKlog := klog.ParseHeader(entry.Text); !isKlog {
		if inner, ok := Text(entry.Text, &entry.Context); ok {
			return unwrap(Entry{Context: entry.Context, Text: inner})
		}
	}
	ctx := entry.Context
	return []string{fmt.Sprintf("%s|%s|%s|%s|%s", ctx.Time.Format("06 15:04:05.9"), ctx.Cluster, ctx.Emitter, ctx.Source, entry.Text)}
}

const (
	line    = `I0314 10:00:00.500000       1 main.go:42] "Started"`
	at      = "2025-03-14T10:00:00.5Z"
	dated   = "25 10:00:00.5"
	undated = "01 00:00:00"
)

// fill puts in the line, as text for $line and as a JSON string for $quoted, and its time for $at.
var fill = strings.NewReplacer("$line", line, "$quoted", strconv.Quote(line+"\n"), "$at", at).Replace

func packed(text string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(buffer.Bytes())
}

var subscription = fill(`{"messageType":"DATA_MESSAGE","logGroup":"/aws/eks/prod/cluster","logStream":"kube-scheduler-0a","logEvents":[{"timestamp":1741946400500,"message":$quoted}]}`)

// forms are the line in each envelope, with the context that it should get.
var forms = []struct{ name, text, context string }{
	{"timestamps", "$at $line", dated + "|||"},
	{"prefix", "[pod/ca-1/cluster-autoscaler] $at $line", dated + "||ca-1|cluster-autoscaler"},
	{"stern", "ca-1 descheduler 2025-03-14T11:00:00.5+01:00 $line", dated + "||ca-1|descheduler"},
	{"stern with namespace", "kube-system ca-1 main 03-14 10:00:00 $line", undated + "||ca-1|"},
	{"stern JSON", `{"message":$quoted,"podName":"ca-1","containerName":"karpenter","labels":{"cluster":"redis"}}`, undated + "||ca-1|karpenter"},
	{"container", "cluster-autoscaler $line", undated + "|||cluster-autoscaler"},
	{"grep", "logs/a.log:41:$line", undated + "|||"},
	{"viewer's clock", "03:00:00.500 host $line", undated + "|||"},
	{"viewer's date", "2025-03-13 23:00:00.500\t$line", dated + "|||"},
	{"Kibana", "Mar 14, 2025 @ 11:00:00.500 $line", dated + "|||"},
	{"viewer's date and zone", "2025-03-14 11:00:00.500 CET host $line", dated + "|||"},
	{"Go's time", "2025-03-14 11:00:00.5 +0100 CET $line", dated + "|||"},
	{"time in brackets", "[$at] $line", dated + "|||"},
	{"kubetail", "[ca-1 karpenter] $line", undated + "||ca-1|karpenter"},
	{"Logs Explorer", "ERROR $at [resource.labels.containerName: descheduler] $line", dated + "|||descheduler"},
	{"Grafana's text", "1741946400500\t$at\t$line", dated + "|||"},
	{"Grafana's CSV", `{"Time":"2025-03-14 11:00:00","Line":$quoted,"tsNs":"1741946400500000000"}`, dated + "|||"},
	{"Kibana's CSV", `{"@timestamp":"Mar 14, 2025 @ 11:00:00.500","message":$quoted,"kubernetes.pod.name":"ca-1"}`, dated + "||ca-1|"},
	{"Markdown table", "| 2025-03-14 10:00:00.500 | $line |", dated + "|||"},
	{"a row of CSV", `$at,stream,"` + strings.ReplaceAll(line, `"`, `""`) + `"`, dated + "|||"},
	{"inline code", "`$line`", undated + "|||"},
	{"k9s", "│ descheduler $line     │", undated + "|||descheduler"},
	{"aws logs text", "EVENTS\t3884\t1741946409000\tkube-scheduler-0a\t$line\t1741946400500", dated + "|||kube-scheduler"},
	{"aws logs text of one stream", "EVENTS\t1741946409000\t$line\t1741946400500", dated + "|||"},
	{"Splunk's collector", `{"time":1741946400.5,"sourcetype":"kube:container:main","event":$quoted}`, dated + "|||"},
	{"Datadog", `{"data":[{"id":"1","attributes":{"message":$quoted,"service":"karpenter","timestamp":"$at"}}]}`, dated + "|||karpenter"},
	{"Datadog's CSV", `{"Date":"$at","Content":$quoted}`, dated + "|||"},
	{"VictoriaLogs", `{"_time":"$at","_msg":$quoted}`, dated + "|||"},
	{"Log Analytics", `{"tables":[{"columns":[{"name":"TimeGenerated"},{"name":"LogEntry"}],"rows":[["$at",$quoted]]}]}`, dated + "|||"},
	{"CRI", "$at stderr F $line", dated + "|||"},
	{"journald", "Mar 14 10:00:00 node-1 kubelet[812]: $line", undated + "||node-1|kubelet"},
	{"journald ISO", "$at node-1 kubelet[812]: $line", dated + "||node-1|kubelet"},
	{"journald JSON", `{"__REALTIME_TIMESTAMP":"1741946400500000","_HOSTNAME":"node-1","_SYSTEMD_UNIT":"kubelet.service","MESSAGE":$quoted}`, dated + "||node-1|kubelet"},
	{"Docker", `{"log":$quoted,"stream":"stderr","time":"$at"}`, dated + "|||"},
	{"Fluent Bit around CRI", `{"@timestamp":1741946409.1,"log":` + strconv.Quote(at+" stderr F "+line) + `,"kubernetes":{"pod_name":"ca-1","labels":{"cluster":"x"}}}`, dated + "||ca-1|"},
	{"Fluent Bit pair", `[1741946400.5,{"log":$quoted}]`, dated + "|||"},
	{"Fluent Bit's text", `[0] kube.tag: [[1741946409.100000000, {}], {"time"=>"$at", "log"=>"$line", "kubernetes"=>{"pod_name"=>"ca-1", "container_name"=>"karpenter"}}]`, dated + "||ca-1|karpenter"},
	{"Fluent Bit's older text", `[12] kube.descheduler-1.log: [1741946400.500000000, {"log"=>"$line"}]`, dated + "|||descheduler"},
	{"Fluent Bit's text with a line break", `[0] tail.0: [1741946400.500000000, {"log"=>"$line`, dated + "|||"},
	{"Fluentd file", "$at\tkube.tag\t" + `{"log":$quoted}`, dated + "|||"},
	{"Vector", `{"kubernetes":{"pod_name":"descheduler-1"},"level":"info","message":$quoted,"timestamp":"$at"}`, dated + "||descheduler-1|descheduler"},
	{"Filebeat", `{"@timestamp":"$at","message":$quoted,"log":{"offset":1},"kubernetes":{"pod":{"name":"ca-1"},"container":{"name":"kubelet"}}}`, dated + "||ca-1|kubelet"},
	{"Elasticsearch", `{"hits":{"hits":[{"_index":"i","_source":{"@timestamp":"$at","log":$quoted}}]}}`, dated + "|||"},
	{"logcli", `$at {cluster="prod", pod="ca-1"}   $line`, dated + "|prod|ca-1|"},
	{"logcli without labels", `$at {} $line`, dated + "|||"},
	{"logcli JSON", `{"labels":{"pod":"ca-1"},"line":$quoted,"timestamp":"$at"}`, dated + "||ca-1|"},
	{"Loki", `{"data":{"result":[{"stream":{"pod":"ca-1"},"values":[["1741946400500000000",$quoted]]}]}}`, dated + "||ca-1|"},
	{"CloudWatch CLI", `{"events":[{"logStreamName":"kube-scheduler-0a","timestamp":1741946400500,"message":$quoted}]}`, dated + "|||kube-scheduler"},
	{"CloudWatch subscription", subscription, dated + "|prod||kube-scheduler"},
	{"Lambda", `{"awslogs":{"data":"` + packed(subscription) + `"}}`, dated + "|prod||kube-scheduler"},
	{"Insights", `{"results":[[{"field":"@timestamp","value":"2025-03-14 10:00:00.500"},{"field":"@message","value":$quoted}]]}`, dated + "|||"},
	{"Cloud Logging", `{"entries":[{"resource":{"labels":{"cluster_name":"prod","pod_name":"ca-1"}},"textPayload":$quoted,"timestamp":"$at"}]}`, dated + "|prod|ca-1|"},
	{"GKE control plane", `{"resource":{"labels":{"component_name":"scheduler"}},"jsonPayload":{"message":$quoted,"pid":"1"},"timestamp":"$at"}`, dated + "|||kube-scheduler"},
	{"Logs Explorer CSV", `{"jsonPayload.message":$quoted,"resource.labels.cluster_name":"prod","timestamp":"$at"}`, dated + "|prod||"},
	{"Pub/Sub", `{"message":{"data":"` + base64.URLEncoding.EncodeToString([]byte(fill(`{"textPayload":$quoted,"timestamp":"$at"}`))) + `"}}`, dated + "|||"},
	{"AKS", `{"records":[{"category":"cluster-autoscaler","resourceId":"/X/MANAGEDCLUSTERS/PROD","time":"$at","properties":{"log":$quoted,"pod":"ca-1"}}]}`, dated + "|prod|ca-1|cluster-autoscaler"},
	{"AzureDiagnostics", `{"TimeGenerated":"$at","Category":"kube-scheduler","log_s":$quoted}`, dated + "|||kube-scheduler"},
}

func check(t *testing.T, name, text string, want ...string) {
	t.Helper()
	if got := unwrap(Entry{Text: text}); strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("%s:\n got %q\nwant %q", name, got, want)
	}
}

func TestEachFormGivesTheLine(t *testing.T) {
	for _, form := range forms {
		check(t, form.name, fill(form.text), form.context+"|"+line)
	}
}

func TestWhatLayersHold(t *testing.T) {
	const none, event, zap = undated + "||||", `{"involvedObject":{}}`, `{"level":"info","message":"m","pod":"shop/web-1"}`
	check(t, "an indented line", at+" stdout F \tindented", dated+"||||\tindented")
	check(t, "a header's end", "   1 cluster.go:88] Fast evaluation", undated+"|||log|Fast evaluation")
	check(t, "bytes", `{"MESSAGE":[104,105]}`, none+"hi")
	check(t, "a JSON line", zap, none+zap)
	check(t, "a JSON line after stern", "ca-1 karpenter "+zap, undated+"||ca-1|karpenter|"+zap)
	check(t, "a JSON line after any prefix", "my pod: "+zap, none+zap)
	check(t, "KubeEvents", `{"ObjectKind":"Pod","Name":"a","Reason":"R","Count":"2","LastSeen":"`+at+`","ClusterName":"prod"}`,
		undated+`|prod|||{"kind":"Event","involvedObject":{"kind":"Pod","name":"a"},"reason":"R","count":2,"lastTimestamp":"`+at+`"}`)
	check(t, "a continuation after stern", "ca-1 main \tindented", undated+"||ca-1||\tindented")
	check(t, "aws logs tail", at+" kube-apiserver-audit-0a "+event, dated+"||||"+event)
	check(t, "grep", "audit.log:7:"+event, none+event)
	check(t, "a JSON line's own fields", `{"ts":1,"msg":"m","line":"l","items":[1]}`, none+`{"ts":1,"msg":"m","line":"l","items":[1]}`)
	check(t, "a merged line", zap[:len(zap)-1]+`,"stream":"stderr","kubernetes":{"pod_name":"ca-1"}}`, undated+"||ca-1||"+zap)
	check(t, "a raw list", `{"kind":"PodList","items":[{"spec":{}}]}`, none+`{"spec":{},"kind":"Pod"}`)
	check(t, "a watch", `{"type":"DELETED","object":`+event+`}`, none+`{"involvedObject":{},"deleted":true}`)
	check(t, "eventrouter", `{"verb":"UPDATED","event":`+event+`,"old_event":{"count":1}}`, none+event)
	check(t, "lookup-events", `{"Events":[{"EventId":"1","CloudTrailEvent":"{\"a\":1}"}]}`, none+`{"a":1}`)
	check(t, "EventBridge", `{"detail-type":"AWS API Call via CloudTrail","detail":{"a":1}}`, none+`{"a":1}`)
	for _, empty := range []string{`[]`, `{"kind":"List","items":null}`, `{"type":"BOOKMARK","object":{}}`, `{"messageType":"CONTROL_MESSAGE","logEvents":[{"message":"m"}]}`} {
		check(t, "no records", empty)
	}
	for _, bare := range []string{"It broke on 2025-03-14T10:00:00Z again", `we got {"a":1}`, `{"log":"cut off ` + line} {
		check(t, "no layer", bare, none+bare)
	}
}

func TestBadPayloads(t *testing.T) {
	check(t, "bomb", `{"awslogs":{"data":"`+packed(strings.Repeat("a", maxPayloadMB<<20+1))+`"}}`, errPayloadBig.Error())
	check(t, "cut", `{"awslogs":{"data":"`+packed(line)[:40]+`"}}`, errNotGzip.Error())
	check(t, "not base64", `{"message":{"data":"?"}}`, errNotBase64.Error())
}

const otlpLogs = `{"resourceLogs":[{"resource":{"attributes":[{"key":"k8s.pod.name","value":{"stringValue":"ca-1"}},
{"key":"k8s.cluster.name","value":{"stringValue":"prod"}},{"key":"k8s.object.name","value":{"stringValue":"web"}}]},"scopeLogs":[{"logRecords":[
{"timeUnixNano":"1741946400500000000","observedTimeUnixNano":"1741946409000000000","body":{"stringValue":$quoted}},
{"observedTimeUnixNano":"1741946400500000000","body":{"kvlistValue":{"values":[{"key":"n","value":{"intValue":"3"}},{"key":"none","value":{}},
{"key":"all","value":{"arrayValue":{"values":[{"boolValue":false},{"doubleValue":1.5},{"stringValue":""},{"kvlistValue":{}}]}}}]}}},
{"timeUnixNano":"1741946400500000000","severityText":"Normal","body":{"stringValue":"m"},
"attributes":[{"key":"k8s.event.reason","value":{"stringValue":"R"}},{"key":"k8s.event.count","value":{"intValue":"2"}}]}]}]}]}`

func otlpMessage(t testing.TB) []byte {
	t.Helper()
	var data logs.LogsData
	if err := protojson.Unmarshal([]byte(fill(otlpLogs)), &data); err != nil {
		t.Fatal(err)
	}
	records := &data.ResourceLogs[0].ScopeLogs[0].LogRecords
	*records = append(*records, &logs.LogRecord{Body: &common.AnyValue{Value: &common.AnyValue_BytesValue{BytesValue: []byte("raw")}}})
	message, err := proto.Marshal(&data)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func fromOTLP(message string) (string, bool) {
	content, converted := FromOTLP(bufio.NewReader(strings.NewReader(message)))
	text, _ := io.ReadAll(content) // What precedes any damage is still compared.
	return string(text), converted
}

func TestOTLP(t *testing.T) {
	const context = "|prod|ca-1||"
	want := []string{
		dated + context + line,
		dated + context + `{"n":3,"none":null,"all":[false,1.5,"",{}]}`,
		dated + context + `{"kind":"Event","involvedObject":{"name":"web"},"type":"Normal","reason":"R","message":"m","count":2,"lastTimestamp":"` + at + `"}`,
	}
	check(t, "JSON", fill(otlpLogs), want...)
	converted, _ := fromOTLP(string(otlpMessage(t)))
	check(t, "protobuf", converted, append(want, undated+context+"raw")...)
	for _, other := range []string{"", "\n", "\n\n" + line, "\n" + `{"log":"x"}`} {
		if same, ok := fromOTLP(other); ok || same != other {
			t.Errorf("%q was taken for protobuf", other)
		}
	}
}

func FuzzEnvelopes(f *testing.F) {
	for _, form := range forms {
		f.Add(fill(form.text))
	}
	f.Add(fill(otlpLogs))
	f.Add(string(otlpMessage(f)))
	f.Fuzz(func(t *testing.T, text string) {
		if inner, ok := Text(text, &emit.Context{}); ok && len(inner) >= len(text) {
			t.Errorf("%q is no shorter", inner)
		}
		converted, _ := fromOTLP(text)
		unwrap(Entry{Text: text})
		unwrap(Entry{Text: converted})
	})
}
