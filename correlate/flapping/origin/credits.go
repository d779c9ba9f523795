package origin

import (
	"cmp"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// credit is a reason for an owner to make pods.
type credit struct {
	// when holds the times at which the owner can have learnt of it.
	when schema.Span
	// pods is how many it accounts for, or 0 if no record says.
	pods int
	// cause is zero if it is not known, and for a preemption.
	cause Cause
	// lost is the pod that went, if one did.
	lost       string
	eviction   *schema.Eviction
	preemption *schema.Preemption
	// links tell of it, but for a lost pod, whose links tell of all together.
	links []schema.Link
	// verb completes "… 3 pods of shop/web" for a lost pod.
	verb string
	// ending is the action in which the pod went.
	ending schema.Action
}

// ledger is the credits of one owner or workload, in order of time.
type ledger struct {
	credits []credit
	// widest is the longest of their spans.
	widest time.Duration
}

func (t *Tracer) credit(owner string, c credit) {
	l := t.credits[owner]
	if l == nil {
		l = &ledger{}
		t.credits[owner] = l
	}
	if c.lost == "" && c.cause.Known() {
		t.stirrings = append(t.stirrings, stirring{c.when.From, c.cause})
	}
	l.credits = append(l.credits, c)
	l.widest = max(l.widest, c.when.To.Sub(c.when.From))
}

func (l *ledger) sort() {
	slices.SortStableFunc(l.credits, func(a, b credit) int { return a.when.From.Compare(b.when.From) })
}

func (l *ledger) during(span schema.Span) []credit {
	if l == nil {
		return nil
	}
	var found []credit
	reach := schema.Span{From: span.From.Add(-l.widest), To: span.To}
	for _, c := range correlate.Between(l.credits, func(c credit) time.Time { return c.when.From }, reach) {
		if !c.when.To.Before(span.From) {
			found = append(found, c)
		}
	}
	return found
}

const (
	// A removal's pods are evicted within drainStart of its line, or within
	// drainTime if a budget holds them back.
	drainStart = 20 * time.Second
	drainTime  = 2 * time.Minute
	// jobBackoff is how long a Job may wait before it replaces a pod.
	jobBackoff = 45 * time.Second
	// defaultGrace is how long a pod has to stop unless its spec says otherwise.
	defaultGrace = 30 * time.Second
)

// creditLosses credits each lost pod once, by the record that says most of it.
func (t *Tracer) creditLosses() {
	for i := range t.Evictions {
		eviction := &t.Evictions[i]
		t.lose(podRef(eviction.Namespace, eviction.Pod), eviction.Action, t.evictionCredit(eviction))
	}
	for i := range t.Preemptions {
		preemption := &t.Preemptions[i]
		t.lose(podRef(preemption.Namespace, preemption.Pod), preemption.Action, credit{preemption: preemption})
	}
	for _, removal := range t.Removals {
		drain := removal.Action
		drain.Slack += drainStart
		for _, name := range removal.Pods {
			if pod := schema.ParseRef("Pod", name); !t.isLost(pod, removal.Time) {
				t.lose(pod, drain, displacedBy(removal))
			}
		}
	}
	for _, fact := range t.Facts {
		if fact.Kind != schema.FactPodDeleted || scaledAway(fact) || t.isLost(fact.Object, fact.Time) {
			continue
		}
		c := credit{verb: cmp.Or(fact.Actor, "Something") + " deleted"}
		if removal, found := t.removalOf(fact.Node, fact.Time); found {
			c = displacedBy(removal)
		}
		t.lose(fact.Object, fact.Action(), c)
	}
}

// loss is when a pod went.
type loss struct {
	pod schema.Ref
	at  time.Time
}

func (t *Tracer) lose(pod schema.Ref, action schema.Action, c credit) {
	if pod.Name == "" {
		return
	}
	t.losses[pod.Name] = append(t.losses[pod.Name], loss{pod, action.Time})
	owner := t.pods.ownerOf(pod)
	c.pods, c.lost, c.ending = 1, pod.Name, action
	c.when = schema.Span{From: action.Time, To: action.Time.Add(action.Slack + t.replacementDelay(owner))}
	t.credit(owner.Key(), c)
}

// isLost reports whether another record has told of a pod's going.
func (t *Tracer) isLost(pod schema.Ref, at time.Time) bool {
	return slices.ContainsFunc(t.losses[pod.Name], func(l loss) bool { return mayBeIn(l.pod, pod) && at.Sub(l.at).Abs() <= drainTime })
}

func displacedBy(removal schema.NodeRemoval) credit {
	return credit{cause: RemovalCause(removal), verb: "Removing " + removal.Node + " displaced"}
}

// scaledAway reports whether the pod's own controller deleted it, and so wants no other.
func scaledAway(deletion schema.Fact) bool {
	switch schema.DeletionCause(deletion.Reason) {
	case schema.DeletedByScaleDown, schema.DeletedByRollout, schema.DeletedWithOwner, schema.DeletedWithNamespace:
		return true
	case schema.DeletedByOwner, "":
		return deletion.Related.Kind != "StatefulSet"
	}
	return false
}

// replacementDelay is how much longer than a ReplicaSet an owner takes to replace a pod.
func (t *Tracer) replacementDelay(owner schema.Ref) time.Duration {
	switch owner.Kind {
	case "ReplicaSet":
		return 0
	case "Job":
		return jobBackoff
	}
	// A StatefulSet waits until the name is free.
	if traits, _ := t.Traits(owner); traits.GraceSeconds != nil {
		return min(time.Duration(*traits.GraceSeconds)*time.Second, Lookback)
	}
	return defaultGrace
}

func (t *Tracer) evictionCredit(eviction *schema.Eviction) credit {
	c := credit{eviction: eviction}
	removal, drained := t.removalOf(eviction.Node, eviction.Time)
	switch eviction.Actor {
	case schema.ActorDescheduler:
		c.cause, c.verb = Cause{Descheduler, t.DeschedulerOf(*eviction)}, "The descheduler evicted"
		return c
	case schema.ActorAutoscaler:
		c.cause, c.verb = Cause{ScaleDown, schema.ActorAutoscaler}, "The autoscaler evicted"
	case schema.ActorKarpenter:
		c.verb = "Karpenter evicted"
		if !drained {
			removal, drained = t.soleDrain(*eviction)
		}
	case "":
		c.verb = "Something evicted"
	default:
		c.cause, c.verb = Cause{Eviction, eviction.Actor}, eviction.Actor+" evicted"
	}
	if drained {
		displaced := displacedBy(removal)
		c.cause, c.verb = cmp.Or(displaced.cause, c.cause), displaced.verb
	}
	return c
}

// removalOf finds the removal that a node was undergoing at a time.
func (t *Tracer) removalOf(node string, at time.Time) (schema.NodeRemoval, bool) {
	for _, removal := range slices.Backward(t.removed[node]) {
		if since := at.Sub(removal.Time); node != "" && since >= -removal.Slack-coarse && since <= Lookback {
			return *removal, true
		}
	}
	return schema.NodeRemoval{}, false
}

// soleDrain finds the removal behind an eviction that names no node, if every
// removal under way was for the same reason.
func (t *Tracer) soleDrain(eviction schema.Eviction) (sole schema.NodeRemoval, found bool) {
	span := schema.Span{From: eviction.Time.Add(-drainTime), To: eviction.Time.Add(eviction.Slack + correlate.Disorder)}
	for _, removal := range correlate.Between(t.Removals, func(r schema.NodeRemoval) time.Time { return r.Time }, span) {
		switch {
		case removal.Mode == schema.RemovalEmpty:
		case found && removal.Mode != sole.Mode:
			return schema.NodeRemoval{}, false
		default:
			sole, found = removal, true
		}
	}
	return sole, found
}

// RemovalCause is the culprit for the pods that a removal displaced.
func RemovalCause(removal schema.NodeRemoval) Cause {
	switch removal.Mode {
	case schema.RemovalDrain:
		return Cause{ScaleDown, cmp.Or(removal.Actor, schema.ActorAutoscaler)}
	case schema.RemovalConsolidation:
		return Cause{Consolidation, cmp.Or(removal.Actor, schema.ActorKarpenter)}
	case schema.RemovalDrift, schema.RemovalExpiration:
		return Cause{NodeRotation, string(removal.Mode)}
	case schema.RemovalInterruption:
		return Cause{Type: SpotReclaim}
	case schema.RemovalRebalance:
		return Cause{Type: ZoneRebalance}
	}
	return Cause{}
}

func podRef(namespace, name string) schema.Ref {
	return schema.Ref{Kind: "Pod", Namespace: namespace, Name: name}
}

// firstCited gives an action's best record, if it has any.
func firstCited(action schema.Action) []schema.Evidence {
	evidence := action.Evidence()
	return evidence[:min(1, len(evidence))]
}
