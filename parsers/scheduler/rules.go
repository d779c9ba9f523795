// Package scheduler reads the scheduler's log, Events and API calls.
package scheduler

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
