package kube

import (
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Pod is a Pod, or a workload's pod template.
type Pod struct {
	Meta   Meta      `json:"metadata"`
	Spec   PodSpec   `json:"spec"`
	Status PodStatus `json:"status"`
}

// PodSpec is a pod's spec.
type PodSpec struct {
	NodeName          string      `json:"nodeName"`
	Priority          *int32      `json:"priority"`
	PriorityClassName string      `json:"priorityClassName"`
	GraceSeconds      *int64      `json:"terminationGracePeriodSeconds"`
	Containers        []Container `json:"containers" patchStrategy:"merge" patchMergeKey:"name"`
	InitContainers    []Container `json:"initContainers" patchStrategy:"merge" patchMergeKey:"name"`
}

// Container is one of a pod's containers.
type Container struct {
	Name           string          `json:"name"`
	Image          string          `json:"image"`
	RestartPolicy  string          `json:"restartPolicy"`
	Ports          []ContainerPort `json:"ports" patchStrategy:"merge" patchMergeKey:"containerPort"`
	ReadinessProbe *Probe          `json:"readinessProbe"`
	LivenessProbe  *Probe          `json:"livenessProbe"`
	StartupProbe   *Probe          `json:"startupProbe"`
}

// ContainerPort is a port that a container declares.
type ContainerPort struct {
	Name          string `json:"name"`
	ContainerPort int32  `json:"containerPort"`
}

// Probe is a container's probe. Of a probe that is not HTTP only the kind is kept.
type Probe struct {
	HTTPGet          *HTTPGet  `json:"httpGet"`
	TCPSocket        *struct{} `json:"tcpSocket"`
	Exec             *struct{} `json:"exec"`
	GRPC             *struct{} `json:"grpc"`
	PeriodSeconds    int32     `json:"periodSeconds"`
	TimeoutSeconds   int32     `json:"timeoutSeconds"`
	SuccessThreshold int32     `json:"successThreshold"`
	FailureThreshold int32     `json:"failureThreshold"`
}

// HTTPGet is the request that an HTTP probe makes.
type HTTPGet struct {
	Path    string             `json:"path"`
	Port    intstr.IntOrString `json:"port"`
	Host    string             `json:"host"`
	Scheme  string             `json:"scheme"`
	Headers []HTTPHeader       `json:"httpHeaders"`
}

// HTTPHeader is a probe's header. Only the value of Host is kept.
type HTTPHeader struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PodStatus is a pod's status.
type PodStatus struct {
	Phase                 string            `json:"phase"`
	Reason                string            `json:"reason"`
	Message               string            `json:"message"`
	PodIP                 string            `json:"podIP"`
	Conditions            Conditions        `json:"conditions" patchStrategy:"merge" patchMergeKey:"type"`
	ContainerStatuses     []ContainerStatus `json:"containerStatuses"`
	InitContainerStatuses []ContainerStatus `json:"initContainerStatuses"`
}

// ContainerStatus is the state of one container.
type ContainerStatus struct {
	Name         string         `json:"name"`
	RestartCount int32          `json:"restartCount"`
	State        ContainerState `json:"state"`
	LastState    ContainerState `json:"lastState"`
}

// ContainerState says how a container ended, if it did.
type ContainerState struct {
	Terminated *Termination `json:"terminated"`
}

// Termination is a container's end.
type Termination struct {
	Reason     string    `json:"reason"`
	ExitCode   int32     `json:"exitCode"`
	FinishedAt time.Time `json:"finishedAt"`
}

// PodPrefix is how the names of an owner's pods start.
func PodPrefix(owner string) string {
	const longest = 58
	prefix := owner + "-"
	return prefix[:min(len(prefix), longest)]
}

// Ordinal reads the number that ends the name of a StatefulSet's pod.
func Ordinal(pod string) (int32, bool) {
	ordinal, err := strconv.ParseInt(pod[strings.LastIndexByte(pod, '-')+1:], 10, 32)
	return int32(ordinal), err == nil
}
