package kubectl

import (
	"cmp"
	"strconv"
	"strings"

	"backwake/parsers/jsonval"
	"backwake/parsers/kubeevent"
	"backwake/parsers/object"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// maxDescribedBytes bounds what is kept of one description. The rest is skipped.
const maxDescribedBytes = 1 << 20

// description is one object of kubectl describe, up to its Events.
type description struct {
	line   uint64
	indent int
	// lines are trimmed, but for a ConfigMap's data.
	lines []string
	bytes int
	// fields holds the first value of each key, at any depth.
	fields map[string]string

	afterBlank, inData, inEvents, eventless bool
}

// startsDescription accepts a description from its first line or, as HPAs are
// often pasted, from a later one. A paste may put any word in place of a name.
func startsDescription(text string) bool {
	key, value, _ := strings.Cut(text, ":")
	word, rest := cutWord(strings.TrimSpace(value))
	switch key {
	case "Name":
		return word != "" && rest == ""
	case "Reference":
		kind, name, _ := strings.Cut(word, "/")
		return isLetters(kind) && name != "" && rest == ""
	case "Metrics":
		return word == "(" && rest == "current / target )"
	case "Min replicas":
		return isNumber(word)
	}
	return isHPACondition(text)
}

func newDescription(number uint64, line string) *description {
	const usualLines = 48
	d := &description{line: number, indent: indentOf(line), lines: make([]string, 0, usualLines), fields: make(map[string]string, usualLines)}
	d.add(line)
	return d
}

func indentOf(line string) int { return len(line) - len(skipBlanks(line)) }

// take reports whether the line belongs to the description.
func (d *description) take(line string, yield func(Document)) bool {
	text := skipBlanks(line)
	outermost := indentOf(line) <= d.indent
	afterBlank := d.afterBlank
	d.afterBlank = text == ""
	switch {
	case isHPACondition(text):
	case d.onlyConditions() && !strings.HasPrefix(text, "Events:"), len(d.lines) == 1 && text != "" && !strings.Contains(text, ":"):
		return false
	case outermost && strings.HasPrefix(text, "Events:"):
		d.finish(yield)
		// The rows that follow are this object's, unless it has none.
		d.inEvents, d.eventless = true, text != "Events:"
		return true
	case outermost && (isCommand(text) || strings.HasPrefix(text, "```")):
		return false
	case outermost && text == "Data":
		d.inData = true
	case outermost && afterBlank && startsDescription(text) && d.isOther(text):
		return false
	case d.inData, text == "":
	case outermost && (afterBlank && !continuesAfterBlank(text) || text == "---" || strings.HasPrefix(text, "apiVersion:") || parseObjectHeader(text) != nil):
		return false
	case outermost && parseHeader(line) != nil:
		return false
	}
	d.add(line)
	return true
}

// isOther reports whether a line that may start a description cannot be part of this one.
func (d *description) isOther(text string) bool {
	key, _, _ := strings.Cut(text, ":")
	_, seen := d.fields[key]
	kind := d.ref().Kind
	return seen || key == "Name" || kind != "" && kind != "HorizontalPodAutoscaler"
}

// onlyConditions reports whether the description began at an HPA's conditions.
func (d *description) onlyConditions() bool { return len(d.lines) > 0 && isHPACondition(d.lines[0]) }

// continuesAfterBlank tells a description's next key from the prose after it.
func continuesAfterBlank(text string) bool {
	const longestKey = len("Termination Grace Period")
	key, _, found := strings.Cut(text, ":")
	return found && isCapitalised(key) && len(key) <= longestKey && strings.Count(key, " ") <= 1
}

func (d *description) add(line string) {
	if d.bytes += len(line) + 1; d.bytes > maxDescribedBytes {
		return
	}
	line = strings.Clone(line)
	if d.inData {
		d.lines = append(d.lines, line[min(d.indent, indentOf(line)):])
		return
	}
	text := skipBlanks(line)
	d.lines = append(d.lines, text)
	key, value, found := strings.Cut(text, ":")
	// A custom resource's own kind follows those of the objects that it refers to.
	if _, seen := d.fields[key]; found && (!seen || key == "Kind" && indentOf(line) <= d.indent) {
		d.fields[key] = strings.TrimSpace(value)
	}
}

// telltales name a description's kind, which it does not state. The first key that it has decides.
var telltales = []struct{ key, kind string }{
	{"Reference", "HorizontalPodAutoscaler"},
	{"Min replicas", "HorizontalPodAutoscaler"},
	{"Schedule", "CronJob"},
	{"Parallelism", "Job"},
	{"StrategyType", "Deployment"},
	{"Update Strategy", "StatefulSet"},
	{"Desired Number of Nodes Scheduled", "DaemonSet"},
	{"Pods Status", "ReplicaSet"},
	{"Roles", "Node"},
	{"Node", "Pod"},
	{"Session Affinity", "Service"},
	{"Default backend", "Ingress"},
	{"GlobalDefault", "PriorityClass"},
}

func (d *description) ref() schema.Ref {
	ref := schema.Ref{Namespace: d.fields["Namespace"], Name: d.fields["Name"]}
	if _, custom := d.fields["API Version"]; custom {
		ref.Kind = d.fields["Kind"]
		return ref
	}
	for _, telltale := range telltales {
		if _, has := d.fields[telltale.key]; has {
			ref.Kind = telltale.kind
			return ref
		}
	}
	if object.IsAutoscalerStatus(ref.Name) {
		ref.Kind = "ConfigMap"
	} else if d.onlyConditions() {
		ref.Kind = "HorizontalPodAutoscaler"
	}
	return ref
}

// finish yields the object.
func (d *description) finish(yield func(Document)) {
	ref := d.ref()
	if ref.Kind == "Event" {
		yield(Document{Line: d.line, JSON: d.event().JSON()})
		return
	}
	yield(Document{Line: d.line, JSON: partialObject(ref, d.writeMetadata, func(w *jsonval.Writer) {
		switch ref.Kind {
		case "HorizontalPodAutoscaler":
			d.writeHPA(w)
		case "Pod":
			d.writePod(w)
		case "CronJob":
			writeCronJobRow(w, []string{d.fields["Schedule"], d.fields["Time Zone"], d.fields["Suspend"]})
		case "Service":
			w.Object("spec", func() {
				w.String("type", d.fields["Type"])
				w.String("externalTrafficPolicy", d.fields["External Traffic Policy"])
			})
		case "Node":
			w.Object("spec", func() { w.String("providerID", d.fields["ProviderID"]) })
		case "PriorityClass":
			writeNumber(w, "value", d.fields["Value"])
		case "ConfigMap":
			w.Object("data", func() { w.String("status", d.status()) })
		}
	})})
}

// event reads the description of an Event.
func (d *description) event() kubeevent.Event {
	about := description{fields: map[string]string{}}
	for _, line := range d.section("Involved Object") {
		about.add(" " + line)
	}
	count, _ := strconv.Atoi(d.fields["Count"])
	return kubeevent.Event{
		Namespace: d.fields["Namespace"], Name: d.fields["Name"],
		Object: schema.Ref{Kind: about.fields["Kind"], Namespace: about.fields["Namespace"], Name: about.fields["Name"]},
		Type:   d.fields["Type"], Reason: d.fields["Reason"], Message: d.fields["Message"],
		Reporter: cmp.Or(d.fields["Component"], d.fields["Reporting Component"]), Count: count,
		First: cmp.Or(stamp.Parse(d.fields["Event Time"]), stamp.Parse(d.fields["First Timestamp"])),
		Last:  cmp.Or(stamp.Parse(d.fields["Last Observed Time"]), stamp.Parse(d.fields["Last Timestamp"])),
	}
}

// partialObject writes an object of which kubectl showed only a part.
func partialObject(ref schema.Ref, metadata, rest func(*jsonval.Writer)) string {
	scratch := jsonval.Borrow()
	defer scratch.Return()
	w := &scratch.Writer
	w.Open('{')
	w.String("kind", ref.Kind)
	w.Bool("partial", true)
	w.Object("metadata", func() {
		w.Key("name")
		w.Quote(ref.Name)
		w.String("namespace", ref.Namespace)
		if metadata != nil {
			metadata(w)
		}
	})
	rest(w)
	w.Close('}')
	return w.Text()
}

func (d *description) writeMetadata(w *jsonval.Writer) {
	w.String("creationTimestamp", stamp.Parse(d.fields["CreationTimestamp"]).String())
	w.Object("labels", func() {
		for _, line := range d.section("Labels") {
			key, value, found := strings.Cut(line, "=")
			if !found || strings.ContainsAny(line, ": ") {
				return
			}
			w.String(key, value)
		}
	})
	if kind, name, found := strings.Cut(d.fields["Controlled By"], "/"); found {
		writeListOfOne(w, "ownerReferences", func() {
			w.String("kind", kind)
			w.String("name", name)
			w.Bool("controller", true)
		})
	}
}

func (d *description) writePod(w *jsonval.Writer) {
	w.Object("spec", func() {
		if node, _, _ := strings.Cut(d.fields["Node"], "/"); isName(node) {
			w.String("nodeName", node)
		}
		writeNumber(w, "priority", d.fields["Priority"])
		w.String("priorityClassName", cmp.Or(d.fields["Priority Class Name"], d.fields["PriorityClassName"]))
	})
	w.Object("status", func() { writePodStatus(w, d.fields["Status"]) })
}

// section returns the lines from a key's own value to the end of the description.
func (d *description) section(key string) []string {
	for i, line := range d.lines {
		if value, found := strings.CutPrefix(line, key); found && strings.HasPrefix(value, ":") {
			return append([]string{strings.TrimSpace(value[1:])}, d.lines[i+1:]...)
		}
	}
	return nil
}

// status returns the text under "status:" and "----" in the autoscaler's ConfigMap.
func (d *description) status() string {
	_, text, _ := strings.Cut(strings.Join(d.section("status"), "\n"), "----\n")
	text, _, _ = strings.Cut(text, "\nBinaryData\n")
	return strings.TrimSpace(text)
}
