// Package audit reads the Kubernetes audit log: as the API server writes it,
// and as GKE and AKS reshape it. All are stored in the API server's shape, cut
// down to who did what and to the allowed parts of the bodies.
package audit

import (
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
)

// Document reads audit records, and applies the index's request rules to them.
func Document(index *rule.Index) rule.Document {
	return rule.Document{
		Matches: func(v *fastjson.Value) bool { return parserOf(v) != nil },
		Read: func(v *fastjson.Value, out *emit.Output) error {
			read(index, parserOf(v)(v), out)
			return nil
		},
	}
}

func parserOf(v *fastjson.Value) func(*fastjson.Value) entry {
	switch {
	case (v.Exists("auditID") || v.Exists("verb") && v.Exists("objectRef")) && !v.Exists("msg"):
		return parseNative
	case isGKE(v):
		return parseGKE
	case v.Exists("Verb") && jsonval.First(v, "AuditId", "ObjectRef") != nil:
		return parseAKS
	}
	return nil
}

func read(index *rule.Index, e entry, out *emit.Output) {
	scratch := jsonval.Borrow()
	defer scratch.Return()
	e.settle()
	request := newRequest(index, out.Slab, &e)
	message := request.store(&scratch.Writer)

	level := schema.LevelInfo
	if e.code >= 400 {
		level = schema.LevelWarning
	}
	out.Record(schema.Record{
		Cluster: strings.Clone(e.cluster), Time: e.at.Time, Slack: e.at.Slack,
		Source: schema.SourceAudit, Format: schema.FormatAudit, Level: level, Message: message,
	})
	if e.stage == stageComplete {
		request.addObjects(out)
		request.addFacts(&scratch.Parser, out)
	}
}
