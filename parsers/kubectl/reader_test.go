package kubectl

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/kubeevent"
	"backwake/parsers/stamp"
)

var noon = time.Date(2025, 3, 14, 12, 0, 0, 0, time.UTC)

// read gives a line for each Event, the JSON of each object, and "? " before each line that was left.
func read(reader Reader, text string) string {
	var lines []string
	yield := func(document Document) {
		v := fastjson.MustParse(document.JSON)
		if !kubeevent.Matches(v) {
			lines = append(lines, document.JSON)
			return
		}
		e := kubeevent.Parse(v, stamp.Stamp{})
		lines = append(lines, fmt.Sprintf("%s %s|%s|%s|%s|x%d|%s|%s", e.Object.Kind, e.Object.Key(), e.Reason, e.Reporter, e.Message, e.Count, interval(e.First), interval(e.Last)))
	}
	for line := range strings.Lines(text) {
		if !reader.Line(1, line, yield) && strings.TrimSpace(line) != "" {
			lines = append(lines, "? "+strings.TrimSpace(line))
		}
	}
	reader.Flush(yield)
	return strings.Join(lines, "\n")
}

func interval(at stamp.Stamp) string {
	if at.IsZero() {
		return ""
	}
	return fmt.Sprint(at.Time.Format("15:04:05.9"), "+", at.Slack)
}

var blanks = regexp.MustCompile(`[ \t]+`)

// check reads the text as it is, indented, and with its blanks collapsed.
func check(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, form := range []string{text, "    " + strings.ReplaceAll(text, "\n", "\n    "), blanks.ReplaceAllString(text, " ")} {
		if got := read(Reader{CapturedAt: noon}, form); got != strings.Join(want, "\n") {
			t.Errorf("%s\ngives\n%s\nwant\n%s", form, got, strings.Join(want, "\n"))
		}
	}
}

// checkRow reads a row with its header and without.
func checkRow(t *testing.T, header, row, want string) {
	t.Helper()
	check(t, header+"\n"+row, want)
	check(t, row, want)
}

// name is that of an Event first seen at 11:18:00.5.
var name = fmt.Sprintf("web.%x", noon.Add(-42*time.Minute+time.Second/2).UnixNano())

const wideHeader = "LAST SEEN   TYPE   REASON   OBJECT   SUBOBJECT   SOURCE   MESSAGE   FIRST SEEN   COUNT   NAME"

func TestEventTables(t *testing.T) {
	checkRow(t, "LAST SEEN   TYPE     REASON    OBJECT    MESSAGE", "2m10s   Normal   SuccessfulDelete   replicaset/web   Deleted pod: a",
		"ReplicaSet web|SuccessfulDelete||Deleted pod: a|x0||11:57:49+2s")
	checkRow(t, "NAMESPACE   LAST SEEN   TYPE   REASON   OBJECT   MESSAGE", "default   42m   Normal   RemovingNode   node/n1   Node n1 event",
		"Node n1|RemovingNode||Node n1 event|x0||11:17:00+1m1s")
	checkRow(t, "EVENT   NAMESPACE   LAST SEEN   TYPE   REASON   OBJECT   MESSAGE", "MODIFIED   shop   <unknown>   Warning   BackOff   pod/a   m", "Pod shop/a|BackOff||m|x0||")
	checkRow(t, wideHeader, "5s   Normal   Killing   pod/web   spec.containers{app}   kubelet, n1   Stopping container app   41m   3   "+name,
		"Pod web|Killing|kubelet|Stopping container app|x3|11:18:00.5+0s|11:59:54+2s")
	checkRow(t, "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE", "5m (x3 over 5h43m)   Normal   SuccessfulRescale   HorizontalPodAutoscaler/web   New size: 4; reason:",
		"HorizontalPodAutoscaler web|SuccessfulRescale||New size: 4; reason:|x3|06:16:00+1m1s|11:54:59+2s")
	checkRow(t, "Type   Reason   Age   From   Message\n----   ------   ----   ----   -------", "Normal   Killing   1h   kubelet   spec.containers{app}: Stopping",
		" |Killing|kubelet|Stopping|x1||10:00:00+1h0m1s")
	checkRow(t, "FirstSeen   LastSeen   Count   From   SubObjectPath   Type   Reason   Message", "9s   3s   2   {kubelet n1}   Normal   Pulled   done",
		" |Pulled|kubelet|done|x2|11:59:50+2s|11:59:56+2s")
	checkRow(t, "TIME   KIND   NAME   TYPE   REASON   MESSAGE", "2025-03-14T10:00:00Z   Pod   a   Normal   Scheduled   assigned", "Pod a|Scheduled||assigned|x0||10:00:00+1s")
	check(t, "2025-03-14 11:00:00 +0100 CET Normal Killing pod/a m", "Pod a|Killing||m|x0||10:00:00+1s")
	check(t, "FIRST   LAST   NS   OBJ   REASON   EXTRA   MSG\n<nil>   2025-03-14T10:00:00Z   shop   a   Preempted   x   by b", " shop/a|Preempted||by b|x0||10:00:00+1s")
	check(t, "$ kubectl get events -n shop\n0s Normal Pulled pod/a done", "? $ kubectl get events -n shop", "Pod shop/a|Pulled||done|x0||11:59:59+2s")
}

