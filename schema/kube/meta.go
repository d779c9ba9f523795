// Package kube holds the parts of Kubernetes objects that correlators read.
// The structs decode the bodies in the objects table.
package kube

import "time"

// Meta is an object's metadata.
type Meta struct {
	Name              string            `json:"name"`
	GenerateName      string            `json:"generateName"`
	Namespace         string            `json:"namespace"`
	UID               string            `json:"uid"`
	ResourceVersion   string            `json:"resourceVersion"`
	Generation        int64             `json:"generation"`
	CreationTimestamp time.Time         `json:"creationTimestamp"`
	DeletionTimestamp *time.Time        `json:"deletionTimestamp"`
	DeletionGrace     *int64            `json:"deletionGracePeriodSeconds"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	Finalizers        []string          `json:"finalizers" patchStrategy:"merge"`
	OwnerReferences   []OwnerReference  `json:"ownerReferences" patchStrategy:"merge" patchMergeKey:"uid"`
	ManagedFields     []ManagedFields   `json:"managedFields"`
}

// OwnerReference names an object's owner.
type OwnerReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

// ManagedFields names one of an object's writers.
type ManagedFields struct {
	Manager     string    `json:"manager"`
	Operation   string    `json:"operation"`
	Subresource string    `json:"subresource"`
	Time        time.Time `json:"time"`
	// Fields keeps only whether the writer owns spec.replicas.
	Fields struct {
		Spec struct {
			Replicas *struct{} `json:"f:replicas"`
		} `json:"f:spec"`
	} `json:"fieldsV1"`
}

// Controller returns the controlling owner, if there is one.
func (m Meta) Controller() (OwnerReference, bool) {
	for _, owner := range m.OwnerReferences {
		if owner.Controller {
			return owner, true
		}
	}
	return OwnerReference{}, false
}

// Condition is an entry of an object's status.conditions.
type Condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason"`
	Message            string    `json:"message"`
	LastTransitionTime time.Time `json:"lastTransitionTime"`
}

// Conditions is an object's status.conditions.
type Conditions []Condition

// Get returns the condition of a type, or the zero condition.
func (c Conditions) Get(conditionType string) Condition {
	for _, condition := range c {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// Holds reports whether the condition's status is True.
func (c Condition) Holds() bool { return c.Status == "True" }
