package kube

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Ingress is an Ingress of networking.k8s.io/v1 or of a beta API.
type Ingress struct {
	Meta Meta `json:"metadata"`
	Spec struct {
		ClassName      string          `json:"ingressClassName"`
		DefaultBackend *ingressBackend `json:"defaultBackend"`
		BetaBackend    *ingressBackend `json:"backend"`
		Rules          []struct {
			HTTP struct {
				Paths []struct {
					Backend *ingressBackend `json:"backend"`
				} `json:"paths"`
			} `json:"http"`
		} `json:"rules"`
	} `json:"spec"`
}

type ingressBackend struct {
	Service struct {
		Name string `json:"name"`
		Port struct {
			Name   string `json:"name"`
			Number int32  `json:"number"`
		} `json:"port"`
	} `json:"service"`
	BetaService string             `json:"serviceName"`
	BetaPort    intstr.IntOrString `json:"servicePort"`
}

// Backend is a Service port that an Ingress names.
type Backend struct {
	Service string
	Port    intstr.IntOrString
}

func (b *ingressBackend) backend() Backend {
	switch {
	case b == nil:
		return Backend{}
	case b.BetaService != "":
		return Backend{b.BetaService, b.BetaPort}
	case b.Service.Port.Name != "":
		return Backend{b.Service.Name, intstr.FromString(b.Service.Port.Name)}
	}
	return Backend{b.Service.Name, intstr.FromInt32(b.Service.Port.Number)}
}

// Backends lists the Service ports that the Ingress names, each once.
func (i Ingress) Backends() []Backend {
	backends := []Backend{i.Spec.DefaultBackend.backend(), i.Spec.BetaBackend.backend()}
	for _, rule := range i.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			backends = append(backends, path.Backend.backend())
		}
	}
	seen := map[Backend]bool{}
	return slices.DeleteFunc(backends, func(backend Backend) bool {
		drop := backend.Service == "" || seen[backend]
		seen[backend] = true
		return drop
	})
}

// BackendsAnnotation is where ingress-gce lists an Ingress's backends and their health.
const BackendsAnnotation = "ingress.kubernetes.io/backends"

// BackendNames lists the backends that ingress-gce made for the Ingress.
func (i Ingress) BackendNames() []string {
	var health map[string]string
	_ = json.Unmarshal([]byte(i.Meta.Annotations[BackendsAnnotation]), &health) // Without it there are none.
	return slices.Sorted(maps.Keys(health))
}

// BackendConfig is GKE's settings for the backend of a Service port.
type BackendConfig struct {
	Meta Meta `json:"metadata"`
	Spec struct {
		HealthCheck HealthCheckConfig `json:"healthCheck"`
	} `json:"spec"`
}

// HealthCheckConfig is the fields of a health check that a BackendConfig sets.
type HealthCheckConfig struct {
	Type               *string `json:"type"`
	Port               *int32  `json:"port"`
	RequestPath        *string `json:"requestPath"`
	CheckIntervalSec   *int32  `json:"checkIntervalSec"`
	TimeoutSec         *int32  `json:"timeoutSec"`
	HealthyThreshold   *int32  `json:"healthyThreshold"`
	UnhealthyThreshold *int32  `json:"unhealthyThreshold"`
}