func TestProseIsLeft(t *testing.T) {
	for _, line := range []string{"Normal pods start in 5s", "Warning this is 5m late", "5m later Normal service resumed", "The Reason is unknown", "2025-03-14T10:00:00Z Warning Disk is full", "Name: Jane Doe", "see a/b 1/2 Running"} {
		check(t, line, "? "+line)
	}
	check(t, "NodeGroups:\n  Name: workers", "? NodeGroups:", "? Name: workers")
}

func TestAnEventsNameOutranksAGuessedCaptureTime(t *testing.T) {
	row, nextDay := "5s Normal Killing pod/web kubelet m 41m 3 "+name, noon.Add(25*time.Hour)
	for guessed, want := range map[bool]string{true: "11:18:00.5+0s|11:58:54+1m2s", false: "12:18:00+1m1s|12:59:54+2s"} {
		if got := read(Reader{CapturedAt: nextDay, Guessed: guessed}, row); !strings.HasSuffix(got, want) {
			t.Errorf("guessed %t: got %s, want %s", guessed, got, want)
		}
	}
}

const describedHPA = `Name:                 api
Namespace:            shop
Labels:               app=api
                      tier=web
Annotations:          note: MARKER
CreationTimestamp:    Fri, 14 Mar 2025 11:00:00 +0100
Reference:            Deployment/api
Metrics:              ( current / target )
  resource cpu on pods  (as a percentage of request):  40% (400m) / 50%
  "queue" (target value):                              <unknown> / 10
Min replicas:         2
Max replicas:         10
Behavior:
  Scale Up:
    Stabilization Window: 0 seconds
    Select Policy: Max
    Policies:
      - Type: Pods     Value: 4    Period: 15 seconds
  Scale Down:
    Select Policy: Disabled
Deployment pods:      6 current / 5 desired
Conditions:
  Type            Status  Reason          Message
  ----            ------  ------          -------
  ScalingLimited  True    ScaleDownLimit  too fast
Events:
  Type    Reason             Age   From                       Message
  ----    ------             ----  ----                       -------
  Normal  SuccessfulRescale  60s   horizontal-pod-autoscaler  New size: 6
`

const describedPod = `Name:         web-1
Namespace:    shop
Priority:     -1
Node:         n1/10.0.0.1
Status:       Terminating (lasts 5s)
Controlled By:  ReplicaSet/web
Containers:
  app:
    Environment:
      PASSWORD:  MARKER
Volumes:
  config:
    Name:      other
Events:        <none>
`

