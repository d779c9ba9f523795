package membership

import (
	"strings"

	"backwake/correlate"
	"backwake/schema"
)

// manualReason says what the members of a change by anyone but a controller have in common.
func (s *story) manualReason(c *change) string {
	switch pools := s.cluster.poolsOf(c.members); {
	case c.Lifecycle != "":
		return "the load balancer was " + string(c.Lifecycle)
	case c.Type == schema.CallerCloudAutoscaling:
		return "their group is attached to the load balancer, and keeps its own machines in it"
	case len(pools) > 0:
		return "chosen by " + nameOf(c.Party) + ", from " + inPools(pools)
	}
	return "chosen by " + nameOf(c.Party)
}

func inPools(pools []pool) string {
	if len(pools) == 1 {
		return "pool " + pools[0].name
	}
	return "pools " + correlate.List(poolNames(pools))
}

// controllerReason says why a controller added or removed each member.
func (s *story) controllerReason(c *change) string {
	switch {
	case c.Lifecycle == schema.LBDeleted || c.Lifecycle == schema.LBCreated && len(c.members) == 0:
		return "the load balancer was " + string(c.Lifecycle)
	case s.kind == schema.MemberPods:
		return "the controller keeps the members equal to the Service's endpoints"
	case s.kind == schema.MemberGroups:
		return "the controller keeps one group for each zone that has nodes"
	case c.action == schema.LBSet:
		return "the controller sends every eligible node of every pool"
	}
	var order []string
	byReason, undone := map[string][]string{}, setOf(c.undone)
	for _, member := range c.members {
		reason := s.memberReason(c, member, undone[member])
		if byReason[reason] == nil {
			order = append(order, reason)
		}
		byReason[reason] = append(byReason[reason], member)
	}
	for i, reason := range order {
		order[i] = correlate.List(byReason[reason]) + " " + reason
	}
	return strings.Join(order, "; ")
}

func (s *story) memberReason(c *change, member string, undone bool) string {
	switch found := s.turnOf(c, member); {
	case undone && c.action == schema.LBAdd:
		return "stayed eligible, and the controller adds every eligible node that is missing"
	case undone:
		return "did not count as eligible, and the controller removes every other member"
	case found != nil:
		return string(found.Turn)
	case c.action == schema.LBAdd:
		return "counted as eligible"
	}
	return "no longer counted as eligible"
}

// nameOf names a party in a sentence.
func nameOf(party schema.Party) string {
	switch party.Type {
	case schema.CallerServiceController:
		return "the service controller"
	case schema.CallerIngressController:
		return "ingress-gce"
	case schema.CallerAWSController:
		return "the AWS Load Balancer Controller"
	case schema.CallerCloudAutoscaling:
		return "the cloud's autoscaling group"
	case schema.CallerTerraform:
		return party.Tool + " (" + party.Who() + ")"
	}
	if party.Account == "" {
		return "an unnamed caller"
	}
	return party.Account
}
