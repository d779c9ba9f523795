package schema

// Facts about workloads and their pods.
const (
	// FactPodCreated is a pod coming into being: Object, Related (its owner),
	// and PodTraits where a body gives them.
	FactPodCreated FactKind = "pod-created"
	// FactJobCreated is a Job coming into being: Object, Related (its CronJob,
	// if any) and Actor.
	FactJobCreated FactKind = "job-created"
	// FactHPARescale is an HPA changing its target: Object (the HPA) or Related
	// (the target) or both, To, and From and Reason where given.
	FactHPARescale FactKind = "hpa-rescale"
	// FactHPATarget says which workload an HPA scales: Object and Related.
	FactHPATarget FactKind = "hpa-target"
	// FactHPAProposal is the size that the metrics asked for in one sync, before
	// any window or limit: Related (the target), To, Reason (the metric), and
	// Object (the HPA) where given.
	FactHPAProposal FactKind = "hpa-proposal"
	// FactHPAFailure is a sync that an HPA gave up: Reason (the Event's), and
	// Object, or Related (the target) where a log names only that.
	FactHPAFailure FactKind = "hpa-failure"
	// FactReplicasSet is anything but an HPA writing a workload's size: Object,
	// Actor, Reason (a ReplicaWrite), and From and To where given.
	FactReplicasSet FactKind = "replicas-set"
	// FactReplicaSetScaled is a Deployment resizing one of its sets: Object
	// (the set), Related (the Deployment), Reason ("up" or "down"), To, and From
	// where given. From is 0 for a set that was just created.
	FactReplicaSetScaled FactKind = "replicaset-scaled"
	// FactExcessPods is a ReplicaSet or ReplicationController about to rank and
	// delete pods: Object (the set), From (its active pods) and To.
	FactExcessPods FactKind = "excess-pods"
	// FactPodDeleted is a pod being told to go by anything but an eviction or a
	// preemption: Object, Actor, and Related (its owner), Node and Reason (a
	// DeletionCause) where given, and Key (the resource of a node under pressure).
	// The kubelet finishing a deletion gives none.
	FactPodDeleted FactKind = "pod-deleted"
	// FactPodStopping is the kubelet stopping a pod's container for good, which
	// is the effect of any deletion: Object and Node.
	FactPodStopping FactKind = "pod-stopping"
	// FactContainerRestart is a container ending in a pod that lives on: Object,
	// Key (the container) and Reason (why, in words).
	FactContainerRestart FactKind = "container-restart"
)

// PodTraits is the detail of FactPodCreated.
type PodTraits struct {
	Priority      *int32   `json:"priority,omitempty"`
	PriorityClass string   `json:"priority_class,omitempty"`
	Images        []string `json:"images,omitempty"`
	GraceSeconds  *int64   `json:"grace_seconds,omitempty"`
}

// The controllers that are known by what they are, whichever account they use.
const (
	ActorHPA               = "horizontal-pod-autoscaler"
	ActorDeployment        = "deployment-controller"
	ActorKEDA              = "keda-operator"
	ActorKubelet           = "kubelet"
	ActorControllerManager = "kube-controller-manager"
)

// The directions of FactReplicaSetScaled.
const (
	ScaledUp   = "up"
	ScaledDown = "down"
)

// ReplicaWrite says how surely a write changed a workload's size.
type ReplicaWrite string

// The kinds of write.
const (
	// ReplicasChanged is a write meant to resize, or one whose size differs
	// from the number of pods.
	ReplicasChanged ReplicaWrite = "changed"
	// ReplicasRestated is a write of the workload that shows no change itself.
	ReplicasRestated ReplicaWrite = "restated"
	// ReplicasCreated is the size that a workload was created with.
	ReplicasCreated ReplicaWrite = "created"
)

// DeletionCause says why a pod died. It is empty when no record says.
type DeletionCause string

// The ways in which a pod dies.
const (
	DeletedByScaleDown DeletionCause = "scale-down"
	DeletedByRollout   DeletionCause = "rollout"
	// DeletedByOwner is a StatefulSet, DaemonSet or Job deleting its pod, for a
	// reason that the record does not give.
	DeletedByOwner      DeletionCause = "owner"
	DeletedByUser       DeletionCause = "user"
	DeletedByEviction   DeletionCause = "eviction"
	DeletedByPreemption DeletionCause = "preemption"
	// The kubelet ends a pod for one of these reasons.
	DeletedByNodePressure DeletionCause = "node-pressure"
	DeletedByStorageLimit DeletionCause = "storage-limit"
	DeletedByRejection    DeletionCause = "rejected"
	DeletedForCriticalPod DeletionCause = "critical-pod"
	DeletedByDeadline     DeletionCause = "deadline"
	DeletedByNodeShutdown DeletionCause = "node-shutdown"

	DeletedByTaint       DeletionCause = "taint"
	DeletedByDeviceTaint DeletionCause = "device-taint"
	DeletedByPodGC       DeletionCause = "pod-gc"
	DeletedWithOwner     DeletionCause = "owner-deleted"
	DeletedWithNamespace DeletionCause = "namespace-deleted"
)
