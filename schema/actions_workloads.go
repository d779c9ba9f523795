package schema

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
	// Detail is an eviction's strategy, or the preemptor as "namespace/name".
	Detail string `ch:"detail"`
}
