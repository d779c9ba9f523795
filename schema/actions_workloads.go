package schema

import "strings"

// Rescale is a row of the rescales view: a change of a workload's size.
type Rescale struct {
	Action
	Namespace    string `ch:"namespace"`
	Workload     string `ch:"workload"`
	WorkloadKind string `ch:"workload_kind"`
	HPA          string `ch:"hpa"`
	FromSize     *int32 `ch:"from_size"`
	ToSize       *int32 `ch:"to_size"`
	// Direction is ScaledUp, ScaledDown or empty.
	Direction string `ch:"direction"`
	Actor     string `ch:"actor"`
	// Reason is the HPA's, which may be blank, or nil if no record gives it.
	Reason *string `ch:"reason"`
	// PairedByTiming is set when no record says that the HPA scales the
	// workload, and they only took the same size at the same time.
	PairedByTiming bool `ch:"paired_by_timing"`
	// EventsOnly is set when only Events, which drop repeats, tell of it.
	EventsOnly bool `ch:"events_only"`
}

// ByHPA reports whether an HPA is known to have made the change.
func (r Rescale) ByHPA() bool { return r.Actor == ActorHPA }

// Heading is the direction by the sizes, or else by the HPA's reason.
func (r Rescale) Heading() string {
	if r.Direction != "" {
		return r.Direction
	}
	return r.StatedDirection()
}

// StatedDirection is what the HPA's reason implies, if anything. The sizes can
// differ from it, since it is chosen before the windows apply.
func (r Rescale) StatedDirection() string {
	switch {
	case r.Reason == nil:
	case strings.HasSuffix(*r.Reason, "above target"), strings.HasSuffix(*r.Reason, "below Spec.MinReplicas"):
		return ScaledUp
	case strings.HasSuffix(*r.Reason, "below target"), strings.HasSuffix(*r.Reason, "above Spec.MaxReplicas"):
		return ScaledDown
	}
	return ""
}

// SetResize is a Deployment resizing one of its ReplicaSets.
type SetResize struct {
	Action
	Namespace  string `ch:"namespace"`
	Workload   string `ch:"workload"`
	ReplicaSet string `ch:"replica_set"`
	// Direction is ScaledUp or ScaledDown.
	Direction string `ch:"direction"`
	FromSize  *int32 `ch:"from_size"`
	ToSize    int32  `ch:"to_size"`
	// Rollout is set when another of the Deployment's sets moved the other way.
	Rollout bool `ch:"rollout"`
}

// PodDeletion is a row of the pod_deletions view.
type PodDeletion struct {
	Action
	Namespace string        `ch:"namespace"`
	Pod       string        `ch:"pod"`
	Workload  string        `ch:"workload"`
	OwnerKind string        `ch:"owner_kind"`
	Owner     string        `ch:"owner"`
	Node      string        `ch:"node"`
	Actor     string        `ch:"actor"`
	Cause     DeletionCause `ch:"cause"`
	// Detail is an eviction's strategy, the preemptor as "namespace/name", or
	// the resource that a node was short of.
	Detail string `ch:"detail"`
}

// Watch is the desired size of a workload, down the undated rows of one table.
type Watch struct {
	Kind      string `ch:"its_kind"`
	Namespace string `ch:"namespace"`
	Name      string `ch:"name"`
	// Sizes has the first size and each change, and Origins their rows.
	Sizes   []int32  `ch:"sizes"`
	Origins []string `ch:"origins"`
}
