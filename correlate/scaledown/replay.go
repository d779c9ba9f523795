package scaledown

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/manager"
)

// lineup is a set's pods at one instant, and the verdict on each victim.
type lineup struct {
	ranking
	victims, survivors []candidate
	verdicts           []verdict
	// unseen counts the pods that were there, but in a state that is not known.
	unseen int
}

// replay ranks the pods. Neither the instant of the sort nor the age of the
// controller's cache is recorded, so it takes the first reading that fits.
func (s *ScaleDown) replay(pods []*pod, settings manager.Settings) lineup {
	from, to := s.sortedBetween()
	first := s.lineUp(pods, to, rankingOf(settings, from))
	for _, other := range [][2]time.Time{{to, to}, {from.Add(-time.Second), from}, {from.Add(-correlate.Disorder), from.Add(-time.Second)}} {
		if !first.contradicted() {
			break
		}
		if next := s.lineUp(pods, other[0], rankingOf(settings, other[1])); !next.contradicted() && next.unseen == 0 && len(next.survivors) == len(first.survivors) {
			return next
		}
	}
	return first
}

// sortedBetween bounds the instant at which the controller ranked the pods.
func (s *ScaleDown) sortedBetween() (from, to time.Time) {
	at, slack := s.Time, s.slack
	switch {
	case s.excess != nil:
		at, slack = s.excess.Time, s.excess.Slack
	case len(s.Victims) > 0 && s.Victims[0].Slack <= slack:
		at, slack = s.Victims[0].Time, s.Victims[0].Slack
	}
	return at, at.Add(slack - time.Nanosecond)
}

func (l lineup) contradicted() bool {
	return slices.ContainsFunc(l.verdicts, func(v verdict) bool { return v.outranked })
}

// lineUp takes the pods as they were at one instant.
func (s *ScaleDown) lineUp(pods []*pod, at time.Time, r ranking) lineup {
	l := lineup{ranking: r, victims: make([]candidate, len(s.Victims))}
	place, seen := map[string]int{}, make([]bool, len(s.Victims))
	for i, victim := range s.Victims {
		place[victim.Pod], l.victims[i] = i, candidate{name: victim.Pod, node: victim.Node}
	}
	var related []candidate
	for _, p := range pods {
		i, isVictim := place[p.ref.Name]
		if !isVictim && (p.born.After(at) || !p.died.IsZero() && p.died.Before(r.now)) {
			continue
		}
		c, known := p.candidateAt(at)
		related = append(related, c)
		switch {
		case isVictim && known:
			l.victims[i], seen[i] = c, true
		case isVictim, p.set.Name != s.Set.Name:
		case known:
			l.survivors = append(l.survivors, c)
		default:
			l.unseen++
		}
	}
	// Only a ReplicaSet with an owner has related pods.
	if s.Set.Kind == kindReplicaSet && s.Workload != s.Set {
		countNeighbours(l.victims, related)
		countNeighbours(l.survivors, related)
	}
	slices.SortFunc(l.survivors, func(a, b candidate) int { return cmp.Compare(a.name, b.name) })
	everyone := slices.Concat(l.victims, l.survivors)
	for i, victim := range l.victims {
		l.verdicts = append(l.verdicts, s.verdictOn(victim, seen[i], !slices.Contains(seen, false), l, everyone))
	}
	return l
}

// verdictOn judges a victim only if every pod that it was ranked against is known.
func (s *ScaleDown) verdictOn(victim candidate, known, victimsKnown bool, l lineup, everyone []candidate) verdict {
	unknown := func(why string) verdict { return verdict{rule: RuleUnknown, why: why} }
	switch {
	case s.emptied():
		return l.judge(victim, nil, nil)
	case !known:
		return unknown("its state before the deletion is not in the records")
	case s.to == nil && len(l.survivors) == 0, l.unseen > 0, s.to != nil && len(l.survivors) < int(*s.to):
		return unknown(ownFault(victim) + "the state of some survivors is not in the records")
	case s.to != nil && len(l.survivors) > int(*s.to):
		return unknown(fmt.Sprintf("%sthe records do not show which %d of the other %d pods stayed", ownFault(victim), *s.to, len(l.survivors)))
	}
	v := l.judge(victim, l.survivors, everyone)
	if !victimsKnown && v.rule.position() >= RuleColocation.position() {
		return unknown("the state of the other victims, which counts towards colocation, is not in the records")
	}
	return v
}

// ownFault starts a sentence with what alone puts a pod ahead of healthy ones.
func ownFault(c candidate) string {
	switch {
	case !c.scheduled:
		return "it had no node, which puts it ahead of any pod that has one, but "
	case !c.ready:
		return "it was not Ready, which puts it ahead of any Ready pod, but "
	}
	return ""
}
