package kubectl

import (
	"regexp"
	"strconv"
	"strings"

	"backwake/parsers/jsonval"
	"backwake/parsers/object"
	"backwake/schema"
)

var (
	// The cells after the name in a row of get hpa, get pods and get cronjobs:
	//
	//	Deployment/web   cpu: 46%/90%, 3/10 (avg)   2   24   2   12d
	//	1/1   Running   2 (5m ago)   4h   10.0.0.7   node-1
	//	*/30 * * * *   <none>   False   0   12m   4h
	hpaCells     = compiled(`^([A-Z]\w+/\S+)\s+(.+?)\s+(\d+|<unset>)\s+(\d+)\s+(\d+)\s+(?:\d\w+|<\w+>)$`)
	podCells     = compiled(`^(\d+)/(\d+)\s+([A-Z]\S+)\s+(\d+)(?: \(\w+ ago\))?\s+\d\w+(?:\s+(<none>|[\da-f.:]+)\s+(\S+))?(?:\s|$)`)
	cronJobCells = compiled(`^(@every \S+|@\w+|[\d*]\S*(?: \S+){4})\s+(?:(\S+)\s+)?(True|False)\s+\d+\s`)
	target       = compiled(`(?:([\w.-]+): ?)?([^\s/,]+) ?/ ?([^\s/,]+)( \(avg\))?`)

	// The cells of a workload's row. Its kind shows only in the header.
	readyOfDesired   = compiled(`^(\d+)/(\d+)\s`)
	desiredAndActual = compiled(`^(\d+)\s+(\d+)\s`)
)

// listing is a table of one kind of object.
type listing struct {
	kind string
	// headings are those that follow NAME.
	headings string
	cells    func() *regexp.Regexp
	write    func(w *jsonval.Writer, cells []string)
	// telling is set if a row shows its kind without the header.
	telling bool
}

var listings = []listing{
	{"Pod", "READY STATUS RESTARTS", podCells, writePodRow, true},
	{"HorizontalPodAutoscaler", "REFERENCE TARGETS", hpaCells, writeHPARow, true},
	{"CronJob", "SCHEDULE", cronJobCells, writeCronJobRow, true},
	{"Deployment", "READY UP-TO-DATE AVAILABLE", readyOfDesired, writeReadyRow, false},
	{"Deployment", "DESIRED CURRENT UP-TO-DATE AVAILABLE", desiredAndActual, writeDesiredRow, false},
	{"ReplicaSet", "DESIRED CURRENT READY AGE", desiredAndActual, writeDesiredRow, false},
	{"StatefulSet", "READY AGE", readyOfDesired, writeReadyRow, false},
	{"StatefulSet", "DESIRED CURRENT AGE", desiredAndActual, writeDesiredRow, false},
}

// parseObjectHeader finds the listing that text is the header of, or returns nil.
func parseObjectHeader(text string) *listing {
	if !strings.HasPrefix(text, "NAME") {
		return nil
	}
	headings := strings.TrimPrefix(strings.Join(strings.Fields(text), " "), "NAMESPACE ")
	for i := range listings {
		if strings.HasPrefix(headings, "NAME "+listings[i].headings) {
			return &listings[i]
		}
	}
	return nil
}

// objectRow reads a row of kubectl get, with or without a namespace before the name.
func (r *Reader) objectRow(text string) (string, bool) {
	first, rest := cutWord(text)
	if row, ok := r.namedRow(r.namespace, first, rest); ok || !isName(first) {
		return row, ok
	}
	second, rest := cutWord(rest)
	return r.namedRow(first, second, rest)
}

// namedRow reads the cells after a name, which get all writes as "deployment.apps/web".
func (r *Reader) namedRow(namespace, name, cells string) (string, bool) {
	stated := ""
	if resource, own, found := strings.Cut(name, "/"); found && !isCapitalised(resource) {
		resource, _, _ = strings.Cut(resource, ".")
		stated, name = object.KindOf(resource).Name, own
	}
	if !isName(name) || cells == "" || cells[0] >= 'a' {
		return "", false
	}
	for i := range listings {
		form := &listings[i]
		if stated != "" && stated != form.kind || stated == "" && !form.telling && form != r.listing {
			continue
		}
		if match := form.cells().FindStringSubmatch(cells); match != nil {
			ref := schema.Ref{Kind: form.kind, Namespace: namespace, Name: name}
			return partialObject(ref, nil, func(w *jsonval.Writer) { form.write(w, match[1:]) }), true
		}
	}
	return "", false
}

func writeCronJobRow(w *jsonval.Writer, cells []string) {
	schedule, zone, suspend := cells[0], cells[1], cells[2]
	w.Object("spec", func() {
		w.String("schedule", schedule)
		if !isBlank(zone) {
			w.String("timeZone", zone)
		}
		w.Bool("suspend", suspend == "True")
	})
}

func writeReadyRow(w *jsonval.Writer, cells []string) {
	w.Object("spec", func() { writeNumber(w, "replicas", cells[1]) })
	w.Object("status", func() { writeNumber(w, "readyReplicas", cells[0]) })
}

func writeDesiredRow(w *jsonval.Writer, cells []string) {
	w.Object("spec", func() { writeNumber(w, "replicas", cells[0]) })
	w.Object("status", func() { writeNumber(w, "replicas", cells[1]) })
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
