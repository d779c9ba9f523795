package schema

import "time"

// ScaleUp is a row of the scale_ups view.
type ScaleUp struct {
	Action
	NodeGroup string `ch:"node_group"`
	FromSize  *int32 `ch:"from_size"`
	ToSize    *int32 `ch:"to_size"`
	MaxSize   *int32 `ch:"max_size"`
	// Pods are the triggering pods as "namespace/name".
	Pods []string `ch:"pods"`
	// PodsStated is false when Pods are only those found pending in the same
	// loop, and no record says that they were the trigger.
	PodsStated bool          `ch:"pods_stated"`
	Reason     ScaleUpReason `ch:"reason"`
	Actor      string        `ch:"actor"`
	Outcome    Outcome       `ch:"outcome"`
	// FinishedAt is when the outcome became known.
	FinishedAt *time.Time `ch:"finished_at"`
	// Error is what the records say of a failure.
	Error string `ch:"error"`
}

// NodeRemoval is a row of the node_removals view.
type NodeRemoval struct {
	Action
	Node      string      `ch:"node"`
	NodeGroup string      `ch:"node_group"`
	Mode      RemovalMode `ch:"mode"`
	Pods      []string    `ch:"pods"`
	// Replaced marks a node whose replacement was made before it went.
	Replaced bool    `ch:"replaced"`
	Actor    string  `ch:"actor"`
	Outcome  Outcome `ch:"outcome"`
}

// RemovalBlocker is a row of the removal_blockers view: one reason holding one
// node from Time to Until.
type RemovalBlocker struct {
	Action
	Node      string  `ch:"node"`
	NodeGroup string  `ch:"node_group"`
	Reason    Blocker `ch:"reason"`
	// Pod is as the record names it: "namespace/name" or a bare name.
	Pod       string    `ch:"pod"`
	Namespace string    `ch:"namespace"`
	Until     time.Time `ch:"until"`
	Actor     string    `ch:"actor"`
}

// DeschedulerRun is a row of the descheduler_runs view.
type DeschedulerRun struct {
	Action
	End     time.Time `ch:"end"`
	Evicted *int32    `ch:"evicted"`
	DryRun  bool      `ch:"dry_run"`
}

// Eviction is a row of the evictions view: a pod that really was evicted.
type Eviction struct {
	Action
	Namespace string `ch:"namespace"`
	Pod       string `ch:"pod"`
	Workload  string `ch:"workload"`
	Node      string `ch:"node"`
	Actor     string `ch:"actor"`
	// ActorPod is the caller's own pod as "namespace/name" or a bare name.
	ActorPod string `ch:"actor_pod"`
	Strategy string `ch:"strategy"`
}

// Preemption is a row of the preemptions view.
type Preemption struct {
	Action
	Namespace string `ch:"namespace"`
	Pod       string `ch:"pod"`
	Workload  string `ch:"workload"`
	Node      string `ch:"node"`
	// Preemptor is a pod as "namespace/name".
	Preemptor string `ch:"preemptor"`
}
