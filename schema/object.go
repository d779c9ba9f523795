package schema

import "strings"

// Change says what an object sighting's body is.
type Change string

// The kinds of object sighting.
const (
	// ChangeSnapshot is a listed object or a manifest. Its time is the latest
	// that the object itself states, since when it was listed is not recorded.
	ChangeSnapshot Change = "snapshot"
	// ChangeCreate and ChangeUpdate carry the whole object after the write.
	ChangeCreate Change = "create"
	ChangeUpdate Change = "update"
	// ChangePatch carries only the request: a strategic merge, merge or apply
	// patch, or a JSON Patch array.
	ChangePatch Change = "patch"
	// ChangeDelete carries the object as the API server returned it, if it did.
	ChangeDelete Change = "delete"
)

// Object is one sighting of a Kubernetes object: a snapshot, or a write that
// the API server accepted. Refused and dry-run requests give none.
type Object struct {
	Sighting
	Ref Ref
	// Owner is the controlling owner, and Node a pod's node, if the body says.
	Owner  Ref
	Node   string
	Change Change
	// Subresource is "status", "scale", "binding", "eviction" or empty. The
	// body of the last three is the Scale, Binding or Eviction.
	Subresource string
	// Actor and UserAgent made the write.
	Actor     string
	UserAgent string
	// Body is JSON that has been through the allow-list. It is empty when the
	// audit policy kept none.
	Body string
}

// Partial reports whether the body was made from kubectl's text, which shows only some fields.
func (o Object) Partial() bool {
	return strings.HasPrefix(o.Body, `{"kind":"`+o.Ref.Kind+`","partial":true`)
}
