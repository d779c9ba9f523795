// Package healthcheck explains where the health check of a GKE Ingress backend
// comes from. It derives the check as ingress-gce does with its default flags,
// and compares it with the real one where the audit log holds that.
package healthcheck

import (
	"slices"
	"strings"
	"time"

	"backwake/schema"
	"backwake/schema/kube"
)

// Input is the latest state of one cluster's objects, and its records of real checks.
type Input struct {
	Ingresses []Cited[kube.Ingress]
	Services  []Cited[kube.Service]
	Configs   []Cited[kube.BackendConfig]
	Pods      []Cited[kube.Pod]
	// Workloads stand in for their Pods when a Service selects none of Pods.
	Workloads []Cited[kube.Workload]
	// Mistyped are the objects that were left out, each with the field whose value
	// has the wrong type. Read as zero, it would give a wrong cause.
	Mistyped []Cited[string]
	// Edits are in order of time.
	Edits []schema.HealthCheckEdit
	// Errors are facts of the kind schema.FactIngressError, in order of time.
	Errors []schema.Fact
	// OnGKE says that the user asked what GKE would do with these objects, so
	// nothing in them has to show that they are meant for it.
	OnGKE bool
}

// Cited is an object and the record that it was read from.
type Cited[T any] struct {
	// Ref has a UID only if the object was read from a cluster.
	Ref      schema.Ref
	Object   T
	Evidence schema.Evidence
}

func (c Cited[T]) live() bool { return c.Ref.UID != "" }

// pod is a Pod, or the template that Pods would be made from.
type pod struct {
	// name is "web-a" for a Pod and "Deployment web" for a template.
	name     string
	created  time.Time
	labels   map[string]string
	spec     kube.PodSpec
	evidence schema.Evidence
}

// namespace holds the objects that a Service can refer to.
type namespace struct {
	services        map[string]*Cited[kube.Service]
	configs         map[string]*Cited[kube.BackendConfig]
	pods, templates podIndex
}

func indexNamespaces(in Input) map[string]*namespace {
	all := map[string]*namespace{}
	of := func(ref schema.Ref) *namespace {
		if all[ref.Namespace] == nil {
			all[ref.Namespace] = &namespace{services: map[string]*Cited[kube.Service]{}, configs: map[string]*Cited[kube.BackendConfig]{}}
		}
		return all[ref.Namespace]
	}
	for _, ingress := range in.Ingresses {
		of(ingress.Ref)
	}
	for i, service := range in.Services {
		of(service.Ref).services[service.Ref.Name] = &in.Services[i]
	}
	for i, config := range in.Configs {
		of(config.Ref).configs[config.Ref.Name] = &in.Configs[i]
	}
	for _, p := range in.Pods {
		of(p.Ref).pods.add(&pod{p.Ref.Name, p.Object.Meta.CreationTimestamp, p.Object.Meta.Labels, p.Object.Spec, p.Evidence})
	}
	for _, w := range in.Workloads {
		// A ReplicaSet at zero is an old revision, and makes no Pods.
		if replicas := w.Object.Spec.Replicas; w.Ref.Kind == "ReplicaSet" && replicas != nil && *replicas == 0 {
			continue
		}
		template := w.Object.Spec.Template
		of(w.Ref).templates.add(&pod{w.Ref.Kind + " " + w.Ref.Name, w.Object.Meta.CreationTimestamp, template.Meta.Labels, template.Spec, w.Evidence})
	}
	return all
}

// selected gives a Service's Pods in the order that ingress-gce tries them.
func (n *namespace) selected(selector map[string]string) []*pod {
	pods := n.pods.matching(selector)
	if len(pods) == 0 {
		pods = n.templates.matching(selector)
	}
	slices.SortFunc(pods, func(a, b *pod) int {
		if order := a.created.Compare(b.created); order != 0 {
			return order
		}
		return strings.Compare(a.name, b.name)
	})
	return pods
}

// podIndex finds pods by label without reading every pod for every Service.
type podIndex struct {
	all     []*pod
	byLabel map[[2]string][]*pod
}

func (x *podIndex) add(p *pod) {
	if x.byLabel == nil {
		x.byLabel = map[[2]string][]*pod{}
	}
	x.all = append(x.all, p)
	for key, value := range p.labels {
		x.byLabel[[2]string{key, value}] = append(x.byLabel[[2]string{key, value}], p)
	}
}

// matching gives every pod for an empty selector, as ingress-gce does.
func (x *podIndex) matching(selector map[string]string) []*pod {
	fewest := x.all
	for key, value := range selector {
		if labelled := x.byLabel[[2]string{key, value}]; len(labelled) < len(fewest) {
			fewest = labelled
		}
	}
	return slices.DeleteFunc(slices.Clone(fewest), func(p *pod) bool {
		for key, want := range selector {
			if value, ok := p.labels[key]; !ok || value != want {
				return true
			}
		}
		return false
	})
}
