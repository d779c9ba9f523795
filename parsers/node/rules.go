// Package node reads the records of a node's life.
package node

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
