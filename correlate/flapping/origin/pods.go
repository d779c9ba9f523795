package origin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// life is what the records say of one pod. A StatefulSet's pods reuse their
// names, so a name may have several lives.
type life struct {
	pod schema.Ref
	// first is the sighting that dates the pod best.
	first          *schema.Fact
	created, bound *schema.Fact
	// stalled is the scheduler's first refusal, or else the autoscaler's.
	stalled *schema.Fact
}

type podIndex struct {
	// lives and births are by pod and by owner, in order of time.
	lives, births map[string][]*life
	// owners are by the stem of their pods' names, where a record states them.
	owners map[string]schema.Ref
	// traits are by workload.
	traits map[string]schema.PodTraits
}

func indexPods(facts []schema.Fact) podIndex {
	index := podIndex{
		lives: map[string][]*life{}, births: map[string][]*life{},
		owners: map[string]schema.Ref{}, traits: map[string]schema.PodTraits{},
	}
	var all []*life
	for i := range facts {
		fact := &facts[i]
		switch fact.Kind {
		case schema.FactPodCreated, schema.FactPodPending, schema.FactPodNominated, schema.FactPodScheduled:
		default:
			continue
		}
		if fact.Object.Name == "" {
			continue
		}
		key := fact.Object.Key()
		lives := index.lives[key]
		if len(lives) == 0 || lives[len(lives)-1].endedBefore(fact) {
			all = append(all, &life{pod: fact.Object, first: fact})
			lives = append(lives, all[len(all)-1])
			index.lives[key] = lives
		}
		lives[len(lives)-1].add(fact)
		index.learn(fact)
	}
	slices.SortStableFunc(all, func(a, b *life) int { return a.first.Time.Compare(b.first.Time) })
	for _, l := range all {
		owner := index.ownerOf(l.pod).Key()
		index.births[owner] = append(index.births[owner], l)
	}
	return index
}

// endedBefore reports whether a fact tells of a later pod of the same name.
func (l *life) endedBefore(fact *schema.Fact) bool {
	if l.pod.UID != "" && fact.Object.UID != "" {
		return l.pod.UID != fact.Object.UID
	}
	return l.bound != nil && fact.Time.After(l.bound.Time.Add(l.bound.Slack+coarse)) && !fromAutoscaler(*fact)
}

func (l *life) add(fact *schema.Fact) {
	l.pod.UID = cmp.Or(l.pod.UID, fact.Object.UID)
	switch fact.Kind {
	case schema.FactPodCreated:
		if l.created == nil || fact.Slack < l.created.Slack {
			l.created = fact
		}
	case schema.FactPodScheduled:
		if l.bound == nil || fact.Slack < l.bound.Slack {
			l.bound = fact
		}
	case schema.FactPodPending:
		if l.stalled == nil || fromAutoscaler(*l.stalled) && !fromAutoscaler(*fact) {
			l.stalled = fact
		}
	}
	if l.created != nil {
		l.first = l.created
	}
}

func (index podIndex) learn(fact *schema.Fact) {
	if fact.Kind != schema.FactPodCreated {
		return
	}
	if owner := fact.Related; owner.Name != "" {
		stem := Stem(fact.Object)
		kind := cmp.Or(owner.Kind, index.owners[stem.Key()].Kind, stem.Kind)
		index.owners[stem.Key()] = schema.Ref{Kind: kind, Namespace: stem.Namespace, Name: owner.Name}
	}
	if fact.Detail == "" {
		return
	}
	workload := kube.WorkloadOf(index.ownerOf(fact.Object)).Key()
	if _, known := index.traits[workload]; !known {
		index.traits[workload] = schema.DetailOf[schema.PodTraits](*fact)
	}
}

// ownerOf gives a pod's owner by record or by name. A bare pod is its own.
func (index podIndex) ownerOf(pod schema.Ref) schema.Ref {
	stem := Stem(pod)
	return cmp.Or(index.owners[stem.Key()], stem)
}

// A generated name at the limit was cut short to make room for its random end.
const longestName, randomEnd = 63, 5

// Stem gives the owner that a pod's name shows, whose own name starts those of
// all its pods. A bare pod is its own.
func Stem(pod schema.Ref) schema.Ref {
	if owner, generated := kube.OwnerOfPod(pod); generated {
		return owner
	}
	if len(pod.Name) == longestName {
		return schema.Ref{Namespace: pod.Namespace, Name: pod.Name[:longestName-randomEnd]}
	}
	return schema.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
}

// lifeAt finds the pod that had a name at a time.
func (index podIndex) lifeAt(pod schema.Ref, at time.Time) *life {
	earlier := correlate.Between(index.lives[pod.Key()], lifeTime, schema.Span{To: at.Add(correlate.Disorder)})
	if len(earlier) == 0 {
		return nil
	}
	return earlier[len(earlier)-1]
}

// livingAt is lifeAt, but knows that a name whose pod has since been lost is
// another pod's. An autoscaler's log alone does not tell the two apart.
func (t *Tracer) livingAt(pod schema.Ref, at time.Time) *life {
	l := t.pods.lifeAt(pod, at)
	if l == nil || slices.ContainsFunc(t.losses[pod.Name], func(lost loss) bool {
		return mayBeIn(lost.pod, pod) && lost.at.After(stamped(*l.first).To.Add(coarse)) && lost.at.Before(at)
	}) {
		return nil
	}
	return l
}

func lifeTime(l *life) time.Time { return l.first.Time }

