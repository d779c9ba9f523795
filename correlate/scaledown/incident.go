package scaledown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/schema"
	"backwake/schema/kube"
)

// The causes of a replica-scale-down incident.
const (
	CauseHPA     schema.CauseType = "hpa"
	CauseRollout schema.CauseType = "rollout"
	// CauseUser is any other account, a person's or a program's.
	CauseUser schema.CauseType = "user"
)

// Explain gives one incident for each scale-down, which must be in Find's order.
func Explain(scaleDowns []ScaleDown, known *Pods, deletions []schema.PodDeletion, history manager.History) []schema.Incident {
	byWorkload := known.settle(deletions)
	rosters := map[string]*roster{}
	incidents := make([]schema.Incident, len(scaleDowns))
	for i, s := range scaleDowns {
		workload := kube.WorkloadOf(s.Set).Key()
		if rosters[workload] == nil {
			rosters[workload] = &roster{unborn: byWorkload[workload]}
		}
		settings := history.At(s.Time)
		pods := rosters[workload].around(s.Time, s.end().Add(s.slack))
		incidents[i] = s.incident(s.replay(pods, settings), settings)
	}
	return incidents
}

// Key tells the scale-down from its workload's others.
func (s *ScaleDown) Key() string {
	return fmt.Sprint(s.Set.Name, " ", s.Time.Unix(), " ", correlate.Size(s.to))
}

func (s *ScaleDown) incident(l lineup, settings manager.Settings) schema.Incident {
	from := s.from
	if from == nil && s.to != nil && len(s.Victims) > 0 && len(l.survivors) == int(*s.to) && s.Victims[0].Slack == 0 {
		from = new(*s.to + int32(len(s.Victims)))
	}
	details := l.details(s.Set, from, s.to)
	incident := schema.Incident{
		Kind: schema.ReplicaScaleDown, Severity: schema.SeverityInfo, Subject: s.Workload.Key(),
		Key:     s.Key(),
		Title:   s.Workload.Key() + " scaled down" + sizeWords(from, s.to),
		Summary: fmt.Sprintf("%s %s %s", s.Set.Kind, s.Set.Name, details.summary("deleted")),
		Cause:   s.cause(), Chain: s.chain(l), Details: details,
		Notes: l.notes(settings),
	}
	if incident.Cause.Type == CauseRollout {
		incident.Title = fmt.Sprintf("A rollout of %s shrank %s%s", s.Workload.Key(), s.Set.Name, sizeWords(from, s.to))
	}
	// There is no choice to steer where every pod goes, at once or in the end.
	if incident.Cause.Type != CauseRollout && !s.emptied() {
		incident.Fixes = l.fixes(s.Workload)
	}
	if unnamed := details.unnamed(); unnamed > 0 {
		incident.Notes = slices.Insert(incident.Notes, 0, fmt.Sprintf("The records do not name %s: Kubernetes merges and drops a burst of Events.", correlate.Count(unnamed, "victim")))
	}
	incident.Missing = s.missing(details, incident.Cause)
	incident.Start, incident.End = correlate.Extent(incident.Chain)
	return incident
}

func (s *ScaleDown) emptied() bool { return s.to != nil && *s.to == 0 }

func sizeWords(from, to *int32) string {
	var text string
	if from != nil {
		text = fmt.Sprintf(" from %d", *from)
	}
	if to != nil {
		text += fmt.Sprintf(" to %d", *to)
	}
	return text
}

func (d Details) unnamed() int {
	if d.FromSize == nil || d.ToSize == nil {
		return 0
	}
	return int(*d.FromSize-*d.ToSize) - len(d.Victims)
}

// summary gives "deleted 3 pods: 2 for not being Ready and 1 for having no node."
func (d Details) summary(verb string) string {
	switch len(d.Victims) {
	case 0:
		return "shrank, but the records do not name the pods that it deleted."
	case 1:
		if victim := d.Victims[0]; victim.Rule != RuleUnknown {
			return fmt.Sprintf("%s %s, because %s.", verb, victim.Name, victim.Why)
		}
		return fmt.Sprintf("%s %s. Why that one is not known: %s.", verb, d.Victims[0].Name, d.Victims[0].Why)
	}
	return fmt.Sprintf("%s %s: %s.", verb, correlate.Count(len(d.Victims), "pod"), d.Reasons())
}

// Explained reports whether the rule is known for any victim.
func (d Details) Explained() bool {
	return slices.ContainsFunc(d.Victims, func(victim Victim) bool { return victim.Rule != RuleUnknown })
}

