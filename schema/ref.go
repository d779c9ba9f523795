package schema

import "strings"

// Ref names a Kubernetes object. Any part may be unknown, and so empty.
type Ref struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	UID       string `json:"uid,omitempty"`
}

// ParseRef reads "namespace/name" or a bare name.
func ParseRef(kind, key string) Ref {
	namespace, name, found := strings.Cut(key, "/")
	if !found {
		return Ref{Kind: kind, Name: key}
	}
	return Ref{Kind: kind, Namespace: namespace, Name: name}
}

// Key is "namespace/name", or the bare name if there is no namespace.
func (r Ref) Key() string {
	if r.Namespace == "" || r.Name == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}
