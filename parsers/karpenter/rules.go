// Package karpenter reads Karpenter's log and Events, from 0.13 on. A NodePool
// (once a Provisioner) is the group, and a NodeClaim (once a Machine) the key
// that ties a launch or a removal to its end.
package karpenter

import (
	"slices"
	"strings"

	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Messages: append(rule.WrittenBy(schema.SourceKarpenter, slices.Concat(launchMessages(), disruptionMessages(), otherMessages())), rule.Message{
			// Every controller built on controller-runtime writes this one.
			Pattern: "Reconciler error", Facts: launchError,
			Sample: `"Reconciler error" NodeClaim="default-tqxkw" error="launching nodeclaim, creating instance, VcpuLimitExceeded"`,
		}),
		Events: slices.Concat(launchEvents(), disruptionEvents()),
	}
}

// otherMessages give no facts; they only show whose log this is.
func otherMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "computed new {nodes} to fit pod(s)", Sample: `"computed new nodeclaim(s) to fit pod(s)" nodeclaims=1 pods=1`},
		{Pattern: "computed {count} unready node(s) will fit {pods...}", Sample: "computed 1 unready node(s) will fit 2 pod(s)"},
		{Pattern: "could not schedule pod", Sample: `"could not schedule pod" Pod="shop/web-0" error="incompatible with nodepool \"default\""`},
		{Pattern: "{count} out of {total} instance types were excluded {why...}",
			Sample: "281 out of 582 instance types were excluded because they would breach provisioner limits"},
		{Pattern: "added TTL to empty node", Sample: `"added TTL to empty node" node="ip-10-9-36-2.ec2.internal"`},
	}
}

func nodeOf(m rule.Match) string  { return m.Text("Node", "node", "hostname") }
func claimOf(m rule.Match) string { return m.Text("NodeClaim", "nodeclaim", "machine") }

// poolOf falls back on the claim's name, since 0.37 and later log a pool only once.
func poolOf(m rule.Match) string {
	if pool := m.Text("NodePool", "nodepool", "provisioner"); pool != "" {
		return pool
	}
	return poolOfClaim(claimOf(m))
}

// poolOfClaim undoes the naming of a claim: its pool, a dash and five random characters.
func poolOfClaim(claim string) string {
	const suffix = len("-xxxxx")
	if dash := strings.LastIndexByte(claim, '-'); dash > 0 && dash == len(claim)-suffix {
		return claim[:dash]
	}
	return ""
}
