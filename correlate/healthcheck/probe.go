package healthcheck

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"backwake/schema"
	"backwake/schema/kube"
)

// Condition is a test that a probe must pass to shape a health check.
type Condition string

// The conditions, in the order that they are tried.
const (
	// InContainers fails for a probe on an init container or a native sidecar.
	InContainers Condition = "container"
	// IsReadiness fails for a container with only a liveness or startup probe.
	IsReadiness Condition = "readiness"
	IsHTTPGet   Condition = "httpGet"
	NoHost      Condition = "host"
	NoHeaders   Condition = "headers"
	SameScheme  Condition = "scheme"
	// PortDeclared fails when no entry of the container's ports is the targetPort.
	PortDeclared Condition = "ports"
	// SamePort fails when the probe asks another port than that entry.
	SamePort Condition = "port"
)

// Rejection is a probe that ingress-gce passes over. Pods that fail alike are
// listed once, under the first of them.
type Rejection struct {
	Pod       string    `json:"pod"`
	Container string    `json:"container"`
	Condition Condition `json:"condition"`
	Why       string    `json:"why"`

	probe    *kube.Probe
	evidence schema.Evidence
}

// chosenProbe is the probe that passes every condition.
type chosenProbe struct {
	*kube.Probe
	pod       *pod
	container string
}

func (c chosenProbe) String() string { return c.pod.name + "/" + c.container }

// findProbe gives the first usable probe, or nil, and those passed over before it.
func findProbe(pods []*pod, target intstr.IntOrString, protocol string) (*chosenProbe, []Rejection) {
	rejected := []Rejection{}
	reject := func(p *pod, container string, probe *kube.Probe, condition Condition, why string) {
		if !slices.ContainsFunc(rejected, func(r Rejection) bool { return r.Container == container && r.Why == why }) {
			rejected = append(rejected, Rejection{p.name, container, condition, why, probe, p.evidence})
		}
	}
	for _, p := range pods {
		for _, container := range p.spec.Containers {
			probe := cmp.Or(container.ReadinessProbe, container.LivenessProbe, container.StartupProbe)
			if probe == nil {
				continue
			}
			condition, why := failedCondition(container, target, protocol)
			if condition == "" {
				return &chosenProbe{probe, p, container.Name}, rejected
			}
			reject(p, container.Name, probe, condition, why)
		}
		for _, container := range p.spec.InitContainers {
			if container.ReadinessProbe != nil {
				reject(p, container.Name, container.ReadinessProbe, InContainers, "it is under initContainers, which are never read")
			}
		}
	}
	return nil, rejected
}

func failedCondition(container kube.Container, target intstr.IntOrString, protocol string) (Condition, string) {
	if container.ReadinessProbe == nil {
		return IsReadiness, "it is a liveness or startup probe, and only a readinessProbe is read"
	}
	get := container.ReadinessProbe.HTTPGet
	if get == nil {
		return IsHTTPGet, fmt.Sprintf("it uses %s, and only httpGet is read", probeKind(container.ReadinessProbe))
	}
	scheme := cmp.Or(get.Scheme, "HTTP")
	serving := slices.DeleteFunc(slices.Clone(container.Ports), func(port kube.ContainerPort) bool { return !isPort(port, target) })
	switch {
	case get.Host != "":
		return NoHost, fmt.Sprintf("it sets httpGet.host to %s, which must be empty", get.Host)
	case len(get.Headers) > 1:
		return NoHeaders, fmt.Sprintf("it has %d httpHeaders, and only one, named exactly Host, is allowed", len(get.Headers))
	case len(get.Headers) == 1 && get.Headers[0].Name != "Host":
		return NoHeaders, fmt.Sprintf("its httpHeaders has %q, and only a header named exactly Host is allowed", get.Headers[0].Name)
	case (scheme == "HTTP") != (protocol == "HTTP"):
		return SameScheme, fmt.Sprintf("its scheme is %s, but the Service port's protocol is %s", scheme, protocol)
	case len(serving) == 0:
		return PortDeclared, fmt.Sprintf("its container does not list the Service's targetPort %s under ports (containerPort)", target.String())
	case !slices.ContainsFunc(serving, func(port kube.ContainerPort) bool { return isPort(port, get.Port) }):
		return SamePort, fmt.Sprintf("it asks port %s, not the Service's targetPort %s", get.Port.String(), target.String())
	}
	return "", ""
}

func isPort(port kube.ContainerPort, want intstr.IntOrString) bool {
	if want.Type == intstr.String {
		return port.Name == want.StrVal
	}
	return port.ContainerPort == want.IntVal
}

func probeKind(probe *kube.Probe) string {
	switch {
	case probe.TCPSocket != nil:
		return "tcpSocket"
	case probe.GRPC != nil:
		return "grpc"
	}
	return "exec"
}

// probePort gives the number of the port that an HTTP probe asks, or 0.
func probePort(pods []*pod, get *kube.HTTPGet) int32 {
	if get.Port.Type == intstr.Int {
		return get.Port.IntVal
	}
	for _, p := range pods {
		for _, container := range slices.Concat(p.spec.Containers, p.spec.InitContainers) {
			if i := slices.IndexFunc(container.Ports, func(port kube.ContainerPort) bool { return isPort(port, get.Port) }); i >= 0 {
				return container.Ports[i].ContainerPort
			}
		}
	}
	return 0
}
