package kubectl

import (
	"cmp"
	"strconv"
	"strings"

	"backwake/parsers/jsonval"
	"backwake/schema"
)

var (
	// A row of get hpa and one of get pods, each perhaps after a namespace:
	//
	//	web   Deployment/web   cpu: 46%/90%, 3/10 (avg)   2   24   2   12d
	//	web-5d8f7c6b9-x2k4p   1/1   Running   2 (5m ago)   4h   10.0.0.7   node-1
	hpaRow = compiled(`^(?:(\S+)\s+)?(\S+)\s+([A-Z]\w+/\S+)\s+(.+?)\s+(\d+|<unset>)\s+(\d+)\s+(\d+)\s+\d\w+$`)
	podRow = compiled(`^(?:(\S+)\s+)?(\S+)\s+(\d+)/(\d+)\s+([A-Z]\S+)\s+(\d+)(?: \(\w+ ago\))?\s+\d\w+(?:\s+(<none>|[\da-f.:]+)\s+(\S+))?(?:\s|$)`)
	target = compiled(`(?:([\w.-]+): ?)?([^\s/,]+) ?/ ?([^\s/,]+)( \(avg\))?`)
)

// isObjectHeader reports whether text is the header of get hpa or get pods.
func isObjectHeader(text string) bool {
	if !strings.HasPrefix(text, "NAME") {
		return false
	}
	headings := strings.Join(strings.Fields(text), " ")
	return strings.Contains(headings, "NAME READY STATUS RESTARTS") || strings.Contains(headings, "NAME REFERENCE TARGETS")
}

// parseObjectRow reads a row of get hpa or get pods, which need no header.
func parseObjectRow(text, namespace string) (string, bool) {
	first, rest := cutWord(text)
	second, rest := cutWord(rest)
	third, _ := cutWord(rest)
	if !isName(first) || !strings.Contains(second, "/") && (!isName(second) || !strings.Contains(third, "/")) {
		return "", false
	}
	if cells := podRow().FindStringSubmatch(text); cells != nil {
		ref := schema.Ref{Kind: "Pod", Namespace: cmp.Or(cells[1], namespace), Name: cells[2]}
		return partialObject(ref, nil, func(w *jsonval.Writer) { writePodRow(w, cells[3:]) }), true
	}
	if cells := hpaRow().FindStringSubmatch(text); cells != nil {
		ref := schema.Ref{Kind: "HorizontalPodAutoscaler", Namespace: cmp.Or(cells[1], namespace), Name: cells[2]}
		return partialObject(ref, nil, func(w *jsonval.Writer) { writeHPARow(w, cells[3:]) }), true
	}
	return "", false
}

// writeHPARow gives no apiVersion, since a row does not show whether there is a behavior.
func writeHPARow(w *jsonval.Writer, cells []string) {
	reference, targets, least, most, replicas := cells[0], cells[1], cells[2], cells[3], cells[4]
	var metrics []metric
	for _, match := range target().FindAllStringSubmatch(targets, -1) {
		m := metric{source: "external", name: match[1], current: match[2], target: match[3], average: match[4] != ""}
		if m.name != "" || strings.HasSuffix(m.target, "%") {
			m.source, m.average = "resource", true
		}
		metrics = append(metrics, m)
	}
	w.Object("spec", func() { writeHPASpec(w, reference, least, most, metrics) })
	w.Object("status", func() {
		writeNumber(w, "currentReplicas", replicas)
		writeMetrics(w, "currentMetrics", metrics, metric.writeCurrent)
	})
}

// writePodRow leaves the age out, which would pass for an exact time of creation.
func writePodRow(w *jsonval.Writer, cells []string) {
	ready, containers, status, restarts, ip, node := cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]
	w.Object("spec", func() {
		if isName(node) {
			w.String("nodeName", node)
		}
	})
	w.Object("status", func() {
		writePodStatus(w, status)
		if !isBlank(ip) {
			w.String("podIP", ip)
		}
		writeListOfOne(w, "conditions", func() {
			w.String("type", "Ready")
			w.String("status", map[bool]string{true: "True", false: "False"}[ready == containers])
		})
		writeListOfOne(w, "containerStatuses", func() { writeNumber(w, "restartCount", restarts) })
	})
}

// phases are what the STATUS column implies. Any other word leaves the phase open.
var phases = map[string]string{
	"Pending": "Pending", "ContainerCreating": "Pending", "PodInitializing": "Pending", "Init": "Pending",
	"Running": "Running", "CrashLoopBackOff": "Running",
	"Succeeded": "Succeeded", "Completed": "Succeeded",
	"Failed": "Failed", "Evicted": "Failed",
}

func writePodStatus(w *jsonval.Writer, status string) {
	status, _ = cutWord(status)
	word, _, _ := strings.Cut(status, ":")
	w.String("phase", phases[word])
	if status != phases[word] {
		w.String("reason", status)
	}
}

// writeNumber writes a member if its text is a number, even 0.
func writeNumber(w *jsonval.Writer, key, text string) {
	if number, err := strconv.ParseInt(text, 10, 32); err == nil {
		w.Key(key)
		w.Raw(strconv.FormatInt(number, 10))
	}
}

// writeList writes a list of objects, unless it is empty.
func writeList[T any](w *jsonval.Writer, key string, items []T, writeMembers func(T)) {
	if len(items) == 0 {
		return
	}
	w.Key(key)
	w.Open('[')
	for _, item := range items {
		w.Open('{')
		writeMembers(item)
		w.Close('}')
	}
	w.Close(']')
}

func writeListOfOne(w *jsonval.Writer, key string, writeMembers func()) {
	writeList(w, key, []struct{}{{}}, func(struct{}) { writeMembers() })
}
