package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/correlate/scaledown"
	"backwake/schema"
	"backwake/schema/kube"
)

// requested tells who changed a workload's size and, for an HPA, why.
func (t *teller) requested(rescale schema.Rescale) []schema.Link {
	for i, incident := range t.Incidents {
		if details, ok := incident.Details.(hpa.Details); ok && rescale.ByHPA() {
			if links := details.Account(rescale); len(links) > 0 {
				t.usedIncidents[i] = true
				return links
			}
		}
	}
	return []schema.Link{link(rescale.Time, schema.LaneReplicas, schema.Stated, rescale.Evidence(), "%s", scaledown.RequestWords(rescale))}
}

// shrinking tells what led to a scale-down, and returns its incident if it was replayed.
func (t *teller) shrinking(i int) ([]schema.Link, schema.Incident) {
	t.usedScaleDowns[i] = true
	s := t.ScaleDowns[i]
	var incident schema.Incident
	if at, ok := t.replayOf[replayKey(s)]; ok {
		t.usedIncidents[at], incident = true, t.Incidents[at]
	}
	switch {
	case s.Request != nil:
		return t.requested(*s.Request), incident
	case s.Resize != nil:
		return []schema.Link{resized(*s.Resize)}, incident
	}
	return nil, incident
}

func resized(resize schema.SetResize) schema.Link {
	who := "Deployment " + resize.Workload
	if resize.Rollout {
		who = "A rollout of " + who
	}
	return link(resize.Time, schema.LaneReplicas, schema.Stated, resize.Evidence(), "%s scaled ReplicaSet %s %s to %d", who, resize.ReplicaSet, resize.Direction, resize.ToSize)
}

// death tells how a pod died, from the first cause on, and gives that cause.
func (t *teller) death(deletion schema.PodDeletion) ([]schema.Link, schema.Cause) {
	died := deaths([]schema.PodDeletion{deletion})
	cause := schema.Cause{Type: schema.CauseType(deletion.Cause), Name: deletion.Actor, Confidence: schema.Proven, Explanation: lowerArticle(died.What) + "."}
	if deletion.Cause == "" {
		cause.Type, cause.Confidence, cause.Explanation = schema.CauseUnknown, schema.Unknown, "the records show the pod's end, but not who asked for it."
	}
	if i, ok := t.scaleDownOf[keyOf(deletion)]; ok {
		links, incident := t.shrinking(i)
		details, _ := incident.Details.(scaledown.Details)
		for _, victim := range details.Victims {
			if victim.Name == deletion.Pod && victim.Rule != scaledown.RuleUnknown {
				died.What, died.Basis = died.What+": "+victim.Why+" (rule "+string(victim.Rule)+")", schema.ByReplay
			}
		}
		return append(links, died), cmp.Or(incident.Cause, cause)
	}
	if removal, ok := t.drainOf(deletion); ok {
		return []schema.Link{removed(removal), died}, cause
	}
	if rescale, ok := t.statefulScaleDown(deletion); ok {
		died.Basis = schema.ByOwner
		if rescale.Actor != "" {
			cause = scaledown.RequestCause(rescale)
		}
		return append(t.requested(rescale), died), cause
	}
	return append(t.behindPreemption([]schema.PodDeletion{deletion}), died), cause
}

// statefulScaleDown finds the rescale that left a StatefulSet no room for a
// pod's ordinal.
func (t *teller) statefulScaleDown(deletion schema.PodDeletion) (schema.Rescale, bool) {
	ordinal, ok := kube.Ordinal(deletion.Pod)
	if !ok || deletion.Cause != schema.DeletedByOwner && deletion.Cause != schema.DeletedByScaleDown {
		return schema.Rescale{}, false
	}
	for _, rescale := range slices.Backward(t.Rescales) {
		if rescale.Namespace == deletion.Namespace && rescale.Workload == deletion.Owner && near(rescale.Time, rescale.Slack, deletion.Time, Prelude) {
			return rescale, rescale.ToSize != nil && ordinal >= *rescale.ToSize
		}
	}
	return schema.Rescale{}, false
}

