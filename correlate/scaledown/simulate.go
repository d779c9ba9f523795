package scaledown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/schema"
	"backwake/schema/kube"
)

// Simulation asks which pods would go.
type Simulation struct {
	Pods []schema.Object
	// Workload names a Deployment, ReplicaSet or ReplicationController. Its
	// namespace may be empty.
	Workload schema.Ref
	To       int32
	// At is the time of the scale-down. It is taken to be at least a second
	// after the latest that the pods state.
	At time.Time
}

// Simulate ranks a workload's pods as its set would.
func Simulate(sim Simulation) (correlate.Findings, error) {
	pods, siblings, err := sim.pods()
	if err != nil {
		return correlate.Findings{}, err
	}
	if int(sim.To) >= len(pods) {
		return correlate.Findings{}, fmt.Errorf("%s has %s, so none would be deleted; give --to below %d", sim.Workload.Key(), correlate.Count(len(pods), "active pod"), len(pods))
	}
	at := sim.At
	for _, p := range siblings {
		if latest := p.lastSeen(); !latest.IsZero() && !latest.Before(at) {
			at = latest.Add(time.Second)
		}
	}
	set := pods[0].set
	set.Kind = cmp.Or(set.Kind, kindReplicaSet)
	l := lineup{ranking: rankingOf(manager.Defaults(), at)}
	candidates := lastStates(pods)
	if set.Kind == kindReplicaSet && kube.WorkloadOf(set) != set {
		countNeighbours(candidates, lastStates(siblings))
	}
	l.victims, l.survivors = l.choose(candidates, len(pods)-int(sim.To))
	for _, victim := range l.victims {
		l.verdicts = append(l.verdicts, l.judge(victim, l.survivors, candidates))
	}
	drift := l.drift(candidates)
	incident := l.withoutGuesses().prediction(set, int32(len(pods)), sim.To)
	incident.Notes = append(drift, incident.Notes...)
	assumed := "A current Kubernetes release."
	if !at.IsZero() {
		assumed = fmt.Sprintf("A current Kubernetes release, scaling down at %s UTC. Use --at for another time.", correlate.Clock(at))
	}
	return correlate.Findings{Incidents: []schema.Incident{incident}, Assumptions: []string{assumed}}, nil
}

// drift warns when waiting would change the victims, as pods move into other
// age buckets.
func (l lineup) drift(pods []candidate) []string {
	const longestWait = 7 * 24 * time.Hour
	names := func(pods []candidate) []string {
		all := make([]string, len(pods))
		for i, p := range pods {
			all[i] = p.name
		}
		slices.Sort(all)
		return all
	}
	later := l.ranking
	for wait := time.Minute; wait < longestWait && l.decidedBy(RuleReadyAge, RuleCreationAge, RuleUID); wait *= 2 {
		later.now = l.now.Add(wait)
		if victims, _ := later.choose(pods, len(l.victims)); !slices.Equal(names(victims), names(l.victims)) {
			return []string{fmt.Sprintf("The choice depends on when you scale: %s later it would be %s.", correlate.Duration(wait), correlate.List(names(victims)))}
		}
	}
	return nil
}

// withoutGuesses leaves out the victims that were picked only for lack of data.
func (l lineup) withoutGuesses() lineup {
	sure := lineup{ranking: l.ranking, survivors: l.survivors}
	for i, v := range l.verdicts {
		if v.rule == RuleUnknown {
			sure.survivors = append(sure.survivors, l.victims[i])
		} else {
			sure.victims, sure.verdicts = append(sure.victims, l.victims[i]), append(sure.verdicts, v)
		}
	}
	return sure
}

// withNamespaces gives the rows of a table the namespace that another sighting
// of the same pod states.
func withNamespaces(sightings []schema.Object) []schema.Object {
	namespaces := map[string]string{}
	for _, seen := range sightings {
		namespaces[seen.Ref.Name] = max(namespaces[seen.Ref.Name], seen.Ref.Namespace)
	}
	placed := slices.Clone(sightings)
	for i, seen := range placed {
		placed[i].Ref.Namespace = cmp.Or(seen.Ref.Namespace, namespaces[seen.Ref.Name])
	}
	return placed
}

