package kube

// Workload is anything that keeps pods from a template: a Deployment,
// ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job.
type Workload struct {
	Meta Meta `json:"metadata"`
	Spec struct {
		Replicas *int32 `json:"replicas"`
		Template Pod    `json:"template"`
	} `json:"spec"`
}

// CronJob is a CronJob.
type CronJob struct {
	Meta Meta `json:"metadata"`
	Spec struct {
		Schedule    string   `json:"schedule"`
		TimeZone    string   `json:"timeZone"`
		Suspend     bool     `json:"suspend"`
		JobTemplate Workload `json:"jobTemplate"`
	} `json:"spec"`
}

// Node is a Node.
type Node struct {
	Meta Meta `json:"metadata"`
	Spec struct {
		ProviderID    string  `json:"providerID"`
		Unschedulable bool    `json:"unschedulable"`
		Taints        []Taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Conditions Conditions `json:"conditions" patchStrategy:"merge" patchMergeKey:"type"`
		Addresses  []struct {
			Type    string `json:"type"`
			Address string `json:"address"`
		} `json:"addresses" patchStrategy:"merge" patchMergeKey:"type"`
		NodeInfo struct {
			KubeletVersion string `json:"kubeletVersion"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

// Taint is one of a node's taints.
type Taint struct {
	Key    string `json:"key"`
	Effect string `json:"effect"`
}

// PoolLabels are the node labels that name a node's pool, the surest first.
var PoolLabels = []string{
	"karpenter.sh/nodepool",
	"karpenter.sh/provisioner-name",
	"cloud.google.com/gke-nodepool",
	"eks.amazonaws.com/nodegroup",
	"alpha.eksctl.io/nodegroup-name",
	"kubernetes.azure.com/agentpool",
	"agentpool",
	"kops.k8s.io/instancegroup",
}
