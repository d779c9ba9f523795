// Package loadbalancer reads the logs and Events of the controllers that manage
// load balancers, and the objects that name their cloud resources.
package loadbalancer

import (
	"slices"

	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Messages: slices.Concat(serviceMessages(), providerMessages(), targetMessages()),
		Events:   slices.Concat(serviceEvents(), ingressEvents()),
		Requests: objectRequests(),
		Objects:  objectSnapshots(),
	}
}

// change is a controller's own account of an attempt, or of its result.
type change struct {
	by       schema.CallerType
	balancer string
	service  schema.Ref
	action   schema.LBAction
	members  nameList
	kind     schema.MemberKind
	outcome  schema.Outcome
	err      string
}

func (c change) facts() []schema.Fact {
	return []schema.Fact{{
		Kind: schema.FactLBChange, Group: c.balancer, Object: c.service, Reason: string(c.action),
		Names: c.members.names, To: c.members.total, Outcome: c.outcome,
		Detail: schema.EncodeDetail(schema.LBCall{Caller: schema.Caller{Type: c.by}, MemberKind: c.kind, Partial: !c.members.whole, Error: oneLine(c.err)}),
	}}
}

func owner(resource string, service schema.Ref) []schema.Fact {
	if resource == "" || service.Name == "" {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactLBOwner, Group: resource, Object: service}}
}