// Reasons gives "2 for not being Ready and 1 for having no node".
func (d Details) Reasons() string {
	counts := map[Rule]int{}
	for _, victim := range d.Victims {
		counts[victim.Rule]++
	}
	switch {
	case len(d.Victims) == 1:
		return d.Victims[0].Why
	case len(counts) == 1:
		return "each " + phrases[d.Victims[0].Rule]
	}
	var parts []string
	for _, rule := range ruleOrder {
		if counts[rule] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[rule], phrases[rule]))
		}
	}
	return english.OxfordWordSeries(parts, "and")
}

// cause says who asked.
func (s *ScaleDown) cause() schema.Cause {
	request := *cmp.Or(s.Request, &schema.Rescale{})
	if request.Actor == "" && s.Resize != nil && s.Resize.Rollout {
		if s.contested {
			return schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown,
				Explanation: "a rollout was under way, and an HPA whose target the records do not name stepped down at that moment. Either can have shrunk the set."}
		}
		return schema.Cause{Type: CauseRollout, Name: s.Workload.Key(), Confidence: schema.Proven, Explanation: "the Deployment moved pods from this set to another."}
	}
	return RequestCause(request)
}

// RequestCause names whoever changed a workload's size.
func RequestCause(request schema.Rescale) schema.Cause {
	cause := schema.Cause{Type: CauseUser, Name: request.Actor, Confidence: schema.Proven, Explanation: RequestWords(request) + "."}
	if request.PairedByTiming || request.ToSize == nil {
		cause.Confidence = schema.Likely
	}
	switch {
	case request.ByHPA():
		cause.Type, cause.Name = CauseHPA, schema.Ref{Namespace: request.Namespace, Name: request.HPA}.Key()
	case request.Actor == "":
		return schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown, Explanation: "the records do not show who changed the size."}
	}
	return cause
}

// RequestWords says who changed a workload's size, and how.
func RequestWords(request schema.Rescale) string {
	who := cmp.Or(request.Actor, "Something")
	switch {
	case request.HPA != "":
		who = "HPA " + schema.Ref{Namespace: request.Namespace, Name: request.HPA}.Key()
	case request.ByHPA():
		who = "An HPA"
	}
	return fmt.Sprintf("%s scaled %s%s", who, cmp.Or(strings.TrimSpace(request.WorkloadKind+" "+request.Workload), "its target"), sizeWords(request.FromSize, request.ToSize))
}

func (s *ScaleDown) chain(l lineup) []schema.Link {
	var links []schema.Link
	add := func(at time.Time, lane schema.Lane, basis schema.Basis, what string, evidence ...schema.Evidence) {
		links = append(links, schema.Link{Time: schema.When(at), What: what, Basis: basis, Evidence: evidence, Lane: lane, Episode: 1})
	}
	resized := schema.Stated
	if request := s.Request; request != nil && (request.Actor != "" || s.Resize == nil) {
		add(request.Time, schema.LaneReplicas, schema.Stated, RequestWords(*request), request.Evidence()...)
		if resized = schema.ByOwner; request.PairedByTiming || request.ToSize == nil {
			resized = schema.ByTiming
		}
	}
	switch {
	case s.Resize != nil:
		add(s.Resize.Time, schema.LaneReplicas, resized, "The Deployment shrank ReplicaSet "+s.Set.Name+sizeWords(s.from, s.to), s.Resize.Evidence()...)
	case s.excess != nil:
		add(s.excess.Time, schema.LaneReplicas, resized, fmt.Sprintf("%s %s had %d pods and needed %d", s.Set.Kind, s.Set.Name, *s.excess.From, *s.excess.To), s.excess.Evidence())
	}
	for i, deletion := range s.Victims {
		v := l.verdicts[i]
		if v.rule == RuleUnknown {
			add(deletion.Time, schema.LanePods, schema.Stated, "It deleted "+deletion.Pod, deletion.Evidence()...)
			continue
		}
		evidence := deletion.Evidence()
		if state := l.victims[i].evidence; state.Origin != "" && !slices.ContainsFunc(evidence, func(e schema.Evidence) bool { return e.Origin == state.Origin }) {
			evidence = append(slices.Clone(evidence), state)
		}
		add(deletion.Time, schema.LanePods, schema.ByReplay, fmt.Sprintf("It deleted %s: %s", deletion.Pod, v.why), evidence...)
	}
	return links
}
