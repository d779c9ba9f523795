// Package descheduler reads the descheduler's log, Events and evictions.
package descheduler

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
