package story

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/correlate/hpa"
	"backwake/correlate/scaledown"
	"backwake/schema"
	"backwake/schema/kube"
)

func (t *teller) tellWorkload(workload schema.Ref) {
	t.owned = regexp.MustCompile(cmp.Or(OwnedNames(workload), "^$"))
	end := t.tellWrites()
	isOwn := func(namespace, name string) bool {
		return correlate.SameNamespace(namespace, workload.Namespace) && (name == workload.Name || t.owned.MatchString(name))
	}
	scaled := kube.WorkloadOf(workload)
	rescales := t.tellRescales(func(rescale schema.Rescale) bool {
		named := rescale.Workload == scaled.Name && cmp.Or(rescale.WorkloadKind, scaled.Kind) == scaled.Kind
		return named && correlate.SameNamespace(rescale.Namespace, workload.Namespace) && workload == scaled
	})
	for i, s := range t.ScaleDowns {
		if isOwn(s.Set.Namespace, s.Set.Name) {
			t.episode(t.scaleDown(i)...)
		}
	}
	for _, resize := range t.Resizes {
		if isOwn(resize.Namespace, resize.ReplicaSet) && resize.Direction == schema.ScaledUp && !passesOn(resize, rescales) {
			t.episode(resized(resize))
		}
	}
	deletions := slices.DeleteFunc(slices.Clone(t.Deletions), func(d schema.PodDeletion) bool { return !isOwn(d.Namespace, d.Pod) })
	t.tellDeaths(deletions)
	t.tellPreempted(func(preemptor schema.Ref) bool { return isOwn(preemptor.Namespace, preemptor.Name) })
	for _, scaleUp := range t.scaleUpsFor(func(pod schema.Ref) bool { return t.owned.MatchString(pod.Name) }) {
		t.episode(scaleUp)
	}
	jobs := t.tellPodFacts(isOwn)
	t.summarize(jobs, len(rescales), deletions)
	if len(rescales) == 0 && len(deletions) > 0 {
		_, t.cause = t.death(deletions[len(deletions)-1])
		t.cause.Explanation = "for the last pod to end, " + t.cause.Explanation
	}
	for i, incident := range t.Incidents {
		if details, ok := incident.Details.(hpa.Details); ok && details.Target != nil && *details.Target == workload.Kind+"/"+workload.Name &&
			correlate.SameNamespace(schema.ParseRef("", incident.Subject).Namespace, workload.Namespace) {
			t.tellAutoscaler(i)
		}
	}
	t.cause = cmp.Or(end, t.cause)
}

// summarize counts a workload's turns.
func (t *teller) summarize(jobs, rescales int, deletions []schema.PodDeletion) {
	var counts []string
	if jobs > 0 {
		counts = append(counts, correlate.Count(jobs, "Job")+" starting")
	}
	if rescales > 0 {
		counts = append(counts, correlate.Count(rescales, "change")+" of size")
	}
	if len(deletions) > 0 {
		counts = append(counts, fmt.Sprintf("%s ending (%s)", correlate.Count(len(deletions), "pod"), countCauses(deletions)))
	}
	t.say("The records show %s.", cmp.Or(correlate.List(counts), "no change of size and no pod ending"))
}

func (t *teller) tellHPA() {
	t.tellWrites()
	var target string
	isOwn := func(rescale schema.Rescale) bool {
		return rescale.HPA == t.Subject.Name && correlate.SameNamespace(rescale.Namespace, t.Subject.Namespace)
	}
	if i := slices.IndexFunc(t.Rescales, isOwn); i >= 0 {
		target = t.Rescales[i].Workload
	}
	t.tellRescales(func(rescale schema.Rescale) bool {
		return isOwn(rescale) || target != "" && rescale.Workload == target && correlate.SameNamespace(rescale.Namespace, t.Subject.Namespace)
	})
	for i, incident := range t.Incidents {
		if incident.Kind == schema.HPAScaling && incident.Subject == t.Subject.Key() {
			t.summary = nil
			t.tellAutoscaler(i)
			t.cause, t.missing = incident.Cause, nil
		}
	}
}

