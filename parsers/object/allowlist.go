package object

import (
	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/jsonval"
)

// AllowList is an allow.Shape for a cloud's record.
type AllowList struct{ *allow.Shape }

// Allow is allow.Keep.
func Allow(names string) AllowList { return AllowList{allow.Keep(names)} }

// With is allow.Shape.With.
func (a AllowList) With(names string, member AllowList) AllowList {
	return AllowList{a.Shape.With(names, member.Shape)}
}

// OrPlain is allow.Shape.OrPlain.
func (a AllowList) OrPlain() AllowList { return AllowList{a.Shape.OrPlain()} }

// Adding is allow.Shape.WithExtra.
func (a AllowList) Adding(extra func(w *jsonval.Writer, v *fastjson.Value)) AllowList {
	return AllowList{a.WithExtra(extra)}
}
