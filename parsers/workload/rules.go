// Package workload reads what workload controllers and the kubelet record.
package workload

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
