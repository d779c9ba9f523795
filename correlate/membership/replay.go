package membership

import (
	"maps"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// change is what one operation did. An operation that sets all members is an
// addition and a removal, where the members before it are known.
type change struct {
	*schema.LBOperation
	action  schema.LBAction
	members []string
	// previous holds each member's change before this one, if there was one.
	previous map[string]*change
	// knewAll is set if all the members before it are known.
	knewAll bool
	// undone lists the members for which it undoes another's change.
	undone  []string
	reason  string
	trigger trigger
}

// history is what replaying a story's operations gives.
type history struct {
	changes []*change
	// reverts undo removals, and purges additions.
	reverts, purges []*revert
	failures        []*failure
	// unlisted are the operations whose records do not name all their members.
	unlisted []*schema.LBOperation
	// emptied is the change that last left no member for more than a moment.
	emptied *change
	points  []schema.Point

	present map[string]bool
	// complete is set while present holds every member.
	complete bool
	last     map[string]*change
}

func (s *story) replay() {
	s.present, s.last = map[string]bool{}, map[string]*change{}
	seenInCloud := slices.ContainsFunc(s.operations, func(operation *schema.LBOperation) bool { return operation.InCloud })
	var emptiedBy *change
	for _, operation := range s.operations {
		switch {
		case operation.Outcome == schema.OutcomeFailed:
			continue
		case operation.Echo:
			s.applyEcho(operation)
			continue
		case !operation.Partial:
			s.apply(operation)
		// Beside the cloud's own log, a controller's cut list hides nothing.
		case operation.InCloud || !seenInCloud:
			s.unlisted, s.complete = append(s.unlisted, operation), false
		}
		s.count(operation)
		emptiedBy = s.watchEmptiness(emptiedBy, operation)
	}
	if emptiedBy != nil {
		s.emptied = emptiedBy
	}
	s.findReverts()
	s.explainChanges()
	s.collectFailures()
}

// applyEcho learns all the members from a controller's log, where the cloud's
// has only the differences. Those follow, so the count waits for them.
func (s *story) applyEcho(operation *schema.LBOperation) {
	if operation.Verb == schema.LBSet && !operation.Partial {
		s.present, s.complete = setOf(operation.Members), true
	}
}

func setOf(members []string) map[string]bool {
	set := make(map[string]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

func (s *story) apply(operation *schema.LBOperation) {
	if operation.Verb != schema.LBSet {
		s.record(operation, operation.Verb, operation.Members)
		return
	}
	wanted := setOf(operation.Members)
	if !s.complete || operation.Lifecycle != "" {
		s.record(operation, schema.LBSet, operation.Members)
		s.present, s.complete = wanted, true
		return
	}
	added := slices.DeleteFunc(slices.Clone(operation.Members), func(member string) bool { return s.present[member] })
	removed := slices.DeleteFunc(slices.Collect(maps.Keys(s.present)), func(member string) bool { return wanted[member] })
	if len(added) > 0 {
		s.record(operation, schema.LBAdd, added)
	}
	if len(removed) > 0 {
		s.record(operation, schema.LBRemove, removed)
	}
}

func (s *story) record(operation *schema.LBOperation, action schema.LBAction, members []string) {
	if operation.Lifecycle != "" {
		clear(s.last)
	}
	c := &change{LBOperation: operation, action: action, members: slices.Compact(slices.Sorted(slices.Values(members))), previous: map[string]*change{}, knewAll: s.complete}
	for _, member := range c.members {
		if before := s.last[member]; before != nil {
			c.previous[member] = before
		}
		// Removing a member that is already out changes nothing.
		if action == schema.LBRemove && c.previous[member] != nil && c.previous[member].action == schema.LBRemove && !operation.Type.Reconciles() {
			continue
		}
		if s.last[member], s.present[member] = c, true; action == schema.LBRemove {
			delete(s.present, member)
		}
	}
	s.changes = append(s.changes, c)
}

// count adds a point to the chart, where the number of members is known.
func (s *story) count(operation *schema.LBOperation) {
	point := schema.Point{Time: operation.Time.UTC(), Value: len(s.present)}
	switch {
	case operation.Time.IsZero():
		return
	case !s.complete && operation.Verb == schema.LBSet && operation.Total != nil:
		point.Value = int(*operation.Total)
	case !s.complete:
		return
	}
	if n := len(s.points); n > 0 && !point.Time.After(s.points[n-1].Time) {
		s.points[n-1].Value = point.Value
	} else if n == 0 || s.points[n-1].Value != point.Value {
		s.points = append(s.points, point)
	}
}

// watchEmptiness follows the change, if any, since which no member is left. A
// swap within one sync does not count, nor the clearing of a balancer that is
// then deleted.
func (s *story) watchEmptiness(since *change, operation *schema.LBOperation) *change {
	empty := s.complete && len(s.present) == 0
	switch {
	case operation.Lifecycle == schema.LBDeleted:
		return nil
	case since != nil && !empty:
		if operation.Time.Sub(since.Time) > promptly {
			s.emptied = since
		}
		return nil
	case since == nil && empty && len(s.changes) > 0:
		if last := s.changes[len(s.changes)-1]; last.LBOperation == operation && last.Lifecycle == "" {
			return last
		}
	}
	return since
}

// failure is the attempts of one party that failed with one error.
type failure struct {
	party       schema.Party
	action      schema.LBAction
	lifecycle   schema.LBLifecycle
	members     []string
	err         string
	count       int
	first, last schema.Action
}

func (s *story) collectFailures() {
	byKind := map[[3]string]*failure{}
	add := func(f failure) {
		key := [3]string{string(f.party.Type), string(f.action), errorKind(f.err)}
		known := byKind[key]
		if known == nil {
			f.first, f.count = f.last, 1
			byKind[key], s.failures = &f, append(s.failures, &f)
			return
		}
		// A log line, an Event and its echo tell of one failure.
		if f.action != "" || f.last.Time.Sub(known.last.Time) > correlate.Disorder {
			known.count++
		}
		known.last, known.members, known.err = f.last, f.members, f.err
	}
	for _, operation := range s.operations {
		if operation.Outcome == schema.OutcomeFailed && !operation.Echo {
			add(failure{party: operation.Party, action: operation.Verb, lifecycle: operation.Lifecycle, members: operation.Members, err: operation.Error, last: operation.Action})
		}
	}
	for _, step := range s.steps {
		if schema.LBStep(step.Reason) == schema.LBSyncFailed {
			add(failure{party: schema.Party{Type: schema.CallerServiceController}, err: schema.DetailOf[schema.LBCall](step).Error, last: step.Action()})
		}
	}
}

// errorKind is an error's start, which leaves out the id of its request.
func errorKind(err string) string {
	const length = 60
	return err[:min(len(err), length)]
}

// dropBefore forgets what is older than the report.
func (s *story) dropBefore(since time.Time) {
	old := func(r *revert) bool { return r.undoing.Time.Before(since) }
	s.reverts, s.purges = slices.DeleteFunc(s.reverts, old), slices.DeleteFunc(s.purges, old)
	s.changes = slices.DeleteFunc(s.changes, func(c *change) bool { return c.Time.Before(since) })
	s.failures = slices.DeleteFunc(s.failures, func(f *failure) bool { return f.last.Time.Before(since) })
	s.unlisted = slices.DeleteFunc(s.unlisted, func(operation *schema.LBOperation) bool { return operation.Time.Before(since) })
	s.steps = slices.DeleteFunc(s.steps, func(step schema.Fact) bool { return step.Time.Before(since) })
	s.points = slices.DeleteFunc(s.points, func(point schema.Point) bool { return point.Time.Before(since) })
	if s.emptied != nil && s.emptied.Time.Before(since) {
		s.emptied = nil
	}
}

func (s *story) worthTelling() bool {
	return len(s.changes)+len(s.failures)+len(s.unlisted)+len(s.steps) > 0
}
