// Package autoscaler reads cluster-autoscaler's log, Events and status.
package autoscaler

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
