// Package loadbalancer reads the logs and Events of load balancer controllers.
package loadbalancer

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
