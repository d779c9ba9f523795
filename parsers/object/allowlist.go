package object

import (
	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
)

// AllowList says what may be kept of a JSON value that is not a Kubernetes
// object, such as a cloud's audit record. A list has the allow-list of its items.
type AllowList struct{ shape *shape }

// Allow keeps the space-separated members, where they are plain values or lists of them.
func Allow(names string) AllowList { return AllowList{keep(names)} }

// With also keeps what member allows of the named members.
func (a AllowList) With(names string, member AllowList) AllowList {
	return AllowList{a.shape.with(names, member.shape)}
}

// OrPlain also keeps a plain value that stands in place of the object.
func (a AllowList) OrPlain() AllowList {
	a.shape.plain = true
	return a
}

// Adding lets extra write the members that can only be judged with their siblings.
func (a AllowList) Adding(extra func(w *jsonval.Writer, v *fastjson.Value)) AllowList {
	a.shape.extra = extra
	return a
}

// Write writes what may be kept of v.
func (a AllowList) Write(w *jsonval.Writer, v *fastjson.Value) { a.shape.write(w, v) }
