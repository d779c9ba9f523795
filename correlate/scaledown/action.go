// Package scaledown explains which pods a ReplicaSet or ReplicationController
// deleted. No record states the deciding rule, so it replays the controller's
// ranking on the pods as they were.
package scaledown

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

const (
	kindReplicaSet = "ReplicaSet"
	kindController = "ReplicationController"
	// handover is how long one controller may take to act on another's write.
	handover = 10 * time.Second
	// Reach is how long after a resize its deletions may come: the controller's
	// client is throttled.
	Reach = 2 * time.Minute
)

// Evidence is one cluster's actions, each list in time order.
type Evidence struct {
	Resizes   []schema.SetResize
	Rescales  []schema.Rescale
	Deletions []schema.PodDeletion
	// Excesses are FactExcessPods.
	Excesses []schema.Fact
}

// ScaleDown is one set shrinking once.
type ScaleDown struct {
	// Workload is the set's Deployment, or the set itself.
	Set, Workload schema.Ref
	Time          time.Time
	// Request is the change of the workload's size, and Resize the Deployment
	// passing it on. Each is nil if it was not seen.
	Request *schema.Rescale
	Resize  *schema.SetResize
	Victims []schema.PodDeletion

	slack    time.Duration
	from, to *int32
	excess   *schema.Fact
	// contested is set if an HPA whose target is not known stepped down just then.
	contested bool
}

// Find gathers the sightings of each scale-down. The result is in order of
// workload and time.
func Find(in Evidence) []ScaleDown {
	bySet := map[string][]ScaleDown{}
	for _, seen := range sightings(in) {
		known := bySet[seen.Set.Key()]
		if len(known) == 0 || !known[len(known)-1].absorb(seen) {
			bySet[seen.Set.Key()] = append(known, seen)
		}
	}
	victims := map[string][]schema.PodDeletion{}
	for _, deletion := range in.Deletions {
		if IsVictim(deletion) {
			set := schema.Ref{Namespace: deletion.Namespace, Name: deletion.Owner}.Key()
			victims[set] = append(victims[set], deletion)
		}
	}
	for set, deletions := range victims {
		bySet[set] = addVictims(bySet[set], deletions)
	}
	all := slices.Concat(slices.Collect(maps.Values(bySet))...)
	slices.SortStableFunc(all, Compare)
	addRequests(all, in.Rescales)
	return all
}

// IsVictim reports whether a pod was deleted by a set that ranks its pods.
func IsVictim(deletion schema.PodDeletion) bool {
	ranks := deletion.OwnerKind == kindReplicaSet || deletion.OwnerKind == kindController
	return ranks && (deletion.Cause == schema.DeletedByScaleDown || deletion.Cause == schema.DeletedByRollout)
}

// Compare orders scale-downs by workload and time.
func Compare(a, b ScaleDown) int {
	return cmp.Or(cmp.Compare(a.Workload.Key(), b.Workload.Key()), a.Time.Compare(b.Time), cmp.Compare(a.Set.Name, b.Set.Name))
}

// sightings lists what tells of a set shrinking, in time order.
func sightings(in Evidence) []ScaleDown {
	var all []ScaleDown
	sizes := map[schema.Ref]int32{}
	for i, resize := range in.Resizes {
		set := schema.Ref{Kind: kindReplicaSet, Namespace: resize.Namespace, Name: resize.ReplicaSet}
		// Logs, which have exact times, drop no resize as Events do.
		if resize.Slack == 0 && resize.FromSize == nil && sizes[set] > resize.ToSize {
			resize.FromSize = new(sizes[set])
		}
		sizes[set] = resize.ToSize
		if resize.Direction == schema.ScaledDown {
			all = append(all, ScaleDown{
				Set:      set,
				Workload: schema.Ref{Kind: "Deployment", Namespace: resize.Namespace, Name: resize.Workload},
				Time:     resize.Time, slack: resize.Slack, from: resize.FromSize, to: &resize.ToSize, Resize: &in.Resizes[i],
			})
		}
	}
	for _, rescale := range in.Rescales {
		isSet := rescale.WorkloadKind == kindReplicaSet || rescale.WorkloadKind == kindController
		if isSet && rescale.FromSize != nil && rescale.ToSize != nil && *rescale.ToSize < *rescale.FromSize {
			set := schema.Ref{Kind: rescale.WorkloadKind, Namespace: rescale.Namespace, Name: rescale.Workload}
			all = append(all, ScaleDown{Set: set, Workload: kube.WorkloadOf(set), Time: rescale.Time, slack: rescale.Slack, from: rescale.FromSize, to: rescale.ToSize})
		}
	}
	for i, excess := range in.Excesses {
		all = append(all, ScaleDown{Set: excess.Object, Workload: kube.WorkloadOf(excess.Object), Time: excess.Time, from: excess.From, to: excess.To, excess: &in.Excesses[i]})
	}
	slices.SortStableFunc(all, func(a, b ScaleDown) int { return a.Time.Compare(b.Time) })
	return all
}

