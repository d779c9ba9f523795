// Package gkeautoscaler reads GKE's autoscaler visibility log.
package gkeautoscaler

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
