// Package allow cuts JSON down to an allow-list, so that what is not known to be
// harmless is never stored. It follows patches as well as whole documents.
package allow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/scrub"
)

// Shape is a node of an allow-list: what may be kept of the value at one place
// in a body. A list has the shape of its items.
type Shape struct {
	// members are the keys that are kept, by their length: a map takes twice as long.
	members [][]named
	admits  func(key string) bool
	extra   func(w *jsonval.Writer, v *fastjson.Value)
	skips   func(item *fastjson.Value) bool
	// plain keeps a string, number or boolean that stands here.
	plain bool
	// quotes marks free text, which may quote what the allow-list leaves out.
	quotes bool
}

type named struct {
	key   string
	shape *Shape
}

// Plain is the shape of a string, number or boolean, or of a list of them.
var Plain = &Shape{plain: true}

// Message is the shape of a sentence that a program wrote, such as an error.
var Message = &Shape{plain: true, quotes: true}

// Keep makes the shape of an object with the named plain members.
func Keep(names string) *Shape {
	return new(Shape).With(names, Plain)
}

// With adds the named members, which share a shape.
func (s *Shape) With(names string, member *Shape) *Shape {
	for name := range strings.FieldsSeq(names) {
		for len(s.members) <= len(name) {
			s.members = append(s.members, nil)
		}
		// A key that is added again takes the later shape.
		s.members[len(name)] = slices.Insert(s.members[len(name)], 0, named{name, member})
	}
	return s
}

// WithKeys adds, as plain members, the keys that admits accepts.
func (s *Shape) WithKeys(admits func(key string) bool) *Shape {
	s.admits = admits
	return s
}

// WithExtra adds the members that extra writes, given the whole object. It is
// for what can only be judged with its siblings, and so is out of a JSON Patch's reach.
func (s *Shape) WithExtra(extra func(w *jsonval.Writer, v *fastjson.Value)) *Shape {
	s.extra = extra
	return s
}

// Skipping leaves out the items of a list that skips accepts.
func (s *Shape) Skipping(skips func(item *fastjson.Value) bool) *Shape {
	s.skips = skips
	return s
}

// OrPlain also keeps a plain value that stands in place of the object.
func (s *Shape) OrPlain() *Shape {
	s.plain = true
	return s
}

// Map makes the shape of a map of plain values, such as labels.
func Map() *Shape { return Keep("").WithKeys(func(string) bool { return true }) }

// member returns the shape of a key's value, or nil if it is not kept.
func (s *Shape) member(key string) *Shape {
	if found := s.named(key); found != nil {
		return found
	}
	if strings.HasPrefix(key, "$") {
		return s.directive(key)
	}
	if s.admits != nil && s.admits(key) {
		return Plain
	}
	return nil
}

func (s *Shape) named(key string) *Shape {
	if len(key) < len(s.members) {
		for _, member := range s.members[len(key)] {
			if member.key == key {
				return member.shape
			}
		}
	}
	return nil
}

// directive gives a strategic merge patch's key the shape of the list that it orders.
func (s *Shape) directive(key string) *Shape {
	switch name, list, _ := strings.Cut(key, "/"); name {
	case "$patch", "$retainKeys":
		return Plain
	case "$setElementOrder", "$deleteFromPrimitiveList":
		return s.named(list)
	}
	return nil
}

// Write writes what may be kept of v. A value of an unexpected type becomes
// empty, so that the positions in a list hold.
func (s *Shape) Write(w *jsonval.Writer, v *fastjson.Value) {
	switch v.Type() {
	case fastjson.TypeObject:
		w.Open('{')
		s.WriteMembers(w, v)
		w.Close('}')
	case fastjson.TypeArray:
		w.Open('[')
		for _, item := range v.GetArray() {
			if s.skips == nil || !s.skips(item) {
				s.Write(w, item)
			}
		}
		w.Close(']')
	default:
		switch {
		case s.quotes && v.Type() == fastjson.TypeString:
			w.Quote(scrub.Message(jsonval.Peek(v)))
		case s.plain:
			w.Value(v)
		default:
			w.Raw("null")
		}
	}
}

// WriteMembers is Write for an object that the caller has opened.
func (s *Shape) WriteMembers(w *jsonval.Writer, v *fastjson.Value) {
	v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if member := s.member(jsonval.Alias(key)); member != nil {
			w.Key(jsonval.Alias(key))
			member.Write(w, value)
		}
	})
	if s.extra != nil {
		s.extra(w, v)
	}
}

// WritePatch writes what may be kept of a patch: a merge patch as Write does,
// and of a JSON Patch the operations that touch only what is kept.
func (s *Shape) WritePatch(w *jsonval.Writer, patch *fastjson.Value) {
	if patch.Type() != fastjson.TypeArray {
		s.Write(w, patch)
		return
	}
	w.Open('[')
	for _, operation := range patch.GetArray() {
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
			target.Write(w, value)
		}
		w.Close('}')
	}
	w.Close(']')
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// at follows a JSON Pointer, and returns nil if it leaves the allow-list.
func (s *Shape) at(pointer string) *Shape {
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
