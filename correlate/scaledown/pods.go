package scaledown

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// namesakeGap is how long before a pod's birth an end is surely that of another pod of its name.
const namesakeGap = time.Hour

// Pods is what the ranking needs of some pods' lives. The zero value holds none.
type Pods struct {
	// byWorkload holds each workload's pods.
	byWorkload map[string][]*pod
}

// pod is one pod's life, with its set.
type pod struct {
	ref, set schema.Ref
	// setUID tells apart the sets of one name. It is empty for a pod that has had several.
	setUID string
	// born and died bound the time in which it can have been a candidate. Died
	// is zero while it lives.
	born, died time.Time
	// phases is never empty, and is in time order.
	phases []phase
}

// phase is a pod from one sighting until the next.
type phase struct {
	from time.Time
	// whole is as in state.Version.
	whole        bool
	readyChanged time.Time
	candidate
}

// Add rebuilds some pods from all of their sightings, which it does not keep.
func (all *Pods) Add(sightings []schema.Object) {
	if all.byWorkload == nil {
		all.byWorkload = map[string][]*pod{}
	}
	for _, life := range state.Build[kube.Pod](sightings) {
		p := podOf(life)
		workload := kube.WorkloadOf(p.set).Key()
		all.byWorkload[workload] = append(all.byWorkload[workload], p)
	}
}

// settle puts each workload's pods in order of birth, and gives them the ends
// that their sightings do not show.
func (all *Pods) settle(deletions []schema.PodDeletion) map[string][]*pod {
	deleted := map[[2]string][]time.Time{}
	for _, deletion := range deletions {
		name := [2]string{deletion.Namespace, deletion.Pod}
		deleted[name] = append(deleted[name], deletion.Time)
	}
	for _, pods := range all.byWorkload {
		for _, p := range pods {
			for _, at := range deleted[[2]string{p.ref.Namespace, p.ref.Name}] {
				ofNamesake := !at.IsZero() && at.Before(p.born.Add(-namesakeGap))
				if !ofNamesake && (p.died.IsZero() || at.Before(p.died)) {
					p.died = at
				}
			}
		}
		slices.SortStableFunc(pods, func(a, b *pod) int { return a.born.Compare(b.born) })
		for _, namesakes := range correlate.GroupBy(pods, func(p *pod) string { return p.set.Name }) {
			endWithSets(namesakes)
		}
	}
	return all.byWorkload
}

// endWithSets ends the pods of a set that was made anew, unless they are seen
// after that. The pods' sets have one name, and they are in order of birth.
func endWithSets(pods []*pod) {
	var renewals []time.Time
	known := map[string]bool{"": true}
	for _, p := range pods {
		if !known[p.setUID] {
			known[p.setUID], renewals = true, append(renewals, p.born)
		}
	}
	for _, p := range pods {
		seen := correlate.Later(p.born, p.lastSeen())
		next := sort.Search(len(renewals), func(i int) bool { return renewals[i].After(seen) })
		if p.died.IsZero() && p.setUID != "" && !p.lastSeen().IsZero() && next < len(renewals) {
			p.died = renewals[next]
		}
	}
}

func (p *pod) lastSeen() time.Time { return p.phases[len(p.phases)-1].from }

func podOf(life state.Life[kube.Pod]) *pod {
	// An undated row of a table must not stand in for a manifest, which says more.
	isRow := func(v state.Version[kube.Pod]) bool { return v.Time.IsZero() && v.Partial }
	if fuller := slices.DeleteFunc(slices.Clone(life.Versions), isRow); len(fuller) > 0 {
		life.Versions = fuller
	}
	p := &pod{ref: life.Ref, phases: make([]phase, 0, len(life.Versions))}
	p.set, _ = kube.OwnerOfPod(life.Ref)
	var setUIDs []string
	for _, v := range life.Versions {
		if owner, ok := v.Object.Meta.Controller(); ok {
			setUIDs = append(setUIDs, owner.UID)
			p.set = schema.Ref{Kind: owner.Kind, Namespace: life.Ref.Namespace, Name: owner.Name}
		}
		c := candidateOf(v.Object)
		c.name, c.evidence = life.Ref.Name, v.Evidence()
		p.phases = append(p.phases, phase{v.Time, v.Whole, v.Object.Status.Conditions.Get("Ready").LastTransitionTime, c})
		if v.Sighting.Change == schema.ChangeCreate && v.Sighting.Subresource == "" {
			p.born = v.Time
		}
		p.born = cmp.Or(p.born, v.Object.Meta.CreationTimestamp)
		if p.died.IsZero() && !isActive(v) {
			p.died = cmp.Or(v.Time, time.Unix(1, 0)) // Undated, it ended before anything dated.
		}
	}
	if setUIDs = slices.Compact(setUIDs); len(setUIDs) == 1 {
		p.setUID = setUIDs[0]
	}
	return p
}

func isActive(v state.Version[kube.Pod]) bool {
	return !v.Deleted && v.Object.Status.Phase != "Succeeded" && v.Object.Status.Phase != "Failed"
}

// candidateAt gives the pod as it was at t, or false if that is not known. A
// later sighting serves if the pod's readiness has not changed since.
func (p *pod) candidateAt(t time.Time) (candidate, bool) {
	next := sort.Search(len(p.phases), func(i int) bool { return p.phases[i].from.After(t) })
	if next > 0 && p.phases[next-1].whole {
		return p.phases[next-1].candidate, true
	}
	i := slices.IndexFunc(p.phases[next:], func(later phase) bool { return later.whole })
	if i < 0 {
		return candidate{name: p.ref.Name}, false
	}
	if later := p.phases[next+i]; later.readyChanged.After(t) {
		return candidate{name: p.ref.Name, node: later.node}, false
	}
	return p.phases[next+i].candidate, true
}

// roster walks one workload's pods forward in time.
type roster struct {
	unborn, living []*pod
}

// around returns the pods that can have been alive between two times, neither
// of which may be much earlier than in the call before.
func (r *roster) around(from, to time.Time) []*pod {
	born := sort.Search(len(r.unborn), func(i int) bool { return r.unborn[i].born.After(to) })
	r.living, r.unborn = append(r.living, r.unborn[:born]...), r.unborn[born:]
	r.living = slices.DeleteFunc(r.living, func(p *pod) bool { return !p.died.IsZero() && p.died.Before(from.Add(-Reach)) })
	return r.living
}
