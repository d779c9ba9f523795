package membership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

func (s *story) incident() schema.Incident {
	incident := schema.Incident{
		Kind: schema.LBMembership, Severity: schema.SeverityProblem, Subject: cmp.Or(s.balancer, s.service, "unnamed load balancer"), Key: s.scope,
		Chain: s.chain(), Notes: s.notes(), RuledOut: s.ruledOut(), Fixes: s.fixes(), Missing: s.missing(), Details: s.details(),
	}
	switch failure := s.worstFailure(); {
	case len(s.reverts) > 0:
		s.tellReverts(&incident)
	case len(s.purges) > 0:
		s.tellPurges(&incident)
	case failure != nil:
		s.tellFailure(&incident, failure)
	case s.emptied != nil || s.foundNoNodes() != nil:
		s.tellEmptiness(&incident)
	default:
		s.tellChanges(&incident)
	}
	if len(s.points) > 1 {
		incident.Series = &schema.Series{Lane: schema.LaneMembers, Points: s.points}
	}
	incident.Start, incident.End = s.span()
	return incident
}

// label names the load balancer in a sentence.
func (s *story) label() string {
	switch {
	case s.service != "" && s.kind == schema.MemberGroups:
		return "the backend service of " + s.service
	case s.service != "":
		return "the load balancer of " + s.service
	case s.ingress != "":
		return "the load balancer of Ingress " + s.ingress
	case s.balancer != "":
		return "load balancer " + s.balancer
	}
	return "an unnamed load balancer"
}

func (s *story) span() (start, end *time.Time) {
	var times []time.Time
	for _, c := range s.changes {
		times = append(times, c.Time)
	}
	for _, f := range s.failures {
		times = append(times, f.first.Time, f.last.Time)
	}
	for _, operation := range s.unlisted {
		times = append(times, operation.Time)
	}
	for _, step := range s.steps {
		times = append(times, step.Time)
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) == 0 {
		return nil, nil
	}
	return schema.When(slices.MinFunc(times, time.Time.Compare)), schema.When(slices.MaxFunc(times, time.Time.Compare))
}

// mostFrequent gives the party that comes most often; of equals, the earliest to get there.
func mostFrequent[T any](items []T, partyOf func(T) schema.Party) (party schema.Party, count int) {
	counts := map[string]int{}
	for _, item := range items {
		key := string(partyOf(item).Type) + " " + shortName(partyOf(item))
		if counts[key]++; counts[key] > count {
			party, count = partyOf(item), counts[key]
		}
	}
	return party, count
}

func undoer(r *revert) schema.Party { return r.undoing.Party }
func doer(r *revert) schema.Party   { return r.done.Party }

// causeOf blames a party as surely as the records name it.
func causeOf(party schema.Party, explanation string) schema.Cause {
	cause := schema.Cause{Type: schema.CauseType(party.Type), Name: party.Who(), Confidence: schema.Proven, Explanation: explanation}
	switch {
	case party.Type == schema.CallerUnknown, party.Type == schema.CallerAutoscaler, party.Type == schema.CallerKarpenter:
		cause.Type, cause.Confidence = schema.CauseUnknown, schema.Unknown
	case party.Inferred:
		cause.Confidence = schema.Likely
	}
	return cause
}

func capital(sentence string) string {
	if rest, ok := strings.CutPrefix(sentence, "the "); ok {
		return "The " + rest
	}
	if rest, ok := strings.CutPrefix(sentence, "an "); ok {
		return "An " + rest
	}
	return sentence
}

func times(count int) string {
	return cmp.Or(map[int]string{1: "once", 2: "twice"}[count], fmt.Sprintf("%d times", count))
}

func (s *story) tellReverts(incident *schema.Incident) {
	restorer, count := mostFrequent(s.reverts, undoer)
	remover, _ := mostFrequent(s.reverts, doer)
	members := correlate.List(s.restored())
	if pools := s.affectedPools(); len(pools) > 0 {
		members += " (" + inPools(pools) + ")"
	}
	gaps := make([]time.Duration, len(s.reverts))
	for i, r := range s.reverts {
		gaps[i] = r.undoing.Time.Sub(r.done.Time)
	}
	after := correlate.Duration(slices.Min(gaps))
	if longest := correlate.Duration(slices.Max(gaps)); longest != after {
		after += " to " + longest
	}
	incident.Title = "Removed members come back into " + s.label()
	incident.Summary = fmt.Sprintf("%s removed %s. %s put them back %s, after %s.", capital(nameOf(remover)), members, capital(nameOf(restorer)), times(count), after)
	if others := len(s.reverts) - count; others > 0 {
		incident.Summary += fmt.Sprintf(" Others did so %s.", times(others))
	}
	incident.Cause = causeOf(restorer, s.mechanism(restorer))
}