func TestDescribe(t *testing.T) {
	check(t, describedHPA+"\n\n"+describedPod+"\nWhy is that?",
		`{"kind":"HorizontalPodAutoscaler","partial":true,"metadata":{"name":"api","namespace":"shop","creationTimestamp":"2025-03-14T10:00:00Z","labels":{"app":"api","tier":"web"}},`+
			`"apiVersion":"autoscaling/v2","spec":{"scaleTargetRef":{"kind":"Deployment","name":"api"},"minReplicas":2,"maxReplicas":10,"metrics":[`+
			`{"type":"Resource","resource":{"name":"cpu","target":{"averageUtilization":50,"type":"Utilization"}}},`+
			`{"type":"External","external":{"metric":{"name":"queue"},"target":{"value":"10","type":"Value"}}}],`+
			`"behavior":{"scaleUp":{"stabilizationWindowSeconds":0,"selectPolicy":"Max","policies":[{"type":"Pods","value":4,"periodSeconds":15}]},"scaleDown":{"selectPolicy":"Disabled"}}},`+
			`"status":{"currentReplicas":6,"desiredReplicas":5,"currentMetrics":[{"type":"Resource","resource":{"name":"cpu","current":{"averageUtilization":40,"averageValue":"400m"}}},`+
			`{"type":"External","external":{"metric":{"name":"queue"}}}],"conditions":[{"type":"ScalingLimited","status":"True","reason":"ScaleDownLimit","message":"too fast"}]}}`,
		"HorizontalPodAutoscaler shop/api|SuccessfulRescale|horizontal-pod-autoscaler|New size: 6|x1||11:58:59+2s",
		`{"kind":"Pod","partial":true,"metadata":{"name":"web-1","namespace":"shop","ownerReferences":[{"kind":"ReplicaSet","name":"web","controller":true}]},`+
			`"spec":{"nodeName":"n1","priority":-1},"status":{"reason":"Terminating"}}`,
		"? Why is that?")
	check(t, "Name: settings\n\nData\n====\npassword:\n----\nMARKER\n\nmore MARKER\n\nEvents: <none>", `{"partial":true,"metadata":{"name":"settings"}}`)
	check(t, "Name: cluster-autoscaler-status\n\nData\n====\nstatus:\n----\ntime: x\n\nBinaryData\n====\n\nEvents: <none>",
		`{"kind":"ConfigMap","partial":true,"metadata":{"name":"cluster-autoscaler-status"},"data":{"status":"time: x"}}`)
}

func TestRowsKeepTheirObjectOnlyWithinItsEvents(t *testing.T) {
	const pod, row, read = "Name: a\nNode: n1\n", "Normal R <unknown> kubelet m\n", "|R|kubelet|m|x0||"
	const object = `{"kind":"Pod","partial":true,"metadata":{"name":"a"},"spec":{"nodeName":"n1"}}`
	check(t, pod+"Events:\n"+row+"more of the message\n"+row+"\n"+row, object, "Pod a"+read, "? more of the message", "Pod a"+read, " "+read)
	check(t, pod+"Events: <none>\n"+row, object, " "+read)
}

func TestObjectRows(t *testing.T) {
	checkRow(t, "NAME   READY   STATUS   RESTARTS   AGE   IP   NODE", "web-1   0/2   CrashLoopBackOff   7 (5m ago)   4h   10.0.0.7   n1",
		`{"kind":"Pod","partial":true,"metadata":{"name":"web-1"},"spec":{"nodeName":"n1"},"status":{"phase":"Running","reason":"CrashLoopBackOff",`+
			`"podIP":"10.0.0.7","conditions":[{"type":"Ready","status":"False"}],"containerStatuses":[{"restartCount":7}]}}`)
	checkRow(t, "NAMESPACE   NAME   REFERENCE   TARGETS   MINPODS   MAXPODS   REPLICAS   AGE", "shop   web   Deployment/web   81%/80%, 3/10 (avg)   1   3   2   4m36s",
		`{"kind":"HorizontalPodAutoscaler","partial":true,"metadata":{"name":"web","namespace":"shop"},"spec":{"scaleTargetRef":{"kind":"Deployment","name":"web"},`+
			`"minReplicas":1,"maxReplicas":3,"metrics":[{"type":"Resource","resource":{"target":{"averageUtilization":80,"type":"Utilization"}}},`+
			`{"type":"External","external":{"target":{"averageValue":"10","type":"AverageValue"}}}]},"status":{"currentReplicas":2,"currentMetrics":[`+
			`{"type":"Resource","resource":{"current":{"averageUtilization":81}}},{"type":"External","external":{"current":{"averageValue":"3"}}}]}}`)
}

