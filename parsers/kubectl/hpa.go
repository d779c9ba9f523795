package kubectl

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"backwake/parsers/jsonval"
)

// metric is one of an HPA's metrics, as kubectl prints it.
type metric struct {
	// source is a key of the API's MetricSpec, such as "resource".
	source, name, container string
	// average tells a target per pod from a total.
	average bool
	// current and target are a quantity or a percentage; currentValue is the
	// quantity behind a percentage.
	current, currentValue, target string
}

var (
	// The metric lines of describe:
	//
	//	resource cpu on pods  (as a percentage of request):  50% (500m) / 50%
	//	"queue_depth" (target average value):  3572m / 10
	describedMetric = compiled(`^(?:resource (\S+)(?: of container "(\S+)")?|"(.+)")( on \S+)?\s*(\(.*\))?:\s*(\S+)(?: \((\S+)\))? / (\S+)$`)
	quantity        = compiled(`^\d{1,18}(?:\.\d{1,9})?(?:[numkMGTPE]|[KMGTPE]i|e\d)?$`)
)

func compiled(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func parseDescribedMetric(line string) (metric, bool) {
	if !strings.Contains(line, " / ") {
		return metric{}, false
	}
	match := describedMetric().FindStringSubmatch(line)
	if match == nil {
		return metric{}, false
	}
	resource, container, name, on, remark := match[1], match[2], match[3], match[4], match[5]
	m := metric{
		source: "external", name: cmp.Or(resource, name), container: container,
		average: remark != "(target value)",
		current: match[6], currentValue: match[7], target: match[8],
	}
	switch {
	case container != "":
		m.source = "containerResource"
	case resource != "":
		m.source = "resource"
	case on == " on pods":
		m.source = "pods"
	case on != "":
		m.source = "object"
	}
	return m, true
}

// writeHPA writes the spec and status of autoscaling/v2.
func (d *description) writeHPA(w *jsonval.Writer) {
	var metrics []metric
	var current, desired string
	for _, line := range d.lines {
		// "Deployment pods:  8 current / 8 desired"
		if strings.HasSuffix(line, " desired") && strings.Contains(line, " pods:") {
			current, desired = wordAfter(line, " pods:"), wordAfter(line, "current /")
		} else if m, ok := parseDescribedMetric(line); ok {
			metrics = append(metrics, m)
		}
	}
	if !d.onlyConditions() {
		w.String("apiVersion", "autoscaling/v2")
	}
	w.Object("spec", func() {
		writeHPASpec(w, d.fields["Reference"], d.fields["Min replicas"], d.fields["Max replicas"], metrics)
		w.Object("behavior", func() {
			w.Object("scaleUp", func() { writeScalingRules(w, d.section("Scale Up")) })
			w.Object("scaleDown", func() { writeScalingRules(w, d.section("Scale Down")) })
		})
	})
	w.Object("status", func() {
		writeNumber(w, "currentReplicas", current)
		writeNumber(w, "desiredReplicas", desired)
		writeMetrics(w, "currentMetrics", metrics, metric.writeCurrent)
		writeConditions(w, d.lines)
	})
}

func writeHPASpec(w *jsonval.Writer, reference, least, most string, metrics []metric) {
	kind, name, _ := strings.Cut(strings.TrimSuffix(reference, "/scale"), "/")
	w.Object("scaleTargetRef", func() {
		w.String("kind", kind)
		w.String("name", name)
	})
	writeNumber(w, "minReplicas", least)
	writeNumber(w, "maxReplicas", most)
	writeMetrics(w, "metrics", metrics, metric.writeTarget)
}

func writeScalingRules(w *jsonval.Writer, lines []string) {
	var policies []string
	for _, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		value, _ = cutWord(strings.TrimSpace(value))
		if key == "Scale Down" || key == "Conditions" {
			break
		}
		switch key {
		case "Stabilization Window":
			writeNumber(w, "stabilizationWindowSeconds", value)
		case "Select Policy":
			w.String("selectPolicy", value)
		case "Tolerance":
			writeQuantity(w, "tolerance", value)
		case "- Type", "Type":
			policies = append(policies, line)
		}
	}
	// "- Type: Pods  Value: 4  Period: 60 seconds"
	writeList(w, "policies", policies, func(policy string) {
		w.String("type", wordAfter(policy, "Type:"))
		writeNumber(w, "value", wordAfter(policy, "Value:"))
		writeNumber(w, "periodSeconds", wordAfter(policy, "Period:"))
	})
}

func wordAfter(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	word, _ := cutWord(skipBlanks(rest))
	return word
}

// isHPACondition reports whether text is a row of an HPA's conditions.
func isHPACondition(text string) bool {
	conditionType, rest := cutWord(text)
	status, _ := cutWord(rest)
	return (conditionType == "AbleToScale" || conditionType == "ScalingActive" || conditionType == "ScalingLimited" || conditionType == "ScaledToZero") &&
		(status == "True" || status == "False" || status == "Unknown")
}

func writeConditions(w *jsonval.Writer, lines []string) {
	var rows [][4]string
	for _, line := range lines {
		if isHPACondition(line) {
			conditionType, rest := cutWord(line)
			status, rest := cutWord(rest)
			reason, message := cutWord(rest)
			rows = append(rows, [4]string{conditionType, status, reason, message})
		}
	}
	writeList(w, "conditions", rows, func(row [4]string) {
		for i, key := range []string{"type", "status", "reason", "message"} {
			w.String(key, row[i])
		}
	})
}

func writeMetrics(w *jsonval.Writer, key string, metrics []metric, writeValue func(metric, *jsonval.Writer)) {
	writeList(w, key, metrics, func(m metric) {
		w.String("type", strings.ToUpper(m.source[:1])+m.source[1:])
		w.Object(m.source, func() {
			if m.source == "resource" || m.source == "containerResource" {
				w.String("name", m.name)
				w.String("container", m.container)
			} else {
				w.Object("metric", func() { w.String("name", m.name) })
			}
			writeValue(m, w)
		})
	})
}

func (m metric) writeTarget(w *jsonval.Writer) {
	w.Object("target", func() { w.String("type", m.writeValue(w, m.target)) })
}

func (m metric) writeCurrent(w *jsonval.Writer) {
	w.Object("current", func() {
		m.writeValue(w, m.current)
		writeQuantity(w, "averageValue", m.currentValue)
	})
}

// writeValue returns the type of target that such a value belongs to.
func (m metric) writeValue(w *jsonval.Writer, value string) string {
	switch percent, isPercent := strings.CutSuffix(value, "%"); {
	case isPercent:
		writeNumber(w, "averageUtilization", percent)
		return "Utilization"
	case m.average:
		writeQuantity(w, "averageValue", value)
		return "AverageValue"
	}
	writeQuantity(w, "value", value)
	return "Value"
}

func writeQuantity(w *jsonval.Writer, key, text string) {
	if quantity().MatchString(text) {
		w.String(key, text)
	}
}
