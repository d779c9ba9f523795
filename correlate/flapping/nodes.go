package flapping

import (
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// addedNode is a node that joined after a scale-up.
type addedNode struct {
	name   string
	joined schema.Action
	// ready is zero, and removal nil, where no record tells of it.
	ready   time.Time
	removal *schema.NodeRemoval
	use     use
}

// use says what ran on a node.
type use int

const (
	useUnknown use = iota
	// useNone is nothing but DaemonSet pods and placeholders.
	useNone
	useReal
)

// growth is how many nodes a scale-up asked for, or one if it does not say.
func (r *rise) growth() int {
	if r.FromSize == nil || r.ToSize == nil {
		return 1
	}
	return int(*r.ToSize - *r.FromSize)
}

// useOf says what ran on a node. Its having had no real pod is known only if
// the records tell of bindings at that time.
func (c *cluster) useOf(node *addedNode, r *rise) use {
	life := schema.Span{From: node.joined.Time.Add(-correlate.Disorder), To: r.Time.Add(c.history.CycleWindow)}
	if node.removal != nil {
		life.To = node.removal.Time
	}
	bindings := correlate.Between(c.bindings[node.name], factTime, life)
	for _, binding := range bindings {
		if !c.isFixture(binding, node) {
			return useReal
		}
	}
	if node.removal == nil || len(bindings) == 0 && len(c.settled(r)) == 0 {
		return useUnknown
	}
	if slices.ContainsFunc(node.removal.Pods, func(pod string) bool {
		return !c.IsPlaceholder(c.OwnerOf(schema.ParseRef("Pod", pod)))
	}) {
		return useReal
	}
	return useNone
}

// isFixture reports whether a pod is a placeholder or a DaemonSet's. Where no
// record gives its owner's kind, a DaemonSet's is bound as the node joins,
// before any other pod can be.
func (c *cluster) isFixture(binding *schema.Fact, node *addedNode) bool {
	owner := c.OwnerOf(binding.Object)
	return owner.Kind == "DaemonSet" || c.IsPlaceholder(owner) || owner.Kind == "" && binding.Time.Sub(node.joined.Time) <= atOnce
}

// replacement is a node that came as a replacement and was soon replaced itself.
type replacement struct {
	up   *schema.ScaleUp
	node *addedNode
}

func replacedAgain(r *rise, history History) []replacement {
	var found []replacement
	for _, node := range r.added {
		gone := node.removal
		if r.Reason == schema.ScaleUpForReplacement && gone != nil && gone.Replaced && gone.Mode == schema.RemovalConsolidation &&
			gone.Time.Sub(node.joined.Time) <= history.CycleWindow && history.selects(gone.Time) {
			found = append(found, replacement{r.ScaleUp, node})
		}
	}
	return found
}

func (r replacement) lived() time.Duration { return r.node.removal.Time.Sub(r.node.joined.Time) }

func factTime(f *schema.Fact) time.Time { return f.Time }
