package story

import (
	"cmp"
	"fmt"
	"slices"

	"backwake/correlate"
	"backwake/correlate/membership"
	"backwake/schema"
)

// memberChange is one change of one load balancer.
type memberChange struct {
	membership.Change
	// balancer is its Service, or else its own name, and incident the place of
	// the incident that tells of it.
	balancer string
	incident int
}

func memberChanges(incidents []schema.Incident) []memberChange {
	var changes []memberChange
	for i, incident := range incidents {
		details, _ := incident.Details.(membership.Details)
		for _, change := range details.Changes {
			changes = append(changes, memberChange{change, *cmp.Or(details.Service, &incident.Subject), i})
		}
	}
	return changes
}

// changed tells of a change, and of the members that matter to the story.
func (t *teller) changed(change memberChange, members []string) schema.Link {
	t.usedIncidents[change.incident] = true
	words := map[schema.LBAction]string{schema.LBAdd: "%s added %s to", schema.LBRemove: "%s removed %s from", schema.LBSet: "%s set %s as the members of"}
	what := fmt.Sprintf(words[change.Action], cmp.Or(change.Actor.Name, string(change.Actor.Type)), cmp.Or(correlate.List(members), "none"))
	what += " the load balancer of " + change.balancer
	if change.Reason != "" {
		what += ": " + change.Reason
	}
	return schema.Link{Time: change.Time, What: what, Basis: schema.Stated, Evidence: change.Evidence, Lane: schema.LaneMembers}
}

// follows reports whether a controller took a node out of a load balancer
// because of its removal, which begins with a taint.
func (c memberChange) follows(removal schema.NodeRemoval) bool {
	automatic := c.Actor.Type != schema.CallerUser && c.Actor.Type != schema.CallerTerraform
	return automatic && c.Action == schema.LBRemove && c.Time != nil && slices.Contains(c.Members, removal.Node) &&
		near(removal.Time.Add(-taintLead), removal.Slack, *c.Time, Prelude)
}

// tellService tells of each change of the Service's load balancer, and follows
// a node's removal back to its cause.
func (t *teller) tellService() {
	t.tellWrites()
	for _, change := range t.changes {
		if change.balancer != t.Subject.Key() {
			continue
		}
		var links []schema.Link
		for _, member := range change.Members {
			for _, removal := range t.removals[member] {
				if change.follows(removal) {
					links = slices.Concat(links, t.emptying(removal), t.retirement(removal))
				}
			}
		}
		t.episode(append(links, t.changed(change, change.Members))...)
	}
	for i, incident := range t.Incidents {
		isCheck := incident.Kind == schema.HealthCheck && incident.Subject == t.Subject.Key()
		details, _ := incident.Details.(membership.Details)
		if !isCheck && *cmp.Or(details.Service, new("")) != t.Subject.Key() {
			continue
		}
		t.usedIncidents[i] = true
		t.say("%s", incident.Summary)
		if t.cause.Type == schema.CauseUnknown {
			t.cause = incident.Cause
		}
		if isCheck {
			t.episode(incident.Chain...)
		}
	}
}
