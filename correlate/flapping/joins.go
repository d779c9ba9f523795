package flapping

import (
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// provisionTime is how long a node may take to join: the autoscaler's own limit.
const provisionTime = 15 * time.Minute

// nodeRecord is what a history's facts say. They repeat themselves, so they are not kept.
type nodeRecord struct {
	history History
	rises   []*rise
	// removals, latest and groups are by node.
	removals map[string][]*schema.NodeRemoval
	latest   map[string]*addedNode
	groups   map[string]string
	// joined are the nodes that came soon after a scale-up, in order.
	joined []*addedNode
	// rejoined are those that came soon after a removal, where there are no scale-ups.
	rejoined    map[string]bool
	resizeCalls []schema.Fact
}

func readNodes(history History, rises []*rise) *nodeRecord {
	n := &nodeRecord{
		history: history, rises: rises,
		removals: map[string][]*schema.NodeRemoval{}, latest: map[string]*addedNode{}, groups: map[string]string{}, rejoined: map[string]bool{},
	}
	if history.Facts == nil {
		return n
	}
	for i, removal := range history.Removals {
		n.removals[removal.Node] = append(n.removals[removal.Node], &history.Removals[i])
	}
	for fact := range history.Facts {
		if fact.Group != "" {
			n.groups[fact.Node] = fact.Group
		}
		switch node := n.latest[fact.Node]; {
		case fact.Kind == schema.FactNodeAdded:
			n.noteRejoin(fact)
			// A controller that restarts announces the old nodes again.
			if node == nil || node.removal != nil && fact.Time.Sub(node.removal.Time) > time.Minute {
				n.join(fact)
			}
		case fact.Kind == schema.FactNodeReady && node != nil && node.ready.IsZero():
			node.ready = fact.Time
		case fact.Kind == schema.FactGroupResized && fact.To != nil && fact.Outcome != schema.OutcomeFailed:
			n.resizeCalls = append(n.resizeCalls, fact)
		}
	}
	return n
}

func (n *nodeRecord) noteRejoin(fact schema.Fact) {
	before := schema.Span{From: fact.Time.Add(-n.history.CycleWindow), To: fact.Time}
	if len(n.history.ScaleUps) == 0 && n.history.selects(fact.Time) && len(correlate.Between(n.history.Removals, removalTime, before)) > 0 {
		n.rejoined[fact.Node] = true
	}
}

func (n *nodeRecord) join(fact schema.Fact) {
	node, removals := &addedNode{name: fact.Node}, n.removals[fact.Node]
	n.latest[fact.Node] = node
	if i := slices.IndexFunc(removals, func(r *schema.NodeRemoval) bool { return r.Time.After(fact.Time) }); i >= 0 {
		node.removal = removals[i]
	}
	if joined := fact.Action(); len(n.risesBefore(joined)) > 0 {
		node.joined, n.joined = joined, append(n.joined, node)
	}
}

func (n *nodeRecord) risesBefore(joined schema.Action) []*rise {
	return correlate.Between(n.rises, riseTime, schema.Span{From: joined.Time.Add(-provisionTime), To: joined.Time.Add(joined.Slack + correlate.Disorder)})
}

// assign gives each node that joined to the latest scale-up that still lacks one.
// No autoscaler's log names the node that a scale-up brought.
func (n *nodeRecord) assign() {
	for _, node := range n.joined {
		group := n.groups[node.name]
		if group == "" && node.removal != nil {
			group = node.removal.NodeGroup
		}
		for _, r := range slices.Backward(n.risesBefore(node.joined)) {
			if sameGroup(r.NodeGroup, group) && len(r.added) < r.growth() {
				r.added = append(r.added, node)
				break
			}
		}
	}
}
