package scaledown

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// pod is one pod's life, with its set.
type pod struct {
	state.Life[kube.Pod]
	set schema.Ref
	// born and died bound the time in which it can have been a candidate. Died
	// is zero while it lives.
	born, died time.Time
}

// podsByWorkload rebuilds the pods, each workload's in order of birth.
// Deletions tell of the ends that the sightings do not show.
func podsByWorkload(sightings []schema.Object, deletions []schema.PodDeletion) map[string][]pod {
	deleted := map[string]time.Time{}
	for _, deletion := range slices.Backward(deletions) {
		deleted[schema.Ref{Namespace: deletion.Namespace, Name: deletion.Pod}.Key()] = deletion.Time
	}
	byWorkload := map[string][]pod{}
	for _, life := range state.Build[kube.Pod](sightings) {
		p := podOf(life)
		if at, ok := deleted[life.Ref.Key()]; ok && (p.died.IsZero() || at.Before(p.died)) {
			p.died = at
		}
		workload := kube.WorkloadOf(p.set).Key()
		byWorkload[workload] = append(byWorkload[workload], p)
	}
	for _, pods := range byWorkload {
		slices.SortStableFunc(pods, func(a, b pod) int { return a.born.Compare(b.born) })
	}
	return byWorkload
}

func podOf(life state.Life[kube.Pod]) pod {
	// An undated row of a table must not stand in for a manifest, which says more.
	isRow := func(v state.Version[kube.Pod]) bool { return v.Time.IsZero() && v.Sighting.Partial() }
	if fuller := slices.DeleteFunc(slices.Clone(life.Versions), isRow); len(fuller) > 0 {
		life.Versions = fuller
	}
	p := pod{Life: life}
	p.set, _ = kube.OwnerOfPod(life.Ref)
	for _, v := range life.Versions {
		if owner, ok := v.Object.Meta.Controller(); ok {
			p.set = schema.Ref{Kind: owner.Kind, Namespace: life.Ref.Namespace, Name: owner.Name}
		}
		if v.Sighting.Change == schema.ChangeCreate && v.Sighting.Subresource == "" {
			p.born = v.Time
		}
		p.born = cmp.Or(p.born, v.Object.Meta.CreationTimestamp)
		if p.died.IsZero() && !isActive(v) {
			p.died = cmp.Or(v.Time, time.Unix(1, 0)) // Undated, it ended before anything dated.
		}
	}
	return p
}

func isActive(v state.Version[kube.Pod]) bool {
	return !v.Deleted && v.Object.Status.Phase != "Succeeded" && v.Object.Status.Phase != "Failed"
}

// candidateAt gives the pod as it was at t, or false if that is not known. A
// later sighting serves if the pod's readiness has not changed since.
func (p pod) candidateAt(t time.Time) (candidate, bool) {
	v, ok := p.At(t)
	if !ok || !v.Whole {
		later := slices.IndexFunc(p.Versions, func(v state.Version[kube.Pod]) bool { return v.Whole && v.Time.After(t) })
		if later < 0 {
			return candidate{name: p.Ref.Name}, false
		}
		v = p.Versions[later]
		if v.Object.Status.Conditions.Get("Ready").LastTransitionTime.After(t) {
			return candidate{name: p.Ref.Name, node: v.Object.Spec.NodeName}, false
		}
	}
	c := candidateOf(v.Object)
	c.name, c.evidence = p.Ref.Name, v.Evidence()
	return c, true
}

// roster walks one workload's pods forward in time.
type roster struct {
	unborn, living []pod
}

// around returns the pods that can have been alive between two times, neither
// of which may be much earlier than in the call before.
func (r *roster) around(from, to time.Time) []pod {
	born := sort.Search(len(r.unborn), func(i int) bool { return r.unborn[i].born.After(to) })
	r.living, r.unborn = append(r.living, r.unborn[:born]...), r.unborn[born:]
	r.living = slices.DeleteFunc(r.living, func(p pod) bool { return !p.died.IsZero() && p.died.Before(from.Add(-Reach)) })
	return r.living
}
