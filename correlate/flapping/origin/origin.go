// Package origin follows a scale-up's triggering pods back to whatever brought
// them into being.
//
// No record says which pod replaced which, so it works on sets. The new pods of
// one owner are set against that owner's credits: the pods that it lost, and the
// replicas that it was given, just before. A preempted pod's credit is its
// preemptor's origin, which is found the same way.
package origin

import (
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// The causes that pods can be followed back to.
const (
	Descheduler schema.CauseType = "descheduler"
	CronJob     schema.CauseType = "cronjob"
	HPA         schema.CauseType = "hpa"
	Rollout     schema.CauseType = "rollout"
	// ScaleDown is a drain whose pods did not fit on the other nodes.
	ScaleDown     schema.CauseType = "scale-down"
	Consolidation schema.CauseType = "consolidation"
	// NodeRotation is a node retired for its age or its drift.
	NodeRotation  schema.CauseType = "node-rotation"
	SpotReclaim   schema.CauseType = "spot-reclaim"
	ZoneRebalance schema.CauseType = "zone-rebalancing"
	// Eviction is a caller of the eviction API that is none of the above.
	Eviction schema.CauseType = "eviction"
	// Rescale is a writer of replicas that is not an HPA.
	Rescale schema.CauseType = "rescale"
	// Buffer is a change in the number of placeholders.
	Buffer schema.CauseType = "buffer"
)

// Cause is a culprit. The zero value means that the records do not say.
type Cause struct {
	Type schema.CauseType
	Name string
}

// Known reports whether there is a culprit.
func (c Cause) Known() bool { return c.Type != "" }

// Trace is the story of one scale-up, as far back as the records go.
type Trace struct {
	Cause Cause
	// Links run from the cause to the triggering pods.
	Links []schema.Link
	// Rivals fit as well as the cause does.
	Rivals []Cause
	// Ambiguous means that there are rivals, named or not.
	Ambiguous bool
	// Triggers are the pods that the scale-up was for.
	Triggers []schema.Ref
	// Root is the workload at which the story starts, or at which the records end.
	Root schema.Ref
	// Owners are all those that the story passes through.
	Owners []schema.Ref
	// Preempted are the workloads whose pods made way for the root's.
	Preempted []schema.Ref
	// Evictions are those that the cause made.
	Evictions []schema.Eviction
	// Witnessed means that some record besides the autoscaler's tells of the pods.
	Witnessed bool

	// partial means that the story may not be that of the very pods in question.
	partial bool
}

// Guessed reports whether a link rests on timing alone.
func (t Trace) Guessed() bool {
	for _, link := range t.Links {
		if link.Basis == schema.ByTiming {
			return true
		}
	}
	return false
}

// Records is what is known of one cluster around its scale-ups. Every list is
// in order of time.
type Records struct {
	Removals    []schema.NodeRemoval
	Evictions   []schema.Eviction
	Preemptions []schema.Preemption
	// Facts are of the kinds in PodFacts and WorkloadFacts, and HPAs' targets.
	Facts []schema.Fact
	// Objects are CronJobs, Deployments, StatefulSets and PriorityClasses.
	Objects []schema.Object
	// Placeholders are further parts of names that mark placeholder pods.
	Placeholders []string
	// Notice is how long a pod can be pending before the autoscaler logs it.
	Notice time.Duration
}

// PodFacts are the kinds of fact that are wanted of the owners whose pods were pending.
func PodFacts() []schema.FactKind {
	return []schema.FactKind{schema.FactPodCreated, schema.FactPodScheduled, schema.FactPodDeleted}
}

// WorkloadFacts are the kinds of fact that are wanted whoever they tell of.
func WorkloadFacts() []schema.FactKind {
	return []schema.FactKind{
		schema.FactJobCreated, schema.FactHPARescale, schema.FactReplicasSet, schema.FactReplicaSetScaled,
		schema.FactPodPending, schema.FactPodNominated,
	}
}

// Lookback is how long before a scale-up its story may start.
const Lookback = 10 * time.Minute

const (
	// reaction is how long a controller may take to make a pod that it lacks.
	reaction = 5 * time.Second
	// coarse is the slack beyond which a time no longer shows what came first.
	coarse = 2 * reaction
)

// Tracer answers questions about one cluster's records.
type Tracer struct {
	Records
	pods      podIndex
	credits   map[string]*ledger
	workloads workloadIndex
	removed   map[string][]*schema.NodeRemoval
	// losses are by the pod's bare name, which is all that a drain's line gives.
	losses map[string][]loss
	// retired holds, by workload, the deletions of pods that their owners no longer wanted.
	retired map[string][]*schema.Fact
	// stalls and nominations are in order of time.
	stalls, nominations []*schema.Fact
	// stirrings are the times at which any cause gave any owner more pods, in order.
	stirrings []stirring
}

// NewTracer indexes the records.
func NewTracer(records Records) *Tracer {
	t := &Tracer{
		Records: records, credits: map[string]*ledger{}, losses: map[string][]loss{},
		removed: map[string][]*schema.NodeRemoval{}, retired: map[string][]*schema.Fact{},
	}
	t.pods = indexPods(records.Facts)
	t.workloads = indexWorkloads(records.Facts, records.Objects)
	for i, removal := range records.Removals {
		t.removed[removal.Node] = append(t.removed[removal.Node], &records.Removals[i])
	}
	for i := range records.Facts {
		switch fact := &records.Facts[i]; fact.Kind {
		case schema.FactPodPending:
			t.stalls = append(t.stalls, fact)
		case schema.FactPodNominated:
			t.nominations = append(t.nominations, fact)
		case schema.FactPodDeleted:
			if workload := t.WorkloadOf(t.pods.ownerOf(fact.Object)).Key(); scaledAway(*fact) {
				t.retired[workload] = append(t.retired[workload], fact)
			}
		case schema.FactJobCreated:
			if run, scheduled := t.jobCredit(fact.Object); scheduled {
				t.stirrings = append(t.stirrings, stirring{fact.Time, run.cause})
			}
		}
	}
	t.learnDescheduler()
	t.creditLosses()
	t.creditGrowth()
	for _, ledger := range t.credits {
		ledger.sort()
	}
	slices.SortStableFunc(t.stirrings, func(a, b stirring) int { return a.at.Compare(b.at) })
	return t
}

type stirring struct {
	at    time.Time
	cause Cause
}

// Active lists the causes that gave any owner more pods during a span.
func (t *Tracer) Active(span schema.Span) []Cause {
	var causes []Cause
	for _, s := range correlate.Between(t.stirrings, func(s stirring) time.Time { return s.at }, span) {
		causes = append(causes, s.cause)
	}
	return correlate.Distinct(causes)
}

// around is the times at which a record may be stamped that tells of the same instant.
func around(t time.Time, slack time.Duration) schema.Span {
	return schema.Span{From: t.Add(-correlate.Disorder), To: t.Add(slack + correlate.Disorder)}
}

func factTime(f *schema.Fact) time.Time { return f.Time }