// mechanism says why a party undoes what others do.
func (s *story) mechanism(party schema.Party) string {
	switch {
	case party.Type.Reconciles() && s.kind == schema.MemberPods:
		return nameOf(party) + " makes the members equal to the Service's endpoints on every sync."
	case party.Type.Reconciles() && s.kind == schema.MemberGroups:
		return nameOf(party) + " writes the whole list of backends on every sync."
	case party.Type.Reconciles():
		return nameOf(party) + " makes the members equal to the eligible nodes of every pool on each sync, wherever the Pods run."
	case party.Type == schema.CallerTerraform:
		return nameOf(party) + " makes the members match its configuration on every apply."
	case party.Type == schema.CallerCloudAutoscaling:
		return "an autoscaling group is attached to the load balancer, and registers its own machines."
	case party.Type == schema.CallerUser:
		return nameOf(party) + " made the calls" + using(party) + "."
	}
	return nameOf(party) + " made the calls; the records do not show what runs under that account."
}

func using(party schema.Party) string {
	if party.Tool == "" || party.Type != schema.CallerUser {
		return ""
	}
	return " with " + party.Tool
}

func (s *story) tellPurges(incident *schema.Incident) {
	remover, count := mostFrequent(s.purges, undoer)
	last := s.purges[len(s.purges)-1]
	incident.Title = "Added members are taken out of " + s.label()
	incident.Summary = fmt.Sprintf("%s added %s. %s undid such additions %s.", capital(nameOf(last.done.Party)), correlate.List(last.members), capital(nameOf(remover)), times(count))
	incident.Cause = causeOf(remover, s.mechanism(remover))
}

// worstFailure gives the most frequent failure, or nil. A person who is refused
// sees that for themselves.
func (s *story) worstFailure() (worst *failure) {
	for _, f := range s.failures {
		if f.party.Type != schema.CallerUser && (worst == nil || f.count > worst.count) {
			worst = f
		}
	}
	return worst
}

func (f *failure) attempt() string {
	switch {
	case f.lifecycle == schema.LBCreated:
		return "create it"
	case f.lifecycle == schema.LBDeleted:
		return "delete it"
	case f.action == schema.LBAdd || f.action == schema.LBRemove:
		return string(f.action) + " " + cmp.Or(correlate.List(f.members), "members")
	case f.action == schema.LBSet:
		return "update its members"
	}
	return "sync it"
}

func (s *story) tellFailure(incident *schema.Incident, f *failure) {
	incident.Title = "Updates of " + s.label() + " fail"
	incident.Summary = fmt.Sprintf("%s failed %s to %s. A failed call changes no member.", capital(nameOf(f.party)), times(f.count), f.attempt())
	incident.Cause = causeOf(f.party, fmt.Sprintf("the call by %s failed with: %s", nameOf(f.party), f.err))
}

func (s *story) foundNoNodes() *schema.Fact {
	if i := slices.IndexFunc(s.steps, func(step schema.Fact) bool { return schema.LBStep(step.Reason) == schema.LBNoNodes }); i >= 0 {
		return &s.steps[i]
	}
	return nil
}

func (s *story) tellEmptiness(incident *schema.Incident) {
	incident.Title = capital(s.label()) + " is left with no member"
	if c := s.emptied; c != nil && (len(c.members) > 0 || !c.Type.Reconciles()) {
		incident.Summary = fmt.Sprintf("%s took out the last member at %s, so no traffic could be served.", capital(nameOf(c.Party)), correlate.Clock(c.Time))
		incident.Cause = causeOf(c.Party, c.reason+".")
		return
	}
	incident.Summary = "The service controller found no eligible node, so no traffic could be served."
	incident.Cause = schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown, Explanation: "these records do not show why no node is eligible."}
	if c := s.cluster; c.nodesSeen > 0 && len(c.excluded) == c.nodesSeen {
		incident.Cause = schema.Cause{
			Type: schema.CauseType(schema.CallerServiceController), Name: string(schema.CallerServiceController), Confidence: schema.Likely,
			Explanation: fmt.Sprintf("every Node in the input has the label %s.", exclusionLabel),
		}
	}
}

func (s *story) tellChanges(incident *schema.Incident) {
	incident.Severity, incident.Title = schema.SeverityInfo, "Members of "+s.label()
	party, count := mostFrequent(s.changes, func(c *change) schema.Party { return c.Party })
	switch {
	case count == 0 && len(s.unlisted) == 0:
		party = s.failures[0].party
		incident.Summary = fmt.Sprintf("%s failed to %s, which changed no member.", capital(nameOf(party)), s.failures[0].attempt())
	case count == 0:
		party, count = mostFrequent(s.unlisted, func(operation *schema.LBOperation) schema.Party { return operation.Party })
		incident.Summary = fmt.Sprintf("%s updated it at least %s. These records do not name all the members.", capital(nameOf(party)), times(count))
	case count == len(s.changes):
		incident.Summary = fmt.Sprintf("%s changed its members %s.", capital(nameOf(party)), times(count))
	default:
		incident.Summary = fmt.Sprintf("Its members changed %s, %s by %s. Nobody is seen to undo another's change.", times(len(s.changes)), times(count), nameOf(party))
	}
	incident.Cause = causeOf(party, s.mechanism(party))
}