// tellAutoscaler ends the story with what an HPA's incident concludes.
func (t *teller) tellAutoscaler(i int) {
	incident := t.Incidents[i]
	t.usedIncidents[i] = true
	t.say("%s. %s", incident.Title, incident.Summary)
	if details, _ := incident.Details.(hpa.Details); details.Holding != nil {
		t.episode(incident.Chain[len(incident.Chain)-1])
	}
	if incident.Severity == schema.SeverityProblem {
		t.cause = incident.Cause
	}
}

// tellRescales gives each of the chosen rescales an episode, with what came of it.
func (t *teller) tellRescales(chosen func(schema.Rescale) bool) []schema.Rescale {
	following := map[string][]int{}
	for i, s := range t.ScaleDowns {
		if s.Request != nil {
			following[rescaleKey(*s.Request)] = append(following[rescaleKey(*s.Request)], i)
		}
	}
	rescales := slices.DeleteFunc(slices.Clone(t.Rescales), func(rescale schema.Rescale) bool { return !chosen(rescale) })
	for _, rescale := range rescales {
		links := t.requested(rescale)
		for _, i := range following[rescaleKey(rescale)] {
			links = append(links, t.scaleDown(i)...)
		}
		t.episode(links...)
	}
	if len(rescales) > 0 {
		last := rescales[len(rescales)-1]
		t.cause = scaledown.RequestCause(last)
		t.cause.Explanation = "in the last change, " + t.cause.Explanation
	}
	return rescales
}

func rescaleKey(rescale schema.Rescale) string {
	return strings.Join([]string{rescale.Time.String(), rescale.Namespace, rescale.Workload, correlate.Size(rescale.ToSize)}, " ")
}

// scaleDown tells of one from its request to the removal of the nodes that it emptied.
func (t *teller) scaleDown(i int) []schema.Link {
	links, incident := t.shrinking(i)
	victims := t.ScaleDowns[i].Victims
	if len(victims) == 0 {
		return links
	}
	died := deaths(victims)
	if details, ok := incident.Details.(scaledown.Details); ok && details.Explained() {
		died.What, died.Basis = died.What+": "+details.Reasons(), schema.ByReplay
	}
	links = append(links, died)
	for _, victim := range victims {
		t.told[victimTold(victim)] = true
		links = append(links, t.aftermath(victim)...)
	}
	return links
}

func victimTold(deletion schema.PodDeletion) string {
	return deletion.Time.String() + " " + podOf(deletion).Key()
}

// passesOn reports whether a set only grew by one of its Deployment's rescales.
func passesOn(resize schema.SetResize, rescales []schema.Rescale) bool {
	return slices.ContainsFunc(rescales, func(rescale schema.Rescale) bool {
		return rescale.ToSize != nil && *rescale.ToSize == resize.ToSize && near(rescale.Time, rescale.Slack, resize.Time.Add(resize.Slack), creationLag)
	})
}

// tellDeaths gives each burst of deletions that has not been told an episode.
func (t *teller) tellDeaths(deletions []schema.PodDeletion) {
	untold := slices.DeleteFunc(slices.Clone(deletions), func(deletion schema.PodDeletion) bool { return t.told[victimTold(deletion)] })
	for _, burst := range bursts(untold) {
		links, _ := t.death(burst[0])
		if len(burst) > 1 {
			links[len(links)-1] = deaths(burst)
			if burst[0].Cause == schema.DeletedByPreemption {
				links = append(t.behindPreemption(burst), deaths(burst))
			}
		}
		for _, deletion := range burst {
			links = append(links, t.aftermath(deletion)...)
		}
		t.episode(links...)
	}
}

// tellPodFacts tells of a workload's Jobs and of its containers' restarts, and
// counts the Jobs.
func (t *teller) tellPodFacts(isOwn func(namespace, name string) bool) (jobs int) {
	seen := map[factKey]bool{}
	for _, fact := range t.Facts {
		key := factKey{fact.Kind, fact.Object.Name}
		if seen[key] || !isOwn(fact.Object.Namespace, fact.Object.Name) {
			continue
		}
		seen[key] = true
		switch fact.Kind {
		case schema.FactJobCreated:
			t.episode(jobCreated(t.about(fact.Kind, fact.Object)[0]))
			jobs++
		case schema.FactContainerRestart:
			for _, restart := range t.about(fact.Kind, fact.Object) {
				t.episode(restarted(restart))
			}
		}
	}
	return jobs
}