// drainOf finds the removal for which an autoscaler evicted a pod.
func (t *teller) drainOf(deletion schema.PodDeletion) (schema.NodeRemoval, bool) {
	byAutoscaler := deletion.Actor == schema.ActorAutoscaler || deletion.Actor == schema.ActorKarpenter
	for _, removal := range slices.Backward(t.removals[deletion.Node]) {
		if deletion.Cause == schema.DeletedByEviction && byAutoscaler && near(removal.Time, removal.Slack, deletion.Time, Prelude) {
			return removal, true
		}
	}
	return schema.NodeRemoval{}, false
}

// birth tells what made an owner create pods, up to reach before a time. No
// record says which pod replaced which, so it gives nothing where the owner
// both grew and lost a pod.
func (t *teller) birth(owner schema.Ref, at time.Time, reach time.Duration) []schema.Link {
	var grew, lost []schema.Link
	workload := kube.WorkloadOf(owner)
	for _, resize := range t.Resizes {
		if resize.ReplicaSet == owner.Name && correlate.SameNamespace(resize.Namespace, owner.Namespace) && resize.Direction == schema.ScaledUp && near(resize.Time, resize.Slack, at, reach) {
			grew = []schema.Link{resized(resize)}
		}
	}
	for _, rescale := range slices.Backward(t.Rescales) {
		if rescale.Workload == workload.Name && correlate.SameNamespace(rescale.Namespace, owner.Namespace) && rescale.Heading() == schema.ScaledUp && near(rescale.Time, rescale.Slack, at, reach) {
			grew = t.requested(rescale)
			break
		}
	}
	if jobs := t.about(schema.FactJobCreated, owner); len(jobs) > 0 && near(jobs[0].Time, jobs[0].Slack, at, reach) {
		grew = []schema.Link{jobCreated(jobs[0])}
	}
	var losses []schema.PodDeletion
	for _, deletion := range t.Deletions {
		replaced := deletion.Cause != schema.DeletedByScaleDown && deletion.Cause != schema.DeletedByRollout
		if replaced && deletion.Owner == owner.Name && correlate.SameNamespace(deletion.Namespace, owner.Namespace) && near(deletion.Time, deletion.Slack, at, reach) {
			losses = append(losses, deletion)
		}
	}
	if bursts := bursts(losses); len(bursts) == 1 {
		lost = append(t.behindPreemption(bursts[0]), deaths(bursts[0]))
	}
	if len(grew) > 0 && len(losses) > 0 {
		return nil
	}
	return append(grew, lost...)
}

// behindPreemption tells where the pods that preempted others came from, if
// they all have one owner.
func (t *teller) behindPreemption(burst []schema.PodDeletion) []schema.Link {
	owners := make([]schema.Ref, len(burst))
	for i, deletion := range burst {
		owners[i], _ = kube.OwnerOfPod(schema.ParseRef(KindPod, deletion.Detail))
	}
	owner := owners[0]
	if burst[0].Cause != schema.DeletedByPreemption || owner.Name == "" || len(slices.Compact(owners)) > 1 || t.tracing[owner] {
		return nil
	}
	t.tracing[owner] = true
	defer delete(t.tracing, owner)
	return t.birth(owner, burst[0].Time, creationLag)
}

func jobCreated(job schema.Fact) schema.Link {
	who := cmp.Or(job.Actor, "Something")
	if job.Related.Name != "" {
		who = job.Related.Kind + " " + job.Related.Key()
	}
	return stated(job, schema.LanePods, "%s created Job %s", who, job.Object.Name)
}

