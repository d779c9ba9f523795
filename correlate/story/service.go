package story

import (
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// tellWrites tells of the subject being created, edited and deleted.
func (t *teller) tellWrites() {
	for _, life := range state.Build[kube.Workload](t.Objects) {
		created := false
		for _, v := range life.Versions {
			write, evidence := v.Sighting, []schema.Evidence{v.Evidence()}
			name := life.Ref.Kind + " " + life.Ref.Key()
			switch born := v.Object.Meta.CreationTimestamp; {
			case write.Subresource != "":
			case write.Change == schema.ChangeCreate:
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s created %s", write.Actor, name))
				created = true
			case write.Change == schema.ChangeDelete:
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s deleted %s", write.Actor, name))
			case !created && !born.IsZero():
				t.episode(link(born, "", schema.Stated, evidence, "%s was created", name))
				created = true
			}
			if edited := write.Change == schema.ChangeUpdate || write.Change == schema.ChangePatch; edited && write.Subresource == "" && !isControlPlane(write.Actor) {
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s edited %s", write.Actor, name))
			}
		}
	}
}

func isControlPlane(account string) bool {
	return strings.HasPrefix(account, "system:serviceaccount:kube-system:") || strings.HasPrefix(account, "system:kube-")
}

// tellService retells the episodes of the Service's load balancer and health
// check, and follows each removal of a node back to its cause.
func (t *teller) tellService() {
	t.tellWrites()
	for i, incident := range t.Incidents {
		if !t.ofService(incident) {
			continue
		}
		t.usedIncidents[i] = true
		t.say("%s", incident.Summary)
		if t.cause.Type == schema.CauseUnknown {
			t.cause = incident.Cause
		}
		for start, end := 0, 0; start < len(incident.Chain); start = end {
			for end < len(incident.Chain) && incident.Chain[end].Episode == incident.Chain[start].Episode {
				end++
			}
			t.episode(append(t.behind(incident.Chain[start:end]), incident.Chain[start:end]...)...)
		}
	}
}

// behind tells what emptied the nodes whose removal an episode follows from.
func (t *teller) behind(episode []schema.Link) []schema.Link {
	var links []schema.Link
	for _, step := range episode {
		for _, word := range words(step.What) {
			for _, removal := range t.removals[word] {
				if step.Time != nil && near(removal.Time.Add(-time.Minute), removal.Slack, *step.Time, Prelude) {
					links = slices.Concat(links, t.emptying(removal), []schema.Link{removed(removal)})
				}
			}
		}
	}
	slices.SortStableFunc(links, correlate.CompareLinks)
	return links
}

func (t *teller) ofService(incident schema.Incident) bool {
	return (incident.Kind == schema.LBMembership || incident.Kind == schema.HealthCheck) && incident.Subject == t.Subject.Key()
}

// memberChanges tells of a node joining and leaving load balancers between two
// times, or at any time if they are zero.
func (t *teller) memberChanges(node string, from, to time.Time) []schema.Link {
	var links []schema.Link
	for i, incident := range t.Incidents {
		for _, step := range incident.Chain {
			inSpan := to.IsZero() || step.Time != nil && !step.Time.Before(from) && !step.Time.After(to)
			if incident.Kind == schema.LBMembership && step.Lane == schema.LaneMembers && inSpan && slices.Contains(words(step.What), node) {
				t.usedIncidents[i], links = true, append(links, step)
			}
		}
	}
	return links
}
