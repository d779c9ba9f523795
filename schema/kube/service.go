package kube

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"backwake/schema"
)

// Service is a Service.
type Service struct {
	Meta Meta        `json:"metadata"`
	Spec ServiceSpec `json:"spec"`
}

// ServiceSpec is a Service's spec.
type ServiceSpec struct {
	Type                  string            `json:"type"`
	Selector              map[string]string `json:"selector"`
	Ports                 []ServicePort     `json:"ports" patchStrategy:"merge" patchMergeKey:"port"`
	ExternalTrafficPolicy string            `json:"externalTrafficPolicy"`
	SessionAffinity       string            `json:"sessionAffinity"`
	LoadBalancerIP        string            `json:"loadBalancerIP"`
	SourceRanges          []string          `json:"loadBalancerSourceRanges"`
	ExternalIPs           []string          `json:"externalIPs"`
}

// ServicePort is one of a Service's ports.
type ServicePort struct {
	Name        string             `json:"name"`
	Protocol    string             `json:"protocol"`
	AppProtocol string             `json:"appProtocol"`
	Port        int32              `json:"port"`
	TargetPort  intstr.IntOrString `json:"targetPort"`
	NodePort    int32              `json:"nodePort"`
}

// Target is the port's targetPort, which defaults to its own number.
func (p ServicePort) Target() intstr.IntOrString {
	if p.TargetPort.IntVal == 0 && p.TargetPort.StrVal == "" {
		return intstr.FromInt32(p.Port)
	}
	return p.TargetPort
}

// LoadBalancerName is the name that the service controller gives the load
// balancer of the Service with this UID.
func LoadBalancerName(uid string) string {
	name := "a" + strings.ReplaceAll(uid, "-", "")
	return name[:min(len(name), balancerNameLength)]
}

const balancerNameLength = 32

// NamedForService reports whether LoadBalancerName could have made a name.
func NamedForService(name string) bool {
	return len(name) == balancerNameLength && name[0] == 'a' && strings.Trim(name, "0123456789abcdef") == ""
}

// The prefixes of the names that ingress-gce gives to backends.
const (
	// PodNEGPrefix starts "k8s1-<cluster>-<namespace>-<name>-<port>-<hash>".
	PodNEGPrefix = "k8s1-"
	// NodeNEGPrefix starts "k8s2-<cluster>-<namespace>-<name>-<hash>".
	NodeNEGPrefix = "k8s2-"
	// NodePortBackendPrefix starts "k8s-be-<nodePort>--<cluster>".
	NodePortBackendPrefix = "k8s-be-"
)

// hashLength is the length of the cluster's part and of the hash in a NEG's name.
const hashLength = 8

// negName is a NEG's name in parts. The parts of its middle may be shortened.
type negName struct {
	prefix, cluster, middle, hash string
}

func splitNEGName(name string) (negName, bool) {
	const middleAt, longest = len(PodNEGPrefix) + hashLength + 1, 63
	hashAt := len(name) - hashLength
	if hashAt <= middleAt || len(name) > longest {
		return negName{}, false
	}
	parts := negName{name[:len(PodNEGPrefix)], name[len(PodNEGPrefix) : middleAt-1], name[middleAt : hashAt-1], name[hashAt:]}
	return parts, parts.prefix == PodNEGPrefix || parts.prefix == NodeNEGPrefix
}

func (n negName) hashes(service schema.Ref, port string) bool {
	key := n.cluster + ";" + service.Namespace + ";" + service.Name
	if n.prefix == PodNEGPrefix {
		sum := sha256.Sum256([]byte(key + ";" + port))
		return hex.EncodeToString(sum[:hashLength/2]) == n.hash
	}
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	sum := sha256.Sum256([]byte(key))
	for i := range hashLength {
		if digits[int(sum[i])%len(digits)] != n.hash[i] {
			return false
		}
	}
	return true
}

// NamesNEG reports whether ingress-gce gives this name to the NEG, backend
// service and health check of a Service's port.
func NamesNEG(name string, service schema.Ref, port string) bool {
	parts, ok := splitNEGName(name)
	return ok && parts.hashes(service, port)
}

// ServiceOfNEG reads the Service and port out of a name that ingress-gce made,
// by finding the split that gives its hash. A shortened name has none.
func ServiceOfNEG(name string) (service schema.Ref, port string, ok bool) {
	parts, ok := splitNEGName(name)
	if !ok {
		return schema.Ref{}, "", false
	}
	middle := parts.middle
	if last := strings.LastIndexByte(middle, '-'); parts.prefix == PodNEGPrefix && last >= 0 {
		middle, port = middle[:last], middle[last+1:]
	}
	// A regional external backend has "e-" before its namespace.
	for _, middle := range []string{middle, strings.TrimPrefix(middle, "e-")} {
		for i := range len(middle) {
			service = schema.Ref{Kind: "Service", Namespace: middle[:i], Name: middle[i+1:]}
			if middle[i] == '-' && parts.hashes(service, port) {
				return service, port, true
			}
		}
	}
	return schema.Ref{}, "", false
}