// absorb merges a later sighting, if it is of the same scale-down.
func (s *ScaleDown) absorb(later ScaleDown) bool {
	if *s.to != *later.to || later.Time.Sub(s.Time) > handover+s.slack || s.Resize != nil && later.Resize != nil {
		return false
	}
	if later.Resize != nil {
		s.Workload = later.Workload
	}
	if later.slack < s.slack {
		s.Time, s.slack = later.Time, later.slack
	}
	s.from, s.Resize, s.excess = cmp.Or(s.from, later.from), cmp.Or(s.Resize, later.Resize), cmp.Or(s.excess, later.excess)
	return true
}

// addVictims gives each deletion to the latest scale-down that can have caused
// it. A burst that fits none is a scale-down of its own.
func addVictims(known []ScaleDown, deletions []schema.PodDeletion) []ScaleDown {
	var unannounced []ScaleDown
	for _, deletion := range deletions {
		if owner := causeAmong(known, deletion); owner != nil {
			owner.Victims = append(owner.Victims, deletion)
			continue
		}
		if n := len(unannounced); n == 0 || deletion.Time.Sub(unannounced[n-1].end()) > correlate.Disorder {
			set := schema.Ref{Kind: deletion.OwnerKind, Namespace: deletion.Namespace, Name: deletion.Owner}
			unannounced = append(unannounced, ScaleDown{Set: set, Workload: kube.WorkloadOf(set), Time: deletion.Time, slack: deletion.Slack})
		}
		burst := &unannounced[len(unannounced)-1]
		burst.Victims = append(burst.Victims, deletion)
	}
	return append(known, unannounced...)
}

func causeAmong(known []ScaleDown, deletion schema.PodDeletion) *ScaleDown {
	latest := deletion.Time.Add(max(deletion.Slack-time.Nanosecond, 0))
	after := sort.Search(len(known), func(i int) bool { return known[i].Time.After(latest) })
	var found *ScaleDown
	for i := after - 1; i >= 0 && deletion.Time.Sub(known[i].Time) <= Reach+known[i].slack; i-- {
		// Of two resizes in one second, the earlier takes its victims first.
		if known[i].wantsVictim() && (found == nil || found.Time.Sub(known[i].Time) < time.Second) {
			found = &known[i]
		}
	}
	if found == nil && after < len(known) && known[after].wantsVictim() && known[after].Time.Sub(latest) <= correlate.Disorder {
		return &known[after]
	}
	return found
}

func (s *ScaleDown) wantsVictim() bool {
	return s.from == nil || len(s.Victims) < int(*s.from-*s.to)
}

// end is the time of the last deletion.
func (s *ScaleDown) end() time.Time {
	if len(s.Victims) == 0 {
		return s.Time
	}
	last := s.Victims[len(s.Victims)-1]
	return last.Time.Add(last.Slack)
}

// addRequests finds the change of the workload's size behind each scale-down.
func addRequests(all []ScaleDown, rescales []schema.Rescale) {
	byWorkload := map[string][]schema.Rescale{}
	for _, rescale := range rescales {
		byWorkload[rescale.Workload] = append(byWorkload[rescale.Workload], rescale)
	}
	for i := range all {
		s := &all[i]
		s.Request, s.contested = s.requestAmong(byWorkload[s.Workload.Name]), s.requestAmong(byWorkload[""]) != nil
		if s.Request != nil && (s.Resize == nil || !s.Resize.Rollout && s.Request.ToSize != nil && *s.Request.ToSize == *s.to) {
			s.from, s.to = cmp.Or(s.from, s.Request.FromSize), cmp.Or(s.to, s.Request.ToSize)
		}
	}
}

// requestAmong gives the latest request that accounts for the scale-down, or nil.
func (s *ScaleDown) requestAmong(requests []schema.Rescale) *schema.Rescale {
	latest := s.Time.Add(s.slack + correlate.Disorder)
	after := sort.Search(len(requests), func(i int) bool { return requests[i].Time.After(latest) })
	for i := after - 1; i >= 0 && s.Time.Sub(requests[i].Time) <= handover+requests[i].Slack; i-- {
		if s.follows(requests[i]) {
			return &requests[i]
		}
	}
	return nil
}

// follows reports whether a request accounts for the scale-down. While several
// sets are active, each takes only a share of it.
func (s *ScaleDown) follows(request schema.Rescale) bool {
	if request.WorkloadKind != "" && request.WorkloadKind != s.Workload.Kind || !correlate.SameNamespace(request.Namespace, s.Workload.Namespace) {
		return false
	}
	heading := request.Heading()
	switch {
	case heading == schema.ScaledUp:
		return false
	case s.to == nil || request.ToSize == nil || *s.to == *request.ToSize:
		return true
	}
	return heading == schema.ScaledDown && *s.to < *request.ToSize && s.Time.Sub(request.Time).Abs() <= correlate.Disorder+s.slack+request.Slack
}