func TestWorkloadRows(t *testing.T) {
	const web = `","partial":true,"metadata":{"name":"web"},"spec":`
	const deployment = `{"kind":"Deployment` + web + `{"replicas":3},"status":{"readyReplicas":2}}`
	checkRow(t, "NAME   READY   UP-TO-DATE   AVAILABLE   AGE", "deployment.apps/web   2/3   3   2   4h", deployment)
	check(t, "NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb   2/3   3   2   4h\n\nweb 2/3 3 2 4h", deployment, "? web 2/3 3 2 4h")
	check(t, "NAME   DESIRED   CURRENT   AGE\nweb   0   3   124d\nNAME OTHER\nweb 1 1 4h",
		`{"kind":"StatefulSet`+web+`{"replicas":0},"status":{"replicas":3}}`, "? NAME OTHER", "? web 1 1 4h")
	checkRow(t, "NAME   SCHEDULE   TIMEZONE   SUSPEND   ACTIVE   LAST SCHEDULE   AGE", "web   */30 * * * *   Etc/UTC   True   0   12m   4h",
		`{"kind":"CronJob`+web+`{"schedule":"*/30 * * * *","timeZone":"Etc/UTC","suspend":true}}`)
}

func TestLoneConditions(t *testing.T) {
	check(t, "AbleToScale   True   A   b\nScalingLimited   True   C   d\nWhy?",
		`{"kind":"HorizontalPodAutoscaler","partial":true,"metadata":{"name":""},"status":{"conditions":[`+
			`{"type":"AbleToScale","status":"True","reason":"A","message":"b"},{"type":"ScalingLimited","status":"True","reason":"C","message":"d"}]}}`, "? Why?")
}

func TestDescriptionsAsPasted(t *testing.T) {
	const hpa, spec = `{"kind":"HorizontalPodAutoscaler","partial":true,"metadata":{"name":"`, `"},"apiVersion":"autoscaling/v2","spec":{`
	check(t, "Name: <app>\n\nReference: Deployment/<app>/scale\n\nMin replicas: 2",
		hpa+"<app>"+spec+`"scaleTargetRef":{"kind":"Deployment","name":"<app>"},"minReplicas":2}}`)
	check(t, "Min replicas: 2\nMax replicas: 5\n\nMin replicas: 3", hpa+spec+`"minReplicas":2,"maxReplicas":5}}`, hpa+spec+`"minReplicas":3}}`)
	check(t, "Every 2.0s: kubectl get ev -nshop\n0s Normal R pod/a m", "? Every 2.0s: kubectl get ev -nshop", "Pod shop/a|R||m|x0||11:59:59+2s")
}

func TestDescribedSettings(t *testing.T) {
	const named = `","partial":true,"metadata":{"name":"a"},`
	check(t, "Name: a\nType: LoadBalancer\nSession Affinity: None\nExternal Traffic Policy: Local",
		`{"kind":"Service`+named+`"spec":{"type":"LoadBalancer","externalTrafficPolicy":"Local"}}`)
	check(t, "Name: a\nRoles: <none>\nProviderID: aws:///z/i-1", `{"kind":"Node`+named+`"spec":{"providerID":"aws:///z/i-1"}}`)
	check(t, "Name: a\nValue: -1\nGlobalDefault: false", `{"kind":"PriorityClass`+named+`"value":-1}`)
}

func TestDescribedEvent(t *testing.T) {
	check(t, "Name: e\nNamespace: shop\nAPI Version: v1\nCount: 2\nInvolved Object:\n  Kind: Pod\n  Name: a\n  Namespace: shop\nKind: Event\n"+
		"Last Timestamp: 2025-03-14T10:00:00Z\nMessage: m\nReason: R\nSource:\n  Component: kubelet\nEvents: <none>", "Pod shop/a|R|kubelet|m|x2||10:00:00+1s")
}

// FuzzReader fails if the reader panics, or yields anything but JSON.
func FuzzReader(f *testing.F) {
	f.Add(describedHPA)
	f.Add(describedPod)
	f.Add(wideHeader + "\n5s (x2 over 3d9h) Normal Killing pod/web kubelet, n1 m 41m 3 " + name)
	f.Add("$ kubectl get pods,hpa -n a\nweb-1 1/1 Running 0 4h\nweb Deployment/web cpu: 1%/2% 1 3 2 4m")
	f.Fuzz(func(_ *testing.T, text string) { read(Reader{CapturedAt: noon, Guessed: true}, text) })
}
