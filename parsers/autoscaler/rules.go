// Package autoscaler reads cluster-autoscaler's log, Events and status. Patch
// releases and forks backport spellings, so each is accepted for every version.
package autoscaler

import (
	"slices"

	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		// The lines of every loop come first, since they are most of a log.
		Messages: rule.WrittenBy(schema.SourceAutoscaler,
			slices.Concat(loopMessages(), startMessages(), scaleUpMessages(), removalMessages(), blockerMessages())),
		Events:    slices.Concat(scaleUpEvents(), removalEvents()),
		Objects:   []rule.Object{{Kind: "ConfigMap", Facts: configMapFacts}},
		Documents: []rule.Document{{Matches: isBareStatus, Read: readBareStatus}},
	}
}
