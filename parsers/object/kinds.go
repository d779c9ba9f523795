package object

import (
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/jsonval"
)

// Kind is a kind of object, and what is kept of it.
type Kind struct {
	Name string
	// Tracked marks a kind whose writes are worth following in an audit log.
	Tracked bool
	// aliases are the plural and the short names that kubectl accepts.
	aliases string
	shape   *allow.Shape
}

var kinds = sync.OnceValue(func() map[string]Kind {
	workload, bare := workload(), bare()
	byName := map[string]Kind{}
	for _, kind := range []Kind{
		{"Pod", true, "pods po", pod()},
		{"Node", true, "nodes no", node()},
		{"Deployment", true, "deployments deploy", workload},
		{"ReplicaSet", true, "replicasets rs", workload},
		{"ReplicationController", true, "replicationcontrollers rc", workload},
		{"StatefulSet", true, "statefulsets sts", workload},
		{"DaemonSet", true, "daemonsets ds", workload},
		{"Job", true, "jobs", workload},
		{"Rollout", true, "rollouts", workload},
		{"DeploymentConfig", true, "deploymentconfigs dc", workload},
		{"CronJob", true, "cronjobs cj", cronJob()},
		{"HorizontalPodAutoscaler", true, "horizontalpodautoscalers hpa", horizontalPodAutoscaler()},
		{"ScaledObject", true, "scaledobjects", scaledObject()},
		{"PodDisruptionBudget", true, "poddisruptionbudgets pdb", disruptionBudget()},
		{"PriorityClass", true, "priorityclasses pc", priorityClass()},
		{"Service", true, "services svc", service()},
		{"Ingress", true, "ingresses ing", ingress()},
		{"BackendConfig", true, "backendconfigs", backendConfig()},
		{"ServiceNetworkEndpointGroup", true, "servicenetworkendpointgroups svcneg", networkEndpointGroup()},
		{"TargetGroupBinding", true, "targetgroupbindings", targetGroupBinding()},
		{"NodeClaim", true, "nodeclaims", nodeClaim()},
		{"Machine", true, "machines", nodeClaim()},
		{"NodePool", true, "nodepools", nodePool()},
		{"Provisioner", true, "provisioners", nodePool()},
		{"Namespace", true, "namespaces ns", bare},
		{"ConfigMap", false, "configmaps cm", configMap()},
		{"Scale", false, "", scale()},
		{"Binding", false, "bindings", binding()},
		{"Eviction", false, "", eviction()},
		{"DeleteOptions", false, "", deleteOptions()},
		{"Event", false, "events", bare},
		{"Endpoints", false, "ep", bare},
		{"EndpointSlice", false, "endpointslices", bare},
		{"Lease", false, "leases", bare},
		{"Secret", false, "secrets", bare},
		{"ServiceAccount", false, "serviceaccounts sa", bare},
		{"PersistentVolume", false, "persistentvolumes pv", bare},
		{"PersistentVolumeClaim", false, "persistentvolumeclaims pvc", bare},
		{"CertificateSigningRequest", false, "certificatesigningrequests csr", bare},
		{"VerticalPodAutoscaler", false, "verticalpodautoscalers vpa", bare},
		{"", false, "", bare},
	} {
		for _, name := range append(strings.Fields(kind.aliases), kind.Name, strings.ToLower(kind.Name)) {
			byName[name] = kind
		}
	}
	return byName
})

// KindOf finds a kind by its name, in lower case too, by its plural or by its
// short name. An unknown kind keeps the name given, and only its metadata.
func KindOf(name string) Kind {
	kind, known := kinds()[name]
	if !known {
		kind = kinds()[""]
		kind.Name = strings.Clone(name)
	}
	return kind
}

// KindInGroup is KindOf for a known API group. It keeps a custom resource, such
// as Knative's Service, apart from the built-in kind of the same name.
func KindInGroup(name, group string) Kind {
	kind := KindOf(name)
	custom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	if custom && (kind.Name == "Service" || kind.Name == "Node" || kind.Name == "Job" || kind.Name == "Ingress") {
		return KindOf(kind.Name + "." + group)
	}
	return kind
}

// Write writes what may be kept of a whole object, with its kind.
func (k Kind) Write(w *jsonval.Writer, body *fastjson.Value) {
	w.Open('{')
	w.String("kind", k.Name)
	k.shape.WriteMembers(w, body)
	w.Close('}')
}

// WritePatch writes what may be kept of a patch of any type.
func (k Kind) WritePatch(w *jsonval.Writer, patch *fastjson.Value) {
	k.shape.WritePatch(w, patch)
}

// telltales name the kind of an item of a raw API list, which states none. The
// first path that exists decides.
var telltales = []struct{ kind, section, field string }{
	{"Pod", "spec", "containers"},
	{"Node", "status", "nodeInfo"},
	{"HorizontalPodAutoscaler", "spec", "maxReplicas"},
	{"HorizontalPodAutoscaler", "spec", "behavior"},
	{"CronJob", "spec", "jobTemplate"},
	{"Job", "spec", "backoffLimit"},
	{"StatefulSet", "spec", "podManagementPolicy"},
	{"DaemonSet", "spec", "updateStrategy"},
	{"Deployment", "spec", "strategy"},
	{"ReplicaSet", "spec", "template"},
	{"Service", "spec", "ports"},
	{"Ingress", "status", "loadBalancer"},
	{"PodDisruptionBudget", "status", "disruptionsAllowed"},
	{"ConfigMap", "data", "status"},
}

func kindOfBody(body *fastjson.Value) Kind {
	if name := jsonval.Peek(body, "kind"); name != "" {
		group, _, _ := strings.Cut(jsonval.Peek(body, "apiVersion"), "/")
		return KindInGroup(name, group)
	}
	for _, telltale := range telltales {
		if body.Exists(telltale.section, telltale.field) {
			return KindOf(telltale.kind)
		}
	}
	if jsonval.Is(body.Get("value"), fastjson.TypeNumber) {
		return KindOf("PriorityClass")
	}
	return KindOf("")
}
