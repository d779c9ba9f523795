package kube

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// HPA is a HorizontalPodAutoscaler of any API version.
type HPA struct {
	APIVersion string    `json:"apiVersion"`
	Meta       Meta      `json:"metadata"`
	Spec       HPASpec   `json:"spec"`
	Status     HPAStatus `json:"status"`
}

// HPASpec is an HPA's spec.
type HPASpec struct {
	Target struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"scaleTargetRef"`
	MinReplicas *int32   `json:"minReplicas"`
	MaxReplicas int32    `json:"maxReplicas"`
	Metrics     []Metric `json:"metrics"`
	// Behavior is nil when it is absent, which differs from its defaults.
	Behavior *Behavior `json:"behavior"`
}

// Behavior is an HPA's rules for each direction.
type Behavior struct {
	ScaleUp   ScalingRules `json:"scaleUp"`
	ScaleDown ScalingRules `json:"scaleDown"`
}

// ScalingRules is one direction of a Behavior, as written.
type ScalingRules struct {
	WindowSeconds *int32             `json:"stabilizationWindowSeconds"`
	SelectPolicy  string             `json:"selectPolicy"`
	Policies      []ScalingPolicy    `json:"policies"`
	Tolerance     *resource.Quantity `json:"tolerance"`
}

// ScalingPolicy caps the change within any one period.
type ScalingPolicy struct {
	Type          string `json:"type"`
	Value         int32  `json:"value"`
	PeriodSeconds int32  `json:"periodSeconds"`
}

// HPAStatus is an HPA's status.
type HPAStatus struct {
	LastScaleTime   time.Time  `json:"lastScaleTime"`
	CurrentReplicas int32      `json:"currentReplicas"`
	DesiredReplicas int32      `json:"desiredReplicas"`
	CurrentMetrics  []Metric   `json:"currentMetrics"`
	Conditions      Conditions `json:"conditions"`
}

// Metric is an entry of spec.metrics or status.currentMetrics. One source is set.
type Metric struct {
	Resource          *MetricSource `json:"resource"`
	ContainerResource *MetricSource `json:"containerResource"`
	Pods              *MetricSource `json:"pods"`
	Object            *MetricSource `json:"object"`
	External          *MetricSource `json:"external"`
}

// MetricSource names a metric, with its target in a spec or its current value
// in a status.
type MetricSource struct {
	// Name is a resource, such as "cpu"; Metric names anything else.
	Name   string `json:"name"`
	Metric struct {
		Name string `json:"name"`
	} `json:"metric"`
	Target  MetricValue `json:"target"`
	Current MetricValue `json:"current"`
}

// MetricValue is a metric's target or reading.
type MetricValue struct {
	AverageUtilization *int32             `json:"averageUtilization"`
	AverageValue       *resource.Quantity `json:"averageValue"`
	Value              *resource.Quantity `json:"value"`
}

// String gives the value as a sentence has it, such as "50%" or "2.5 per pod".
func (v MetricValue) String() string {
	switch {
	case v.AverageUtilization != nil:
		return fmt.Sprintf("%d%%", *v.AverageUtilization)
	case v.AverageValue != nil:
		return Plain(v.AverageValue) + " per pod"
	case v.Value != nil:
		return Plain(v.Value)
	}
	return "unknown"
}

// Plain writes a quantity, with thousandths as a decimal: 9.091 for 9091m.
func Plain(q *resource.Quantity) string {
	const perUnit = 1000
	if milli := q.MilliValue(); milli > perUnit && milli%perUnit != 0 {
		return strconv.FormatFloat(float64(milli)/perUnit, 'f', -1, 64)
	}
	return q.String()
}
