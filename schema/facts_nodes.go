package schema

// Facts about nodes and the pods that move between them. They read the same
// whichever autoscaler wrote the record.
const (
	// FactScaleUp is one sighting of a decision to grow one group: Group, and
	// From, To, Max, Names (the triggering pods), Key and Outcome where given.
	// Reason is a ScaleUpReason, Object the cloud's group behind a GKE pool,
	// and the detail a Telling.
	FactScaleUp FactKind = "scale-up"
	// FactScaleUpResult is how a scale-up ended, told later: Group or Key,
	// Outcome and Reason (the error).
	FactScaleUpResult FactKind = "scale-up-result"
	// FactNodeRemoval is one sighting of an autoscaler's decision to remove a
	// node, or of its end: Node, and Group, Reason (a RemovalMode), Names (the
	// pods to move), Key (Karpenter's claim) and Outcome where given. The detail
	// is a Telling.
	FactNodeRemoval FactKind = "node-removal"
	// FactNodeAdded is a Node being created or registered: Node, and Group
	// where a label or the record names it.
	FactNodeAdded FactKind = "node-added"
	// FactNodeReady is a node turning Ready: Node.
	FactNodeReady FactKind = "node-ready"
	// FactNodeGone is a Node object being deleted: Node, and Actor where given.
	FactNodeGone FactKind = "node-gone"
	// FactNodeUnneeded is a node found removable: Node. Time is since when.
	FactNodeUnneeded FactKind = "node-unneeded"
	// FactRemovalBlocked is a node that an autoscaler may not remove: Node,
	// Actor, Reason (a Blocker), and Object (the pod) and Group where given.
	FactRemovalBlocked FactKind = "removal-blocked"
	// FactScaleUpBackoff is an autoscaler passing over a group that failed
	// earlier: Group, or Object (a pod left waiting), and Reason where given.
	FactScaleUpBackoff FactKind = "scale-up-backoff"
	// FactGroupStatus is a group's entry in the autoscaler's status: Group, To
	// (its target size), Max, and a GroupStatus.
	FactGroupStatus FactKind = "group-status"

	// FactPodPending is a pod found unschedulable: Object, Actor (who found it
	// so) and Reason (why, where given).
	FactPodPending FactKind = "pod-pending"
	// FactPodNominated is a pod waiting for its victims to go: Object and Node.
	FactPodNominated FactKind = "pod-nominated"
	// FactPodScheduled is a pod being bound: Object and Node.
	FactPodScheduled FactKind = "pod-scheduled"
	// FactPreemption is the scheduler deleting a pod: Object, and Related (the
	// preemptor, perhaps only by UID) and Node where given.
	FactPreemption FactKind = "preemption"
	// FactEviction is a call of the eviction API: Object, Actor, Outcome, and
	// Node, Reason (the strategy) and Related (the caller's pod) where given.
	// Without an outcome it is only an intent.
	FactEviction FactKind = "eviction"
	// FactNodeEvicted is the descheduler's subtotal for a node, which follows
	// the evictions that it counts: Node.
	FactNodeEvicted FactKind = "node-evicted"
	// FactDeschedulerRun is a line that each run prints. To, the number of pods
	// evicted, is set on the closing one, and Reason is RunOpens on the opening one.
	FactDeschedulerRun FactKind = "descheduler-run"
)

// The actors that are known by what they are, whatever their account is named.
const (
	ActorDescheduler = "descheduler"
	ActorAutoscaler  = "cluster-autoscaler"
	ActorKarpenter   = "karpenter"
	ActorScheduler   = "kube-scheduler"
)

// RunOpens is the reason of the FactDeschedulerRun that starts a run.
const RunOpens = "opens"

// Telling is the detail of FactScaleUp and FactNodeRemoval.
type Telling struct {
	Stage Stage `json:"stage"`
	// Replaced marks a removal whose replacement is made first.
	Replaced bool `json:"replaced,omitempty"`
}

// Stage is how far an action had got when a record told of it. The views tell
// a second action from a further record of the first by the stages' order.
type Stage string

// The stages, in order.
const (
	// StagePlanned is a scale-up's plan, or the taint before a removal.
	StagePlanned Stage = "planned"
	StageDecided Stage = "decided"
	// StageAnnounced is the decision's Event.
	StageAnnounced Stage = "announced"
	// StageAccepted is the cloud taking the request, or a drain under way.
	StageAccepted Stage = "accepted"
	// StageCredited is a pod being told that it triggered the scale-up.
	StageCredited Stage = "credited"
	// StageEnded is a removal's success or failure.
	StageEnded Stage = "ended"
)

// Detail gives the Telling of this stage as a fact's detail.
func (s Stage) Detail() string { return EncodeDetail(Telling{Stage: s}) }

// GroupStatus is the detail of FactGroupStatus.
type GroupStatus struct {
	Health     string `json:"health,omitempty"`
	Ready      *int32 `json:"ready,omitempty"`
	Registered *int32 `json:"registered,omitempty"`
	MinSize    *int32 `json:"min_size,omitempty"`
	// ScaleUp is NoActivity, InProgress or Backoff.
	ScaleUp string `json:"scale_up,omitempty"`
	// Error is what caused the backoff.
	Error string `json:"error,omitempty"`
}

// Blocker says what keeps a node from being removed.
type Blocker string

// The blockers. One that is not listed is kept as the autoscaler worded it.
const (
	BlockerSystemPod     Blocker = "kube-system pod"
	BlockerLocalStorage  Blocker = "local storage"
	BlockerNotSafe       Blocker = "not safe to evict"
	BlockerNotReplicated Blocker = "not replicated"
	BlockerBudget        Blocker = "disruption budget"
	BlockerNoController  Blocker = "controller not found"
	BlockerDoNotDisrupt  Blocker = "do not disrupt"
	// BlockerNoPlace means that the node is needed: its pods fit nowhere else.
	BlockerNoPlace Blocker = "no place for pods"
	// BlockerDisabled is an annotation on the node itself.
	BlockerDisabled Blocker = "scale-down disabled"
	BlockerMinSize  Blocker = "minimum size"
)

// ScaleUpReason says why a group grew.
type ScaleUpReason string

// The reasons for a scale-up. The empty one means pending pods.
const (
	ScaleUpForMinSize     ScaleUpReason = "min-size"
	ScaleUpForReplacement ScaleUpReason = "replacement"
)

// RemovalMode says how, or why, a node was removed.
type RemovalMode string

// The modes of removal.
const (
	RemovalEmpty         RemovalMode = "empty"
	RemovalDrain         RemovalMode = "drain"
	RemovalUnregistered  RemovalMode = "unregistered"
	RemovalConsolidation RemovalMode = "consolidation"
	RemovalDrift         RemovalMode = "drift"
	RemovalExpiration    RemovalMode = "expiration"
	// RemovalInterruption is the cloud reclaiming a spot instance.
	RemovalInterruption RemovalMode = "interruption"
	// RemovalRebalance is the cloud evening out a group's zones.
	RemovalRebalance RemovalMode = "rebalance"
)
