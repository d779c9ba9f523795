package cloud

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"backwake/schema"
)

// Call is one record of a call to a cloud's API. Its methods give its facts.
type Call struct {
	Method  string
	Account string
	Caller  schema.Caller
	// Key is shared by all the records of one operation.
	Key string
	// Outcome is empty while the operation has only been accepted.
	Outcome schema.Outcome
	Error   string
}

// Failed reports whether the record tells of a failure.
func (c Call) Failed() bool { return c.Outcome == schema.OutcomeFailed }

// fact starts a fact whose text is "<method> <subject> by <account>: <what>".
func (c Call) fact(kind schema.FactKind, subject, what string) schema.Fact {
	by, who := " by ", cmp.Or(c.Account, string(c.Caller.Type))
	if who == string(schema.CallerUnknown) {
		by, who = "", ""
	}
	var result string
	switch {
	case c.Failed():
		result, what = " failed: ", c.Error
	case what != "":
		result = ": "
	case c.Outcome == schema.OutcomeSucceeded:
		result = " succeeded"
	}
	text := strings.TrimSpace(c.Method+" "+subject) + by + who + result + what
	return schema.Fact{Kind: kind, Actor: c.Account, Key: c.Key, Outcome: c.Outcome, Text: text}
}

// Change tells of a write to a load balancer's members. An add or remove that
// lists none is only half of an operation.
func (c Call) Change(balancer string, action schema.LBAction, members []string, detail schema.LBCall) schema.Fact {
	slices.Sort(members)
	members = slices.Compact(members)
	detail.Caller, detail.Error = c.Caller, c.Error
	detail.Partial = detail.Partial || len(members) == 0 && action != schema.LBSet
	fact := c.fact(schema.FactLBChange, balancer, strings.Join(members, ", "))
	fact.Group, fact.Reason, fact.Names, fact.Detail = balancer, string(action), members, schema.EncodeDetail(detail)
	return fact
}

// Owner ties a resource to a Service or Ingress, if the call names one.
func (c Call) Owner(resource string, owner schema.Ref) []schema.Fact {
	if resource == "" || owner.Namespace == "" || owner.Name == "" {
		return nil
	}
	return []schema.Fact{{
		Kind: schema.FactLBOwner, Group: resource, Object: owner,
		Text: c.Method + " " + resource + " for " + owner.Kind + " " + owner.Key(),
	}}
}

// HealthCheck tells of a write to a health check. The check is nil without a body.
func (c Call) HealthCheck(name string, verb schema.CheckVerb, check *schema.Check, description string) schema.Fact {
	path := ""
	if check != nil {
		path = strings.TrimSpace(check.Type + " " + check.RequestPath)
	}
	fact := c.fact(schema.FactHealthCheck, name, path)
	fact.Group, fact.Reason = name, string(verb)
	fact.Detail = schema.EncodeDetail(schema.HealthCheckCall{Caller: c.Caller, Check: check, Description: description, Error: c.Error})
	return fact
}

// Launched tells of a machine being made for a node.
func (c Call) Launched(id, node, pool string, addresses ...string) schema.Fact {
	return schema.Fact{
		Kind: schema.FactInstance, Key: id, Node: node, Group: pool, Reason: schema.InstanceLaunched,
		Names: slices.DeleteFunc(addresses, func(address string) bool { return address == "" }),
		Text:  c.fact(schema.FactInstance, id, "").Text,
	}
}

// Autoscaling reports whether a cluster's own autoscaler made the call.
func (c Call) Autoscaling() bool {
	return c.Caller.Type == schema.CallerAutoscaler || c.Caller.Type == schema.CallerKarpenter
}

// scaling starts a fact whose actor is named by what it is, where that is known.
func (c Call) scaling(kind schema.FactKind, group, what string) schema.Fact {
	fact := c.fact(kind, group, what)
	fact.Group = group
	if c.Autoscaling() || c.Caller.Type == schema.CallerCloudAutoscaling {
		fact.Actor = string(c.Caller.Type)
	}
	return fact
}

// Resized tells of a group's size being set. A record without the size tells of
// it only if the operation failed.
func (c Call) Resized(group string, size *int32) []schema.Fact {
	if size == nil && !c.Failed() {
		return nil
	}
	what := ""
	if size != nil {
		what = "size " + strconv.Itoa(int(*size))
	}
	fact := c.scaling(schema.FactGroupResized, group, what)
	fact.To = size
	return []schema.Fact{fact}
}

// ScaleUp tells of a call that can only grow a group.
func (c Call) ScaleUp(group, what string) schema.Fact {
	return c.scaling(schema.FactScaleUp, group, what)
}

// ScaleUpFailed tells of such a call failing after it was accepted.
func (c Call) ScaleUpFailed(group string) schema.Fact {
	fact := c.scaling(schema.FactScaleUpResult, group, "")
	fact.Reason = c.Error
	return fact
}

// Removals tells of machines being taken away. A failure that names none still
// gives a fact, for the operation's other half.
func (c Call) Removals(group string, nodes []string, mode schema.RemovalMode) []schema.Fact {
	if len(nodes) == 0 && c.Failed() {
		nodes = []string{""}
	}
	facts := make([]schema.Fact, len(nodes))
	for i, node := range nodes {
		facts[i] = c.scaling(schema.FactNodeRemoval, group, node)
		facts[i].Node, facts[i].Reason = node, string(mode)
	}
	return facts
}

// Endpoint names a member that is a Pod.
func Endpoint(address string, port int) string {
	if strings.Contains(address, ":") {
		address = "[" + address + "]"
	}
	return address + ":" + strconv.Itoa(port)
}
