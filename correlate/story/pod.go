package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// creationLag is how long an owner may take to create a pod that it lacks.
const creationLag = 30 * time.Second

func (t *teller) tellPod() {
	pod := t.Subject
	for _, created := range t.about(schema.FactPodCreated, pod) {
		t.tellCreation(created)
	}
	var waiting []schema.Link
	if pending := t.about(schema.FactPodPending, pod); len(pending) > 0 {
		waiting = append(waiting, stated(pending[0], schema.LanePods, "%s", strings.TrimSuffix("It fitted on no node: "+firstSentence(pending[0].Reason), ": ")))
	}
	t.episode(append(waiting, t.scaleUpsFor(func(name schema.Ref) bool { return name.Name == pod.Name })...)...)
	t.tellPreempted(func(preemptor schema.Ref) bool { return preemptor.Key() == pod.Key() })
	for _, scheduled := range t.about(schema.FactPodScheduled, pod) {
		t.episode(stated(scheduled, schema.LanePods, "The scheduler placed it on %s", scheduled.Node))
	}
	for _, restart := range t.about(schema.FactContainerRestart, pod) {
		t.episode(restarted(restart))
	}
	t.tellReadiness()
	t.tellEnd()
}

// tellPreempted tells of the pods that had to make room for the subject's.
func (t *teller) tellPreempted(own func(preemptor schema.Ref) bool) {
	victims := slices.DeleteFunc(slices.Clone(t.Deletions), func(deletion schema.PodDeletion) bool {
		return deletion.Cause != schema.DeletedByPreemption || !own(schema.ParseRef(KindPod, deletion.Detail))
	})
	for _, burst := range bursts(victims) {
		t.episode(deaths(burst))
	}
}

func (t *teller) tellCreation(created schema.Fact) {
	owner := created.Related
	if owner.Name == "" && created.Actor == "" {
		owner, _ = kube.OwnerOfPod(created.Object)
	}
	who := cmp.Or(strings.TrimSpace(owner.Kind+" "+owner.Name), created.Actor, "Something")
	born := stated(created, schema.LanePods, "%s created the pod", who)
	var links []schema.Link
	if owner.Name != "" {
		links = t.birth(owner, created.Time.Add(created.Slack), creationLag)
	}
	if len(links) > 0 {
		born.Basis = schema.ByOwner
	}
	t.episode(append(links, born)...)
	t.summary = []string{fmt.Sprintf("%s created it at %s.", who, correlate.Clock(created.Time))}
}

func (t *teller) tellEnd() {
	ended := false
	for _, deletion := range t.Deletions {
		if deletion.Pod != t.Subject.Name || !correlate.SameNamespace(deletion.Namespace, t.Subject.Namespace) {
			continue
		}
		var links []schema.Link
		links, t.cause = t.death(deletion)
		t.episode(append(links, t.aftermath(deletion)...)...)
		if ended {
			t.summary = t.summary[:len(t.summary)-1]
		}
		t.say("At %s, %s.", correlate.Clock(deletion.Time), strings.Replace(lowerArticle(links[len(links)-1].What), podOf(deletion).Key(), "it", 1))
		ended = true
	}
	switch {
	case !ended && t.finished:
		t.cause.Explanation = "its containers exited; nothing is seen to delete it."
	case !ended:
		t.say("The records do not show it ending.")
		t.cause.Explanation = "there is no deletion to explain."
	case t.cause.Type == schema.CauseUnknown:
		t.missing = append(t.missing, schema.Missing{
			What:    "Who asked for it. The API server's audit log names the account; Events, which last an hour, name a controller.",
			Command: correlate.Kubectl(t.Subject.Namespace) + " get events -o json > events.json",
		})
	}
}

func firstSentence(text string) string {
	first, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(first, ".")
}

func lowerArticle(sentence string) string {
	if rest, ok := strings.CutPrefix(sentence, "The "); ok {
		return "the " + rest
	}
	return sentence
}

func restarted(restart schema.Fact) schema.Link {
	return stated(restart, schema.LanePods, "Container %s of %s %s; the pod stayed", restart.Key, restart.Object.Name, restart.Reason)
}

// scaleUpsFor tells of the scale-ups that some of the subject's pods triggered.
func (t *teller) scaleUpsFor(own func(pod schema.Ref) bool) []schema.Link {
	var links []schema.Link
	for _, scaleUp := range t.ScaleUps {
		if slices.ContainsFunc(scaleUp.Pods, func(key string) bool {
			pod := schema.ParseRef(KindPod, key)
			return correlate.SameNamespace(pod.Namespace, t.Subject.Namespace) && own(pod)
		}) {
			links = append(links, scaledUp(scaleUp))
			t.waitedInVain = t.waitedInVain || scaleUp.Outcome == schema.OutcomeFailed
		}
	}
	return links
}