// pods returns the set's active pods, and those of its whole workload.
func (sim Simulation) pods() (own, siblings []*pod, err error) {
	var all Pods
	all.Add(withNamespaces(sim.Pods))
	byWorkload := all.settle(nil)
	workloads := slices.Sorted(maps.Keys(byWorkload))
	var sets []string
	for _, workload := range workloads {
		active := slices.DeleteFunc(byWorkload[workload], func(p *pod) bool { return !p.died.IsZero() })
		for _, p := range active {
			if sim.selects(p.set) {
				own, siblings, sets = append(own, p), active, append(sets, p.set.Key())
			}
		}
	}
	slices.Sort(sets)
	switch sets = slices.Compact(sets); {
	case len(sim.Pods) == 0:
		return nil, nil, fmt.Errorf("the input holds no pods; give the output of `%s get pods -o json`", correlate.Kubectl(sim.Workload.Namespace))
	case len(own) == 0:
		return nil, nil, fmt.Errorf("the input holds no active pod of %s; it has pods of %s", sim.Workload.Key(), cmp.Or(correlate.List(slices.DeleteFunc(workloads, func(name string) bool { return name == "" })), "no workload"))
	case len(sets) > 1:
		return nil, nil, fmt.Errorf("%s has pods in several sets, as during a rollout; name one of %s with --workload", sim.Workload.Key(), correlate.List(sets))
	case !slices.Contains([]string{"", kindReplicaSet, kindController}, own[0].set.Kind):
		return nil, nil, fmt.Errorf("%s is a %s, and only ReplicaSets and ReplicationControllers rank their pods; a StatefulSet deletes its highest ordinal first", sets[0], own[0].set.Kind)
	}
	slices.SortFunc(own, func(a, b *pod) int { return cmp.Compare(a.ref.Name, b.ref.Name) })
	return own, siblings, nil
}

func (sim Simulation) selects(set schema.Ref) bool {
	inNamespace := sim.Workload.Namespace == "" || set.Namespace == "" || set.Namespace == sim.Workload.Namespace
	return inNamespace && (set.Name == sim.Workload.Name || kube.WorkloadOf(set).Name == sim.Workload.Name)
}

func lastStates(pods []*pod) []candidate {
	candidates := make([]candidate, len(pods))
	for i, p := range pods {
		candidates[i], _ = p.candidateAt(p.lastSeen())
	}
	return candidates
}

func (l lineup) prediction(set schema.Ref, from, to int32) schema.Incident {
	workload, details := kube.WorkloadOf(set), l.details(set, &from, &to)
	incident := schema.Incident{
		Kind: schema.ReplicaScaleDown, Severity: schema.SeverityInfo, Subject: workload.Key(), Key: set.Name,
		Title:   "If " + workload.Key() + " scaled down" + sizeWords(&from, &to),
		Summary: fmt.Sprintf("%s %s %s", set.Kind, set.Name, details.summary("would delete")),
		Cause:   schema.Cause{Type: CauseUser, Confidence: schema.Proven, Explanation: fmt.Sprintf("in this simulation the size is set to %d.", to)},
		Notes:   l.notes(manager.Defaults()), Details: details,
	}
	if to > 0 {
		incident.Fixes = l.fixes(workload)
	}
	for i, victim := range l.victims {
		incident.Chain = append(incident.Chain, schema.Link{
			What: fmt.Sprintf("It would delete %s: %s", victim.name, l.verdicts[i].why), Basis: schema.ByReplay,
			Evidence: []schema.Evidence{victim.evidence}, Lane: schema.LanePods, Episode: 1,
		})
	}
	if slices.ContainsFunc(l.verdicts, func(v verdict) bool { return len(v.tiedWith) > 0 }) {
		incident.Notes = slices.Insert(incident.Notes, 0, "Where pods tie, the pod named is only one of those that may go.")
	}
	if unnamed := details.unnamed(); unnamed > 0 {
		rest := fmt.Sprintf("Which %d of the remaining pods would go turns on UIDs, Ready times and deletion costs, which the input lacks.", unnamed)
		if incident.Summary += " " + rest; len(l.victims) == 0 {
			incident.Summary = rest
		}
		incident.Missing = []schema.Missing{{What: "The whole pods, which the ranking needs.", Command: correlate.Kubectl(set.Namespace) + " get pods -o json > pods.json"}}
	}
	return incident
}
