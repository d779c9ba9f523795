package healthcheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"backwake/schema/kube"
)

// The annotations that ingress-gce reads.
const (
	classAnnotation          = "kubernetes.io/ingress.class"
	negAnnotation            = "cloud.google.com/neg"
	configAnnotation         = "cloud.google.com/backend-config"
	betaConfigAnnotation     = "beta.cloud.google.com/backend-config"
	protocolsAnnotation      = "cloud.google.com/app-protocols"
	alphaProtocolsAnnotation = "service.alpha.kubernetes.io/app-protocols"
)

const globalClass = "gce"

var (
	classes   = []string{globalClass, "gce-internal", "gce-regional-external"}
	protocols = []string{"HTTP", "HTTPS", "HTTP2"}
)

// classOf gives the class that ingress-gce serves an Ingress under, if it does.
func classOf(ingress kube.Ingress) (class string, served bool) {
	class = ingress.Meta.Annotations[classAnnotation]
	if class == "" {
		return globalClass, ingress.Spec.ClassName == ""
	}
	return class, slices.Contains(classes, class)
}

// annotation gives the value of the first of the keys that is there.
func annotation(meta kube.Meta, keys ...string) (string, bool) {
	for _, key := range keys {
		if value, ok := meta.Annotations[key]; ok {
			return value, true
		}
	}
	return "", false
}

// mentionsGKE reports whether an object has an annotation that only GKE uses.
func mentionsGKE(meta kube.Meta) bool {
	for key := range meta.Annotations {
		if strings.Contains(key, "cloud.google.com/") || strings.Contains(key, "gke.io/") || key == kube.BackendsAnnotation {
			return true
		}
	}
	return slices.Contains(classes, meta.Annotations[classAnnotation])
}

// asksForNEG treats a broken annotation as none, as ingress-gce does.
func asksForNEG(service kube.Service) bool {
	var neg struct{ Ingress bool }
	return json.Unmarshal([]byte(service.Meta.Annotations[negAnnotation]), &neg) == nil && neg.Ingress
}

// protocolOf gives the protocol that the annotations set for a port, or "".
func protocolOf(service kube.Service, port kube.ServicePort) (string, error) {
	text, ok := annotation(service.Meta, alphaProtocolsAnnotation, protocolsAnnotation)
	if !ok {
		return "", nil
	}
	var byPort map[string]string
	if err := json.Unmarshal([]byte(text), &byPort); err != nil {
		return "", errors.New("the app-protocols annotation is not a JSON map of port names to protocols")
	}
	for _, name := range slices.Sorted(maps.Keys(byPort)) {
		if !slices.Contains(protocols, byPort[name]) {
			return "", fmt.Errorf("invalid port application protocol: %s", byPort[name])
		}
	}
	return byPort[port.Name], nil
}

// The errors of a broken backend-config annotation, in ingress-gce's words.
//
//nolint:staticcheck // Operators search for these exact words.
var (
	errConfigJSON    = errors.New("BackendConfig annotation is invalid json")
	errConfigEmpty   = errors.New("no BackendConfig's found in annotation")
	errConfigMissing = errors.New("no BackendConfig for service port exists.")
)

// configChoices is the backend-config annotation.
type configChoices struct {
	Default string            `json:"default,omitempty"`
	Ports   map[string]string `json:"ports,omitempty"`
}

func configChoicesOf(meta kube.Meta) (configChoices, error) {
	var choices configChoices
	text, ok := annotation(meta, configAnnotation, betaConfigAnnotation)
	switch {
	case !ok:
		return choices, nil
	case json.Unmarshal([]byte(text), &choices) != nil:
		return configChoices{}, errConfigJSON
	case choices.Default == "" && len(choices.Ports) == 0:
		return choices, errConfigEmpty
	}
	return choices, nil
}

func portKeys(port kube.ServicePort) []string {
	return []string{port.Name, strconv.Itoa(int(port.Port))}
}

// forPort gives the name of a port's BackendConfig, or "".
func (c configChoices) forPort(port kube.ServicePort) string {
	for _, key := range portKeys(port) {
		if name, ok := c.Ports[key]; ok {
			return name
		}
	}
	return c.Default
}

// strayKeys lists the keys that name none of a Service's ports.
func (c configChoices) strayKeys(service kube.Service) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Ports)), func(key string) bool {
		return slices.ContainsFunc(service.Spec.Ports, func(port kube.ServicePort) bool { return slices.Contains(portKeys(port), key) })
	})
}
