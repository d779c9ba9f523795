// Package gcp reads Google Cloud Audit Logs.
package gcp

import "backwake/parsers/rule"

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{}
}
