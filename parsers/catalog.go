// Package parsers turns bytes into records, facts and objects. It does no I/O
// and reads no clock.
package parsers

import (
	"backwake/parsers/autoscaler"
	"backwake/parsers/aws"
	"backwake/parsers/azure"
	"backwake/parsers/descheduler"
	"backwake/parsers/gcp"
	"backwake/parsers/gkeautoscaler"
	"backwake/parsers/karpenter"
	"backwake/parsers/loadbalancer"
	"backwake/parsers/node"
	"backwake/parsers/rule"
	"backwake/parsers/scheduler"
	"backwake/parsers/workload"
)

// Version rises with any change to the facts or objects that a record gives. A
// store written by an earlier version has them rebuilt from its records.
const Version = 1

// sources lists the rules of every source.
func sources() []rule.Set {
	return []rule.Set{
		autoscaler.Rules(),
		karpenter.Rules(),
		gkeautoscaler.Rules(),
		descheduler.Rules(),
		scheduler.Rules(),
		node.Rules(),
		workload.Rules(),
		loadbalancer.Rules(),
		gcp.Rules(),
		aws.Rules(),
		azure.Rules(),
	}
}
