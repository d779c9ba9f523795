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
	// FactReplicaSetScaled is a Deployment resizing one of its sets: Object
	// (the set), Related (the Deployment), Reason ("up" or "down"), To, and From
	// where given. From is 0 for a set that was just created.
	FactReplicaSetScaled FactKind = "replicaset-scaled"
	// FactPodDeleted is a pod being told to go by anything but an eviction or a
	// preemption: Object, Actor, and Related (its owner), Node and Reason where
	// given. The kubelet finishing a deletion gives none.
	FactPodDeleted FactKind = "pod-deleted"
)

// PodTraits is the detail of FactPodCreated.
type PodTraits struct {
	Priority      *int32   `json:"priority,omitempty"`
	PriorityClass string   `json:"priority_class,omitempty"`
	Images        []string `json:"images,omitempty"`
	GraceSeconds  *int64   `json:"grace_seconds,omitempty"`
}
