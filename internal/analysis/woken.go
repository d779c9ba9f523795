package analysis

import (
	"slices"

	"backwake/schema"
)

// Woken lists the kinds of incident that a kind of fact or of object can bring about.
func Woken(kind string) []schema.IncidentKind {
	var woken []schema.IncidentKind
	for _, analyzer := range analyzers() {
		if slices.Contains(analyzer.facts, schema.FactKind(kind)) || slices.Contains(analyzer.objects, kind) {
			woken = append(woken, analyzer.kind)
		}
	}
	return woken
}
