package membership

import (
	"slices"
	"time"

	"backwake/schema"
)

// revert is one party undoing another's change.
type revert struct {
	members []string
	// done and undoing are the first calls of each side. A change to several
	// zones or Azure machines takes a call for each.
	done, undoing *change
}

// oneSitting is how far apart the calls of one manual change can be.
const oneSitting = 5 * time.Minute

func (s *story) findReverts() {
	for _, c := range s.changes {
		for _, member := range c.members {
			before := c.previous[member]
			switch {
			case before == nil || sameParty(before.Party, c.Party):
			case c.action != schema.LBRemove && before.action == schema.LBRemove && !s.cameAnew(member, before, c):
				s.reverts = fileUnder(s.reverts, member, before, c)
			case c.action == schema.LBRemove && before.action == schema.LBAdd && s.purged(member, before, c):
				s.purges = fileUnder(s.purges, member, before, c)
			}
		}
	}
	for _, r := range slices.Concat(s.reverts, s.purges) {
		slices.Sort(r.members)
	}
}

func fileUnder(reverts []*revert, member string, done, undoing *change) []*revert {
	undoing.undone = append(undoing.undone, member)
	for _, r := range slices.Backward(reverts) {
		if undoing.Time.Sub(r.undoing.Time) > soon {
			break
		}
		if sameParty(r.done.Party, done.Party) && sameParty(r.undoing.Party, undoing.Party) &&
			done.Time.Sub(r.done.Time).Abs() <= oneSitting && done.Time.Before(r.undoing.Time.Add(r.undoing.Slack+1)) &&
			(r.undoing == undoing && r.done == done || r.undoing != undoing && !slices.Contains(r.members, member)) {
			r.members = append(r.members, member)
			return reverts
		}
	}
	return append(reverts, &revert{[]string{member}, done, undoing})
}

// sameParty goes by the type for software whose sessions have names of their
// own, and does not tell apart two controllers that the records may confuse.
func sameParty(a, b schema.Party) bool {
	switch {
	case a.Type.Reconciles() && b.Type.Reconciles():
		return a.Type == b.Type || a.Inferred || b.Inferred
	case a.Type != b.Type:
		return a.Account == b.Account && (a.Type == schema.CallerUnknown || b.Type == schema.CallerUnknown)
	case a.Type == schema.CallerUser || a.Type == schema.CallerUnknown:
		return a.Account == b.Account
	}
	return true
}

// cameAnew reports whether a member is added for a reason of its own, such as
// being a new machine under an old name.
func (s *story) cameAnew(member string, removal, addition *change) bool {
	if was, is := removal.targetOf(member), addition.targetOf(member); was != is && was != member && is != member {
		return true
	}
	return latest(s.cluster.moments.ofNode.Of(member), removal.Time, addition.Action, func(m moment) bool {
		news := m.Turn == joined && !m.Announced || m.Turn == left || m.Turn == included || m.Turn == overruled || removal.Type.Reconciles() && m.Turn.enters()
		return news && m.From.After(removal.Time)
	}) != nil
}

// targetOf gives the record's own name for a member.
func (c *change) targetOf(member string) string {
	if i := slices.Index(c.Members, member); i >= 0 && i < len(c.Targets) {
		return c.Targets[i]
	}
	return member
}

// purged reports whether a controller or Terraform took out what someone else
// had put in, and the node itself gave it no reason to. A member that was there
// already, or was only put back, leaves like any other.
func (s *story) purged(member string, addition, removal *change) bool {
	byHand := addition.Type == schema.CallerUser || addition.Type == schema.CallerTerraform || addition.Type == schema.CallerUnknown
	if !byHand || !removal.Type.Reconciles() && removal.Type != schema.CallerTerraform {
		return false
	}
	if earlier := addition.previous[member]; earlier != nil && (earlier.action != schema.LBRemove || !sameParty(earlier.Party, removal.Party)) {
		return false
	}
	return latest(s.cluster.moments.ofNode.Of(member), addition.Time, removal.Action, func(m moment) bool {
		return !m.Turn.enters() && s.cluster.heeds(removal.Type, m.Turn)
	}) == nil
}
