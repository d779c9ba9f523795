package scaledown

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"backwake/correlate/manager"
	"backwake/schema"
	"backwake/schema/kube"
)

// Rule names what put one pod ahead of another.
type Rule string

// The rules in the order in which they apply, then the outcomes without one.
const (
	RuleUnscheduled  Rule = "unscheduled"
	RulePhase        Rule = "phase"
	RuleNotReady     Rule = "not-ready"
	RuleDeletionCost Rule = "deletion-cost"
	RuleColocation   Rule = "colocation"
	RuleReadyAge     Rule = "ready-age"
	RuleRestarts     Rule = "restarts"
	RuleCreationAge  Rule = "creation-age"
	// RuleUID settles two different times in one age bucket.
	RuleUID Rule = "uid"

	RuleTie     Rule = "tie"
	RuleAll     Rule = "all"
	RuleUnknown Rule = "unknown"
)

var ruleOrder = []Rule{RuleUnscheduled, RulePhase, RuleNotReady, RuleDeletionCost, RuleColocation, RuleReadyAge, RuleRestarts, RuleCreationAge, RuleUID, RuleTie, RuleAll, RuleUnknown}

func (r Rule) position() int { return slices.Index(ruleOrder, r) }

const costAnnotation = "controller.kubernetes.io/pod-deletion-cost"

// candidate is what the ranking reads of a pod.
type candidate struct {
	name, uid, node, phase    string
	scheduled, ready          bool
	readySince, created       time.Time
	cost                      int32
	restarts, sidecarRestarts int32
	// neighbours counts the workload's pods on its node, itself included.
	neighbours int
	// sketchy marks a row of `kubectl get pods`, which serves the first three
	// rules only.
	sketchy  bool
	evidence schema.Evidence
}

func candidateOf(pod kube.Pod) candidate {
	ready := pod.Status.Conditions.Get("Ready")
	c := candidate{
		name: pod.Meta.Name, uid: pod.Meta.UID, node: pod.Spec.NodeName, phase: pod.Status.Phase,
		ready: ready.Holds(), created: pod.Meta.CreationTimestamp, cost: deletionCost(pod.Meta.Annotations[costAnnotation]),
		sketchy: pod.Meta.UID == "" && len(pod.Meta.OwnerReferences) == 0 && ready.LastTransitionTime.IsZero(),
	}
	// A narrow table has no column for the node.
	c.scheduled = c.node != "" || c.sketchy && c.phase != "Pending"
	if c.ready {
		c.readySince = ready.LastTransitionTime
	}
	for _, status := range pod.Status.ContainerStatuses {
		c.restarts = max(c.restarts, status.RestartCount)
	}
	for _, status := range pod.Status.InitContainerStatuses {
		isSidecar := func(init kube.Container) bool { return init.Name == status.Name && init.RestartPolicy == "Always" }
		if slices.ContainsFunc(pod.Spec.InitContainers, isSidecar) {
			c.sidecarRestarts = max(c.sidecarRestarts, status.RestartCount)
		}
	}
	return c
}

// deletionCost reads the annotation as the controller does: "+10" and "008" are 0.
func deletionCost(annotation string) int32 {
	cost, err := strconv.ParseInt(annotation, 10, 32)
	if err != nil || strings.HasPrefix(annotation, "+") || strings.HasPrefix(annotation, "0") {
		return 0
	}
	return int32(cost)
}

// ranking is one release's comparison at one instant.
type ranking struct {
	now                                     time.Time
	colocation, cost, logarithmic, sidecars bool
}

func rankingOf(settings manager.Settings, now time.Time) ranking {
	const minorColocation, minorGatesOn, minorSidecars = 17, 22, 32
	return ranking{
		now:         now,
		colocation:  settings.Since(minorColocation),
		cost:        settings.Enabled("PodDeletionCost", minorGatesOn),
		logarithmic: settings.Enabled("LogarithmicScaleDown", minorGatesOn),
		sidecars:    settings.Since(minorSidecars),
	}
}

var phaseOrder = map[string]int{"Pending": 0, "Unknown": 1, "Running": 2}

// compare is negative if a is deleted before b, and gives the rule that ended
// the comparison. It is not transitive, as the controller's is not.
func (r ranking) compare(a, b candidate) (int, Rule) {
	switch {
	case a.scheduled != b.scheduled:
		return lacksFirst(a.scheduled), RuleUnscheduled
	case phaseOrder[a.phase] != phaseOrder[b.phase]:
		return cmp.Compare(phaseOrder[a.phase], phaseOrder[b.phase]), RulePhase
	case a.ready != b.ready:
		return lacksFirst(a.ready), RuleNotReady
	case a.sketchy || b.sketchy:
		return 0, RuleUnknown
	case r.cost && a.cost != b.cost:
		return cmp.Compare(a.cost, b.cost), RuleDeletionCost
	case r.colocation && a.neighbours != b.neighbours:
		return cmp.Compare(b.neighbours, a.neighbours), RuleColocation
	case !a.readySince.Equal(b.readySince):
		return r.youngerFirst(a.readySince, b.readySince, RuleReadyAge, cmp.Compare(a.uid, b.uid))
	case a.restarts != b.restarts:
		return cmp.Compare(b.restarts, a.restarts), RuleRestarts
	case r.sidecars && a.sidecarRestarts != b.sidecarRestarts:
		return cmp.Compare(b.sidecarRestarts, a.sidecarRestarts), RuleRestarts
	case !a.created.Equal(b.created):
		return r.youngerFirst(a.created, b.created, RuleCreationAge, cmp.Compare(a.uid, b.uid))
	}
	return 0, RuleTie
}

func lacksFirst(aHasIt bool) int {
	if aHasIt {
		return 1
	}
	return -1
}

// youngerFirst compares two different times.
func (r ranking) youngerFirst(a, b time.Time, rule Rule, uidOrder int) (int, Rule) {
	switch {
	case a.IsZero() || b.IsZero():
		return lacksFirst(!a.IsZero()), rule
	case r.logarithmic && r.bucket(a) == r.bucket(b):
		return uidOrder, RuleUID
	}
	return b.Compare(a), rule
}

// bucket is the power of two of an age in nanoseconds.
func (r ranking) bucket(t time.Time) int {
	age := r.now.Sub(t)
	if age <= 0 {
		return -1
	}
	return int(math.Log2(float64(age)))
}

// bucketEdges gives the ages that share t's bucket.
func (r ranking) bucketEdges(t time.Time) (from, to time.Duration) {
	bucket := min(max(r.bucket(t), 0), 61)
	return 1 << bucket, 2 << bucket
}

// countNeighbours gives each pod the number of related pods on its node.
func countNeighbours(pods, related []candidate) {
	onNode := map[string]int{}
	for _, pod := range related {
		onNode[pod.node]++
	}
	for i := range pods {
		pods[i].neighbours = onNode[pods[i].node]
	}
}

// choose sorts the pods once and takes the first, so ranks are not recomputed
// between victims.
func (r ranking) choose(pods []candidate, count int) (victims, survivors []candidate) {
	sorted := slices.Clone(pods)
	if count < len(sorted) {
		slices.SortStableFunc(sorted, func(a, b candidate) int {
			order, _ := r.compare(a, b)
			return order
		})
	}
	return sorted[:count], sorted[count:]
}
