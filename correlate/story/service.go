package story

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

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

// memberChanges lists the changes of every load balancer in order of time.
func memberChanges(incidents []schema.Incident) []memberChange {
	var changes []memberChange
	for i, incident := range incidents {
		details, _ := incident.Details.(membership.Details)
		for _, change := range details.Changes {
			changes = append(changes, memberChange{change, *cmp.Or(details.Service, &incident.Subject), i})
		}
	}
	slices.SortStableFunc(changes, func(a, b memberChange) int {
		return correlate.CompareLinks(schema.Link{Time: a.Time}, schema.Link{Time: b.Time})
	})
	return changes
}

// alike splits changes, which are in order of time, into those that one actor
// made in one go.
func alike(changes []memberChange) [][]memberChange {
	const pause = 5 * time.Second
	return correlate.Runs(changes, func(a, b memberChange) bool {
		together := a.Time != nil && b.Time != nil && b.Time.Sub(*a.Time) <= pause
		return together && a.Action == b.Action && a.Actor == b.Actor && *cmp.Or(a.TriggerType, new(membership.TriggerType)) == *cmp.Or(b.TriggerType, new(membership.TriggerType))
	})
}

// changed tells of alike changes: of one node's part in them, or else of all.
func (t *teller) changed(node string, changes ...memberChange) schema.Link {
	var members, balancers, reasons []string
	var evidence []schema.Evidence
	for _, change := range changes {
		t.usedIncidents[change.incident] = true
		members, balancers, reasons = append(members, change.Members...), append(balancers, change.balancer), append(reasons, change.Reason)
		evidence = append(evidence, change.Cited.Evidence()...)
	}
	first := changes[0]
	who := cmp.Or(first.Actor.Name, string(first.Actor.Type))
	if first.Actor.Type.Reconciles() {
		who = "The " + string(first.Actor.Type)
	}
	words := map[schema.LBAction]string{schema.LBAdd: "%s added %s to", schema.LBRemove: "%s removed %s from", schema.LBSet: "%s set %s as the members of"}[first.Action]
	if node != "" && first.Action == schema.LBSet {
		words = "%s listed %s among the members of"
	}
	balancers = correlate.Distinct(balancers)
	what := fmt.Sprintf(words+" the %s of %s", who, cmp.Or(node, correlate.List(correlate.Distinct(members)), "none"),
		english.PluralWord(len(balancers), "load balancer", ""), correlate.List(balancers))
	if first.Reason != "" {
		what += ": " + first.Reason
		if node == "" && len(correlate.Distinct(reasons)) > 1 {
			what += ", and so on"
		}
	}
	return schema.Link{Time: first.Time, What: what, Basis: schema.Stated, Evidence: correlate.Distinct(evidence), Lane: schema.LaneMembers}
}

// changesWhere lists the changes that pass a test.
func (t *teller) changesWhere(passes func(memberChange) bool) []memberChange {
	return slices.DeleteFunc(slices.Clone(t.changes), func(change memberChange) bool { return !passes(change) })
}

// follows reports whether a controller took a node out of a load balancer
// because of its removal, which begins with a taint.
func (c memberChange) follows(removal schema.NodeRemoval) bool {
	automatic := c.Actor.Type != schema.CallerUser && c.Actor.Type != schema.CallerTerraform
	return automatic && c.Action == schema.LBRemove && c.Time != nil && slices.Contains(c.Members, removal.Node) &&
		near(removal.Time.Add(-taintLead), removal.Slack, *c.Time, Prelude)
}

// behind tells of the removals of nodes that a change follows from.
func (t *teller) behind(change memberChange) []schema.Link {
	var links []schema.Link
	for _, member := range change.Members {
		for _, removal := range t.removals[member] {
			if change.follows(removal) {
				links = slices.Concat(links, t.emptying(removal), t.retirement(removal))
			}
		}
	}
	return links
}

// tellService tells of each change of the Service's load balancer, and follows
// a node's removal back to its cause.
func (t *teller) tellService() {
	t.tellWrites()
	for _, changes := range alike(t.changesWhere(func(change memberChange) bool { return change.balancer == t.Subject.Key() })) {
		var links []schema.Link
		for _, change := range changes {
			links = append(links, t.behind(change)...)
		}
		t.episode(append(links, t.changed("", changes...))...)
	}
	var balancers, checks []schema.Incident
	for i, incident := range t.Incidents {
		isCheck := incident.Kind == schema.HealthCheck && incident.Subject == t.Subject.Key()
		details, _ := incident.Details.(membership.Details)
		if !isCheck && *cmp.Or(details.Service, new("")) != t.Subject.Key() {
			continue
		}
		t.usedIncidents[i] = true
		if t.cause.Type == schema.CauseUnknown {
			t.cause = incident.Cause
		}
		if isCheck {
			t.episode(incident.Chain...)
			checks = append(checks, incident)
		} else {
			balancers = append(balancers, incident)
		}
	}
	t.sayOfBalancers(balancers)
	for _, check := range checks {
		t.say("%s", check.Summary)
	}
}

// sayOfBalancers names them if there are several. A Service has one for each
// port or zone, and a new one each time that it is made.
func (t *teller) sayOfBalancers(balancers []schema.Incident) {
	if len(balancers) == 1 {
		t.say("%s", balancers[0].Summary)
		return
	}
	for _, same := range correlate.GroupBy(balancers, func(incident schema.Incident) string { return incident.Summary }) {
		names := make([]string, len(same))
		for i, incident := range same {
			names[i] = incident.Subject
		}
		t.say("%s %s: %s", english.PluralWord(len(same), "Load balancer", "Each of the load balancers"), correlate.List(names), same[0].Summary)
	}
}
