package hpa

import (
	"cmp"
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"backwake/schema/kube"
)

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

// leadingReading returns the metric that recommends the most, or false if any
// has no reading.
func (r rules) leadingReading(hpa kube.HPA) (reading, bool) {
	specs, statuses := metricsOf(hpa)
	if len(specs) == 0 || len(statuses) != len(specs) {
		return reading{}, false
	}
	size := hpa.Status.CurrentReplicas
	var leader reading
	for i := range specs {
		next, ok := readMetric(specs[i], statuses[i], size)
		if !ok {
			return reading{}, false
		}
		if i == 0 || cmp.Or(cmp.Compare(r.wantedBy(next, size), r.wantedBy(leader, size)), cmp.Compare(next.ratio, leader.ratio)) > 0 {
			leader = next
		}
	}
	return leader, true
}

// metricsOf gives an HPA's targets and readings, which are in the same order.
func metricsOf(hpa kube.HPA) (specs, statuses []kube.Metric) {
	if hpa.Spec.TargetCPU == nil {
		return hpa.Spec.Metrics, hpa.Status.CurrentMetrics
	}
	cpu := []kube.Metric{{Resource: &kube.MetricSource{
		Name:    "cpu",
		Target:  kube.MetricValue{AverageUtilization: hpa.Spec.TargetCPU},
		Current: kube.MetricValue{AverageUtilization: hpa.Status.CurrentCPU},
	}}}
	return cpu, cpu
}

func sourceOf(metric kube.Metric) kube.MetricSource {
	return *cmp.Or(metric.Resource, metric.ContainerResource, metric.Pods, metric.Object, metric.External, &kube.MetricSource{})
}

func nameOf(source kube.MetricSource) string {
	return cmp.Or(source.Name, source.Metric.Name, "its metric")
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