// bursts groups the deletions that one actor made for one cause at one time.
func bursts(deletions []schema.PodDeletion) [][]schema.PodDeletion {
	const pause = 10 * time.Second
	return correlate.Runs(deletions, func(a, b schema.PodDeletion) bool {
		// One controller acts for every owner of its kind.
		sameOwner := a.Owner == b.Owner && a.Namespace == b.Namespace || !strings.Contains(deathWords[a.Cause], "{owner}")
		return a.Cause == b.Cause && a.Actor == b.Actor && sameOwner && b.Time.Sub(a.Time) <= pause
	})
}

// deathWords tell of each cause, with places for the names.
var deathWords = map[schema.DeletionCause]string{
	"":                           "{pods} was told to stop; no record says by whom",
	schema.DeletedByScaleDown:    "{owner} deleted {pods} to scale down",
	schema.DeletedByRollout:      "{owner} deleted {pods} in a rollout",
	schema.DeletedByOwner:        "{owner} deleted {pods}",
	schema.DeletedByUser:         "{actor} deleted {pods}",
	schema.DeletedByEviction:     "{actor} evicted {pods}",
	schema.DeletedByPreemption:   "The scheduler preempted {pods}",
	schema.DeletedByNodePressure: "The kubelet evicted {pods} because the node was short of {resource}",
	schema.DeletedByStorageLimit: "The kubelet evicted {pods} for going over a local storage limit",
	schema.DeletedByRejection:    "The kubelet refused to run {pods}",
	schema.DeletedForCriticalPod: "The kubelet ended {pods} to make room for a critical pod",
	schema.DeletedByDeadline:     "The kubelet ended {pods} at activeDeadlineSeconds",
	schema.DeletedByNodeShutdown: "The kubelet ended {pods} because the node was shutting down",
	schema.DeletedByTaint:        "The taint manager deleted {pods} for a NoExecute taint on the node",
	schema.DeletedByDeviceTaint:  "The device taint manager deleted {pods}",
	schema.DeletedByPodGC:        "The pod garbage collector removed {pods}, as it does once a node is gone or a pod has finished",
	schema.DeletedWithOwner:      "The garbage collector deleted {pods} because the owner was deleted",
	schema.DeletedWithNamespace:  "The namespace controller deleted {pods} with the namespace",
}

// podList names one pod or two, and counts more: their names are long.
func podList(pods []string) string {
	if len(pods) <= 2 {
		return correlate.List(pods)
	}
	return fmt.Sprintf("%s and %d more pods", pods[0], len(pods)-1)
}

// deaths tells of one burst.
func deaths(burst []schema.PodDeletion) schema.Link {
	const citedPods = 5
	first := burst[0]
	var pods, nodes, preemptors []string
	var evidence []schema.Evidence
	for i, deletion := range burst {
		pods, nodes = append(pods, podOf(deletion).Key()), append(nodes, deletion.Node)
		if deletion.Detail != "" {
			preemptors = append(preemptors, deletion.Detail)
		}
		if i < citedPods {
			evidence = append(evidence, deletion.Evidence()...)
		}
	}
	where := podList(pods)
	if len(slices.Compact(nodes)) == 1 && first.Node != "" {
		where += " on " + first.Node
	}
	what := strings.NewReplacer(
		"{pods}", where, "{resource}", cmp.Or(first.Detail, "a resource"),
		"{actor}", cmp.Or(first.Actor, "Something"), "{owner}", cmp.Or(strings.TrimSpace(first.OwnerKind+" "+first.Owner), "Its owner"),
	).Replace(deathWords[first.Cause])
	lane := schema.LanePods
	switch first.Cause {
	case schema.DeletedByEviction:
		if lane = schema.LaneEvictions; first.Detail != "" {
			what += " (" + first.Detail + ")"
		}
	case schema.DeletedByPreemption:
		if lane = schema.LanePreemptions; len(preemptors) > 0 {
			what += " for " + podList(correlate.Distinct(preemptors))
		}
	}
	return link(first.Time, lane, schema.Stated, evidence, "%s", what)
}