func fromAutoscaler(fact schema.Fact) bool {
	switch fact.Source {
	case schema.SourceAutoscaler, schema.SourceKarpenter, schema.SourceGKEAutoscaler:
		return true
	}
	return fact.Actor == schema.ActorAutoscaler || fact.Actor == schema.ActorKarpenter
}

// cohort is new pods of one owner that are explained together.
type cohort struct {
	owner schema.Ref
	pods  []schema.Ref
	// born holds every time at which one of them can have been created.
	born schema.Span
	// dated means that a record shows each pod's birth to within seconds.
	dated, witnessed bool
	evidence         []schema.Evidence
	// seen is the earliest sighting.
	seen time.Time
}

// cohorts groups pods by owner. They are known to exist at a sighting.
func (t *Tracer) cohorts(pods []schema.Ref, sighting schema.Fact) []*cohort {
	var all []*cohort
	byOwner := map[string]*cohort{}
	for _, pod := range pods {
		owner := t.pods.ownerOf(pod)
		c := byOwner[owner.Key()]
		if c == nil {
			c = &cohort{owner: owner, dated: true}
			byOwner[owner.Key()], all = c, append(all, c)
		}
		first := sighting
		if l := t.livingAt(pod, sighting.Time.Add(sighting.Slack)); l != nil {
			first = *l.first
			c.evidence = append(c.evidence, first.Evidence())
		}
		c.add(pod, first, t.Notice)
	}
	return all
}

func (c *cohort) add(pod schema.Ref, first schema.Fact, notice time.Duration) {
	born := schema.Span{From: first.Time, To: first.Time.Add(first.Slack)}
	if fromAutoscaler(first) {
		born.From = born.From.Add(-notice)
	}
	c.witnessed = c.witnessed || !fromAutoscaler(first)
	c.dated = c.dated && born.To.Sub(born.From) <= coarse && !fromAutoscaler(first)
	if len(c.pods) == 0 {
		c.born, c.seen = born, first.Time
	}
	c.pods = append(c.pods, pod)
	c.born = schema.Span{From: correlate.Earlier(c.born.From, born.From), To: correlate.Later(c.born.To, born.To)}
	c.seen = correlate.Earlier(c.seen, first.Time)
}

// keepsNames reports whether each of the pods replaces the pod of its own name and no other.
func (c *cohort) keepsNames() bool { return isNumbered(c.pods[0], c.owner) }

// HasOwnName reports whether a pod's name is a random one, which no later pod will have.
func HasOwnName(pod schema.Ref) bool {
	owner := Stem(pod)
	return owner.Kind != "Pod" && !isNumbered(pod, owner)
}

// isNumbered reports whether a pod is named as a StatefulSet's are.
func isNumbered(pod, owner schema.Ref) bool {
	ordinal := strings.TrimPrefix(pod.Name, owner.Name+"-")
	return len(ordinal) < randomEnd && strings.Trim(ordinal, "0123456789") == ""
}

// Binding is a pod being given a node.
type Binding struct {
	schema.Fact
	// Waited is how long the pod had been pending, and Stalled what held it.
	Waited  time.Duration
	Stalled schema.Fact
}

// BindingOf finds where a pod that was pending at a time went.
func (t *Tracer) BindingOf(pod schema.Ref, at time.Time) (Binding, bool) {
	l := t.pods.lifeAt(pod, at)
	if l == nil || l.bound == nil {
		return Binding{}, false
	}
	binding := Binding{Fact: *l.bound, Waited: max(0, l.bound.Time.Sub(l.first.Time))}
	if l.stalled != nil {
		binding.Stalled = *l.stalled
	}
	return binding, true
}

// OwnerOf gives a pod's owner by record or by name. A bare pod is its own.
func (t *Tracer) OwnerOf(pod schema.Ref) schema.Ref { return t.pods.ownerOf(pod) }

// IsPlaceholder reports whether an owner's pods only reserve room: by their
// priority and image where a record gives them, and else by their name.
func (t *Tracer) IsPlaceholder(owner schema.Ref) bool {
	workload := t.WorkloadOf(owner)
	if slices.ContainsFunc(t.Placeholders, func(part string) bool { return part != "" && strings.Contains(workload.Key(), part) }) {
		return true
	}
	traits, known := t.Traits(owner)
	if !known || len(traits.Images) == 0 {
		return namedLikePlaceholder(workload.Name)
	}
	idle := !slices.ContainsFunc(traits.Images, func(image string) bool { return !isPause(image) })
	low := traits.Priority != nil && *traits.Priority < 0
	named := namedLikePlaceholder(workload.Name) || namedLikePlaceholder(traits.PriorityClass)
	return idle && (low || named) || low && named
}

// Traits gives what an owner's pods, or its template, look like.
func (t *Tracer) Traits(owner schema.Ref) (schema.PodTraits, bool) {
	if traits, known := t.pods.traits[kube.WorkloadOf(owner).Key()]; known {
		return traits, true
	}
	return t.workloads.traitsOf(t.WorkloadOf(owner))
}

func isPause(image string) bool {
	return strings.HasPrefix(image[strings.LastIndex(image, "/")+1:], "pause")
}

func namedLikePlaceholder(name string) bool {
	// These size the placeholders, and carry their name.
	if strings.HasSuffix(name, "-autoscaler") || strings.HasSuffix(name, "-cpa") {
		return false
	}
	words := []string{"overprovision", "over-provision", "placeholder", "balloon", "headroom", "capacity-buffer", "capacity-reservation"}
	return slices.Contains(strings.Split(name, "-"), "pause") ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
