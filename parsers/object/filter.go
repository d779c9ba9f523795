package object

import (
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
)

// shape is a node of the allow-list: what may be kept of the value at one place
// in a body. A list has the shape of its items.
type shape struct {
	// members are the keys that are kept, with their own shapes.
	members map[string]*shape
	// admits, if set, also keeps the keys that it accepts, as plain values.
	admits func(key string) bool
	// extra, if set, adds members that can only be judged with their siblings.
	extra func(w *jsonval.Writer, v *fastjson.Value)
	// plain keeps a string, number or boolean that stands here.
	plain bool
}

// plain is the shape of a string, number or boolean, or of a list of them.
var plain = &shape{plain: true}

// keep makes the shape of an object with the named plain members.
func keep(names string) *shape {
	return (&shape{members: map[string]*shape{}}).with(names, plain)
}

// with adds the named members, which share a shape.
func (s *shape) with(names string, member *shape) *shape {
	for name := range strings.FieldsSeq(names) {
		s.members[name] = member
	}
	return s
}

// mapOf makes the shape of a map of plain values.
func mapOf(admits func(key string) bool) *shape { return &shape{admits: admits} }

// member returns the shape of a key's value, or nil if it is not kept.
func (s *shape) member(key string) *shape {
	if found, ok := s.members[key]; ok {
		return found
	}
	if strings.HasPrefix(key, "$") {
		return s.directive(key)
	}
	if s.admits != nil && s.admits(key) {
		return plain
	}
	return nil
}

// directive gives a strategic merge patch's key the shape of the list that it orders.
func (s *shape) directive(key string) *shape {
	switch name, list, _ := strings.Cut(key, "/"); name {
	case "$patch", "$retainKeys":
		return plain
	case "$setElementOrder", "$deleteFromPrimitiveList":
		return s.members[list]
	}
	return nil
}

// write writes what may be kept of v. A value of an unexpected type becomes
// empty, so that the positions in a list hold.
func (s *shape) write(w *jsonval.Writer, v *fastjson.Value) {
	switch v.Type() {
	case fastjson.TypeObject:
		w.Open('{')
		s.writeMembers(w, v)
		w.Close('}')
	case fastjson.TypeArray:
		w.Open('[')
		for _, item := range v.GetArray() {
			s.write(w, item)
		}
		w.Close(']')
	default:
		if s.plain {
			w.Value(v)
		} else {
			w.Raw("null")
		}
	}
}

func (s *shape) writeMembers(w *jsonval.Writer, v *fastjson.Value) {
	v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if member := s.member(jsonval.Alias(key)); member != nil {
			w.Key(jsonval.Alias(key))
			member.write(w, value)
		}
	})
	if s.extra != nil {
		s.extra(w, v)
	}
}

// writeOperations writes the operations of a JSON Patch that touch only what is kept.
func (s *shape) writeOperations(w *jsonval.Writer, operations []*fastjson.Value) {
	w.Open('[')
	for _, operation := range operations {
		path, from := jsonval.Peek(operation, "path"), jsonval.Peek(operation, "from")
		target := s.at(path)
		if target == nil || s.at(from) == nil {
			continue
		}
		w.Open('{')
		w.String("op", jsonval.Peek(operation, "op"))
		w.Key("path")
		w.Quote(path)
		w.String("from", from)
		if value := operation.Get("value"); value != nil {
			w.Key("value")
			target.write(w, value)
		}
		w.Close('}')
	}
	w.Close(']')
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// at follows a JSON Pointer, and returns nil if it leaves the allow-list.
func (s *shape) at(pointer string) *shape {
	if pointer == "" {
		return s
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if _, err := strconv.Atoi(step); err == nil || step == "-" {
			continue
		}
		if s = s.member(pointerEscapes.Replace(step)); s == nil {
			return nil
		}
	}
	return s
}
