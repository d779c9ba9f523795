package scaledown

import (
	"fmt"
	"time"

	"backwake/correlate"
)

// verdict is why one pod went and the survivors did not.
type verdict struct {
	rule Rule
	why  string
	// tiedWith are the survivors that could have gone in its place.
	tiedWith []string
	// outranked is set when the rules put a survivor first.
	outranked bool
}

// judge finds the latest rule that separates a victim from a survivor.
func (r ranking) judge(victim candidate, survivors, everyone []candidate) verdict {
	if len(survivors) == 0 {
		return verdict{rule: RuleAll, why: "no pod was to stay"}
	}
	var v verdict
	var rival candidate
	circular := r.circular(victim, everyone)
	for _, survivor := range survivors {
		order, rule := r.compare(victim, survivor)
		switch {
		case rule == RuleUnknown, rule == RuleUID && (victim.uid == "" || survivor.uid == ""):
			return verdict{rule: RuleUnknown, why: "the records lack the UIDs, Ready times and deletion costs that rank it"}
		case order == 0, order > 0 && circular && rule.position() >= RuleRestarts.position():
			v.tiedWith = append(v.tiedWith, survivor.name)
		case order > 0:
			return verdict{rule: RuleUnknown, outranked: true, why: fmt.Sprintf("by the recorded state, %s should have gone first (%s)", survivor.name, rule)}
		case v.rule == "" || rule.position() > v.rule.position():
			v.rule, rival = rule, survivor
		}
	}
	if v.rule == "" {
		v.rule, v.why = RuleTie, "no rule sets it apart from any survivor, so the order of the controller's cache decided"
		return v
	}
	v.why = r.words(v.rule, victim, rival)
	if len(v.tiedWith) > 0 {
		v.why += fmt.Sprintf("; it ties with %s, and the order of the controller's cache chose among those", correlate.List(v.tiedWith))
	}
	return v
}

// circular reports whether the rules contradict themselves among the pods that
// share a pod's age bucket. Pods with equal times skip the UID that orders the
// rest, and the result then depends on an order of input that no record gives.
func (r ranking) circular(pod candidate, everyone []candidate) bool {
	peers, readyTimes, creationTimes := 0, map[int64]bool{}, map[int64]bool{}
	for _, other := range everyone {
		if _, rule := r.compare(pod, other); rule.position() >= RuleRestarts.position() {
			peers++
			readyTimes[other.readySince.Unix()], creationTimes[other.created.Unix()] = true, true
		}
	}
	distinct := len(readyTimes)
	if distinct == 1 {
		distinct = len(creationTimes)
	}
	return r.logarithmic && 1 < distinct && distinct < peers
}

// words says how a rule put the victim ahead of a survivor.
func (r ranking) words(rule Rule, victim, survivor candidate) string {
	age := func(t time.Time) string { return correlate.Duration(max(r.now.Sub(t), 0)) }
	switch rule {
	case RuleUnscheduled:
		return "it had no node"
	case RulePhase:
		return fmt.Sprintf("it was %s, and %s was %s", victim.phase, survivor.name, survivor.phase)
	case RuleNotReady:
		return "it was not Ready"
	case RuleDeletionCost:
		return fmt.Sprintf("its deletion cost was %d, against %d for %s", victim.cost, survivor.cost, survivor.name)
	case RuleColocation:
		return fmt.Sprintf("its node had %d of the workload's pods, against %d for %s", victim.neighbours, survivor.neighbours, survivor.name)
	case RuleReadyAge:
		return fmt.Sprintf("it had been Ready for %s, against %s for %s", age(victim.readySince), age(survivor.readySince), survivor.name)
	case RuleRestarts:
		if victim.restarts == survivor.restarts {
			return fmt.Sprintf("a sidecar had restarted %s, against %d for %s", correlate.Times(int(victim.sidecarRestarts)), survivor.sidecarRestarts, survivor.name)
		}
		return fmt.Sprintf("it had restarted %s, against %d for %s", correlate.Times(int(victim.restarts)), survivor.restarts, survivor.name)
	case RuleCreationAge:
		return fmt.Sprintf("it was %s old, against %s for %s", age(victim.created), age(survivor.created), survivor.name)
	}
	what, since := "Ready", victim.readySince
	if victim.readySince.Equal(survivor.readySince) {
		what, since = "there", victim.created
	}
	from, to := r.bucketEdges(since)
	return fmt.Sprintf("it and %s had both been %s for %s to %s, which counts as equal, and its UID sorts first",
		survivor.name, what, correlate.Duration(from), correlate.Duration(to))
}

// phrases complete "3 went because ".
var phrases = map[Rule]string{
	RuleUnscheduled:  "for having no node",
	RulePhase:        "for not yet running",
	RuleNotReady:     "for not being Ready",
	RuleDeletionCost: "for a lower deletion cost",
	RuleColocation:   "for sharing a node with more of the workload's pods",
	RuleReadyAge:     "for being Ready the shortest time",
	RuleRestarts:     "for having restarted most",
	RuleCreationAge:  "for being the newest",
	RuleUID:          "by UID, among pods of about one age",
	RuleTie:          "by chance, in a tie",
	RuleAll:          "as no pod was to stay",
	RuleUnknown:      "by a rule that the records do not show",
}
