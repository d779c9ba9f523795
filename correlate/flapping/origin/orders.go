package origin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// KEDAPrefix starts the name of the HPA that KEDA makes for a ScaledObject.
const KEDAPrefix = "keda-hpa-"

// order is a write of a workload's replicas. For an HPA's, Object is the HPA.
type order struct {
	schema.Fact
	target schema.Ref
	// guessed means that the target is taken from the HPA's name.
	guessed bool
	// spent means that a ReplicaSet is credited with it.
	spent bool
}

// orders lists the writes of replicas, each once however many records tell of it.
func (t *Tracer) orders() []*order {
	var orders []*order
	for _, fact := range t.Facts {
		o := &order{Fact: fact, target: fact.Object}
		switch {
		case fact.Kind == schema.FactHPARescale:
			o.target, o.guessed = t.targetOf(fact)
		case fact.Kind != schema.FactReplicasSet || fact.Reason != string(schema.ReplicasChanged):
			continue
		}
		recent := correlate.Between(orders, orderTime, schema.Span{From: fact.Time.Add(-time.Minute), To: fact.Time})
		if known := o.retelling(recent); known != nil {
			known.absorb(o)
		} else {
			orders = append(orders, o)
		}
	}
	for _, o := range orders {
		if o.Kind == schema.FactHPARescale && o.Object.Name != "" && t.workloads.hpas[o.target.Key()] == "" {
			t.workloads.hpas[o.target.Key()] = o.Object.Name
		}
	}
	return orders
}

// targetOf gives the workload that an HPA rescaled. An Event does not say, so
// without the HPA's spec it is guessed from the HPA's name.
func (t *Tracer) targetOf(rescale schema.Fact) (target schema.Ref, guessed bool) {
	target.Namespace = cmp.Or(rescale.Related.Namespace, rescale.Object.Namespace)
	if target.Name = cmp.Or(rescale.Related.Name, t.workloads.targets[rescale.Object.Key()]); target.Name != "" {
		return target, false
	}
	target.Name = strings.TrimSuffix(strings.TrimPrefix(rescale.Object.Name, KEDAPrefix), "-hpa")
	return target, true
}

// retelling finds the earlier record of the same write. A log may lack the
// namespace, an Event lacks the target, and the audit log lacks the HPA.
func (o *order) retelling(recent []*order) *order {
	var complement *order
	for _, known := range recent {
		switch {
		case known.Kind != o.Kind || !sameWrite(known.Fact, o.Fact) || !mayBeIn(known.target, o.target):
		case known.target.Name == o.target.Name, o.Object.Name != "" && known.Object.Name == o.Object.Name:
			return known
		case known.guessed && o.Object.Name == "", o.guessed && known.Object.Name == "":
			complement = known
		}
	}
	return complement
}

func (o *order) absorb(other *order) {
	o.From, o.Object.Name = cmp.Or(o.From, other.From), cmp.Or(o.Object.Name, other.Object.Name)
	o.target.Namespace = cmp.Or(o.target.Namespace, other.target.Namespace)
	if o.guessed && !other.guessed {
		o.target.Name, o.guessed = other.target.Name, false
	}
}

// mayBeIn reports whether two objects can be in one namespace.
func mayBeIn(a, b schema.Ref) bool {
	return a.Namespace == b.Namespace || a.Namespace == "" || b.Namespace == ""
}

// orderBehind finds the write that made a Deployment grow one of its sets.
func orderBehind(step schema.Fact, deployment schema.Ref, orders []*order) *order {
	span := around(step.Time, step.Slack)
	span.From = span.From.Add(-reaction)
	var bySize *order
	for _, o := range slices.Backward(correlate.Between(orders, orderTime, span)) {
		sameSize := o.To != nil && step.To != nil && *o.To == *step.To
		switch {
		case shrinks(o.Fact) || !mayBeIn(o.target, deployment):
		case o.target.Name == deployment.Name && (sameSize || o.target.Namespace != ""):
			// The name and the size together leave no doubt of an HPA's target.
			o.guessed = o.guessed && !sameSize
			return o
		case o.guessed && !o.spent && sameSize && o.target.Namespace != "":
			bySize = o
		}
	}
	return bySize
}

func (t *Tracer) tellOrder(o *order, workload schema.Ref) (Cause, schema.Link) {
	cause, who := Cause{Rescale, workload.Key()}, o.Actor
	switch {
	case o.Kind == schema.FactHPARescale:
		hpa := schema.Ref{Namespace: workload.Namespace, Name: cmp.Or(o.Object.Name, t.workloads.hpas[workload.Key()], workload.Name)}
		cause, who = Cause{HPA, hpa.Key()}, "HPA "+hpa.Key()
	case t.IsPlaceholder(workload):
		cause.Type = Buffer
	}
	basis := schema.Stated
	if o.guessed {
		basis = schema.ByTiming
	}
	return cause, link(o.Fact, schema.LaneReplicas, basis, fmt.Sprintf("%s scaled %s %s", who, workload.Key(), sizes(o.Fact)))
}

func orderTime(o *order) time.Time { return o.Time }
