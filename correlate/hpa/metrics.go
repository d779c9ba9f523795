package hpa

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"backwake/schema/kube"
)

// unnamedMetric stands for a metric in a row of `kubectl get hpa` that names none.
const unnamedMetric = "its metric"

// reading is one metric of an HPA's status beside its target.
type reading struct {
	name            string
	current, target string
	ratio           float64
	// implied is the size that would put the metric on target. The controller
	// multiplies by the pods that it measured, which no record gives, so this is
	// an estimate.
	implied int32
}

func (m reading) String() string {
	return fmt.Sprintf("%s is %s against a target of %s", m.name, m.current, m.target)
}

// tolerated reports whether the metric is too near its target to act on.
func (r rules) tolerated(m reading) bool {
	return 1-r.down.tolerance <= m.ratio && m.ratio <= 1+r.up.tolerance
}

// wantedBy is the size that a reading recommends.
func (r rules) wantedBy(m reading, current int32) int32 {
	if r.tolerated(m) {
		return current
	}
	return m.implied
}

// readings gives each metric of the spec that the status has a reading for, and
// the names of the others.
func readings(hpa kube.HPA) (read []reading, unread []string) {
	statuses := slices.Clone(hpa.Status.CurrentMetrics)
	for _, spec := range hpa.Spec.Metrics {
		// The two lists need not be in one order, and a name can repeat.
		name := nameOf(sourceOf(spec))
		var status kube.Metric
		if i := slices.IndexFunc(statuses, func(status kube.Metric) bool { return nameOf(sourceOf(status)) == name }); i >= 0 {
			status = statuses[i]
			statuses = slices.Delete(statuses, i, i+1)
		}
		if m, ok := readMetric(spec, status, hpa.Status.CurrentReplicas); ok {
			read = append(read, m)
		} else {
			unread = append(unread, name)
		}
	}
	return read, unread
}

// leadingReading returns the metric that recommends the most, or false if any
// has no reading.
func (r rules) leadingReading(hpa kube.HPA) (reading, bool) {
	read, unread := readings(hpa)
	if len(read) == 0 || len(unread) > 0 {
		return reading{}, false
	}
	size := hpa.Status.CurrentReplicas
	return slices.MaxFunc(read, func(a, b reading) int {
		return cmp.Or(cmp.Compare(r.wantedBy(a, size), r.wantedBy(b, size)), cmp.Compare(a.ratio, b.ratio))
	}), true
}

func sourceOf(metric kube.Metric) kube.MetricSource {
	return *cmp.Or(metric.Resource, metric.ContainerResource, metric.Pods, metric.Object, metric.External, &kube.MetricSource{})
}

func nameOf(source kube.MetricSource) string {
	return cmp.Or(source.Name, source.Metric.Name, unnamedMetric)
}

func readMetric(spec, status kube.Metric, size int32) (reading, bool) {
	source := sourceOf(spec)
	target, current := source.Target, sourceOf(status).Current
	m := reading{name: nameOf(source), target: target.String()}
	var now, goal float64
	switch {
	case target.AverageUtilization != nil && current.AverageUtilization != nil:
		now, goal = float64(*current.AverageUtilization), float64(*target.AverageUtilization)
		m.current = kube.MetricValue{AverageUtilization: current.AverageUtilization}.String()
	case target.AverageValue != nil && current.AverageValue != nil:
		now, goal, m.current = milli(current.AverageValue), milli(target.AverageValue), kube.Plain(current.AverageValue)
		// The status gives memory in thousandths of a byte.
		if mebibytes := current.AverageValue.AsApproximateFloat64() / (1 << 20); source.Name == "memory" && mebibytes >= 1 {
			m.current = fmt.Sprintf("%.0fMi", mebibytes)
		}
	case target.Value != nil && current.Value != nil:
		now, goal, m.current = milli(current.Value), milli(target.Value), kube.Plain(current.Value)
	}
	if goal <= 0 {
		return reading{}, false
	}
	m.ratio = now / goal
	total := now * float64(size)
	if target.AverageValue != nil && (spec.External != nil || spec.Object != nil) && total > 0 {
		// The status rounds total/size up, so take the least total that fits.
		total -= float64(size - 1)
	}
	m.implied = int32(min(math.Ceil(total/goal), math.MaxInt32))
	return m, true
}

func milli(q *resource.Quantity) float64 { return math.Round(q.AsApproximateFloat64() * 1000) }
