// Package kubeevent reads Kubernetes documents.
package kubeevent

import (
	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
)

// Document is the reader.
func Document(_ *rule.Index) rule.Document {
	return rule.Document{Matches: func(*fastjson.Value) bool { return false }}
}
