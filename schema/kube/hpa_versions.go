package kube

import (
	"cmp"

	"github.com/goccy/go-json"
	"k8s.io/apimachinery/pkg/api/resource"
)

// UnmarshalJSON gives every API version the shape of autoscaling/v2. Version 1
// has fields for CPU alone, and keeps all else as JSON in annotations.
func (h *HPA) UnmarshalJSON(data []byte) error {
	type fields HPA
	err := json.Unmarshal(data, (*fields)(h))
	for name, into := range map[string]any{
		"behavior": &h.Spec.Behavior, "metrics": &h.Spec.Metrics, "current-metrics": &h.Status.CurrentMetrics, "conditions": &h.Status.Conditions,
	} {
		if annotation := h.Meta.Annotations["autoscaling.alpha.kubernetes.io/"+name]; annotation != "" {
			_ = json.Unmarshal([]byte(annotation), into) // The API server ignores a malformed one too.
		}
	}
	var v1 struct {
		Spec struct {
			CPU *int32 `json:"targetCPUUtilizationPercentage"`
		} `json:"spec"`
		Status struct {
			CPU *int32 `json:"currentCPUUtilizationPercentage"`
		} `json:"status"`
	}
	err = cmp.Or(err, json.Unmarshal(data, &v1))
	cpu := Metric{Resource: &MetricSource{
		Name: "cpu", Target: MetricValue{AverageUtilization: v1.Spec.CPU}, Current: MetricValue{AverageUtilization: v1.Status.CPU},
	}}
	if v1.Spec.CPU != nil {
		h.Spec.Metrics = append(h.Spec.Metrics, cpu)
	}
	if v1.Status.CPU != nil && len(h.Status.CurrentMetrics) == 0 {
		h.Status.CurrentMetrics = []Metric{cpu}
	}
	return err
}

// UnmarshalJSON also reads the flat fields of v2beta1 and of version 1's annotations.
func (s *MetricSource) UnmarshalJSON(data []byte) error {
	type fields MetricSource
	flat := struct {
		*fields
		MetricName         string             `json:"metricName"`
		TargetUtilization  *int32             `json:"targetAverageUtilization"`
		TargetAverage      *resource.Quantity `json:"targetAverageValue"`
		TargetValue        *resource.Quantity `json:"targetValue"`
		CurrentUtilization *int32             `json:"currentAverageUtilization"`
		CurrentAverage     *resource.Quantity `json:"currentAverageValue"`
		CurrentValue       *resource.Quantity `json:"currentValue"`
		// ObjectAverage is an Object metric's target in a spec, and its reading in a status.
		ObjectAverage *resource.Quantity `json:"averageValue"`
	}{fields: (*fields)(s)}
	err := json.Unmarshal(data, &flat)
	s.Metric.Name = cmp.Or(s.Metric.Name, flat.MetricName)
	s.Target = cmp.Or(s.Target, MetricValue{flat.TargetUtilization, cmp.Or(flat.TargetAverage, flat.ObjectAverage), flat.TargetValue})
	s.Current = cmp.Or(s.Current, MetricValue{flat.CurrentUtilization, cmp.Or(flat.CurrentAverage, flat.ObjectAverage), flat.CurrentValue})
	return err
}
