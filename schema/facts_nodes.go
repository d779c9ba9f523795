package schema

// Facts about nodes and the pods that move between them. They read the same
// whichever autoscaler wrote the record.
const (
	// FactScaleUp is one sighting of a decision to grow one group: Group, and
	// From, To, Max, Names (the triggering pods), Key and Outcome where given.
	// Reason is a ScaleUpReason.
	FactScaleUp FactKind = "scale-up"
	// FactScaleUpResult is how a scale-up ended, told later: Group or Key,
	// Outcome and Reason (the error).
	FactScaleUpResult FactKind = "scale-up-result"
	// FactNodeRemoval is one sighting of an autoscaler's decision to remove a
	// node, or of its end: Node, and Group, Reason (a RemovalMode), Names (the
	// pods to move) and Outcome where given.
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
	FactEviction FactKind = "eviction"
	// FactDeschedulerRun is a line that opens or closes a run. To, the number
	// of pods evicted, is set on a closing one.
	FactDeschedulerRun FactKind = "descheduler-run"
)

// The actors that are known by what they are, whatever their account is named.
const (
	ActorDescheduler = "descheduler"
	ActorAutoscaler  = "cluster-autoscaler"
	ActorKarpenter   = "karpenter"
	ActorScheduler   = "kube-scheduler"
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
