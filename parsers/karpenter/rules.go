// Package karpenter reads Karpenter's log and Events.
package karpenter

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
