package membership

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// TriggerType says what started a sync.
type TriggerType string

// The triggers. A change that no controller made has none.
const (
	NodeJoined TriggerType = "node-joined"
	NodeLeft   TriggerType = "node-left"
	// NodeChanged is a change of a node's label, taint or readiness.
	NodeChanged TriggerType = "node-changed"
	// NodeSetChanged is one of the three above, where the records do not say which.
	NodeSetChanged TriggerType = "node-set-changed"
	ServiceCreated TriggerType = "service-created"
	ServiceEdited  TriggerType = "service-edited"
	ServiceDeleted TriggerType = "service-deleted"
	Restart        TriggerType = "restart"
	Retry          TriggerType = "retry"
	PodsChanged    TriggerType = "pods-changed"
	TriggerUnknown TriggerType = "unknown"
)

type trigger struct {
	kind  TriggerType
	text  string
	basis schema.Basis
	// at and evidence are set where a record tells of the trigger itself.
	at       time.Time
	evidence []schema.Evidence
}

func (m *moment) trigger(kind TriggerType, basis schema.Basis, text string) trigger {
	if basis == schema.ByTiming {
		text = "probably that " + text
	}
	return trigger{kind, text, basis, m.From, []schema.Evidence{m.Evidence}}
}

func (m *moment) nodeTrigger(basis schema.Basis) trigger {
	kind := cmp.Or(map[turn]TriggerType{joined: NodeJoined, left: NodeLeft}[m.Turn], NodeChanged)
	found := m.trigger(kind, basis, "node "+m.Subject+" "+string(m.Turn))
	if m.To.Sub(m.From) > correlate.Disorder {
		found.at = time.Time{}
	}
	return found
}

func (m *moment) serviceTrigger(basis schema.Basis) trigger {
	kind := cmp.Or(map[schema.Change]TriggerType{schema.ChangeCreate: ServiceCreated, schema.ChangeDelete: ServiceDeleted}[m.Change], ServiceEdited)
	return m.trigger(kind, basis, m.What)
}

// heeds reports whether a turn changes what a controller wants.
func (c *cluster) heeds(controller schema.CallerType, t turn) bool {
	isService := controller == schema.CallerServiceController
	switch t {
	case tainted, untainted:
		return !isService || !c.before(heedsTaintSince)
	case ready, notReady:
		return !isService || c.minor < stableNodeSetSince
	case cordoned, released:
		return isService && c.before(heedsLabelSince)
	}
	return true
}

// startsSync reports whether a turn makes a controller act at once. The others
// wait for the next sync.
func (c *cluster) startsSync(controller schema.CallerType, t turn) bool {
	switch t {
	case tainted, untainted:
		return controller == schema.CallerAWSController || controller == schema.CallerServiceController && c.before(stableNodeSetSince)
	case excluded, included, overruled:
		return controller != schema.CallerIngressController
	}
	return true
}

// batch is the changes of one sync: a controller's calls with no pause between them.
type batch struct {
	changes []*change
	// after is the end of the controller's sync before it.
	after time.Time
	// failed is its last attempt since then, if that failed.
	failed *schema.LBOperation
}

func (s *story) explainChanges() {
	var current batch
	var end time.Time
	failed := slices.DeleteFunc(slices.Clone(s.operations), func(operation *schema.LBOperation) bool {
		return operation.Outcome != schema.OutcomeFailed || !operation.Type.Reconciles()
	})
	for _, c := range s.changes {
		if !c.Type.Reconciles() {
			c.reason = s.manualReason(c)
			continue
		}
		if len(current.changes) == 0 || c.Time.Sub(end) > correlate.Disorder+c.Slack {
			s.explainBatch(current)
			current = batch{after: end}
			for ; len(failed) > 0 && failed[0].Time.Before(c.Time); failed = failed[1:] {
				if failed[0].Time.After(end) {
					current.failed = failed[0]
				}
			}
		}
		// A controller's own record of a sync's end says nothing of when its calls ended.
		if current.changes, end = append(current.changes, c), c.Time; c.InCloud {
			end = c.FinishedAt
		}
	}
	s.explainBatch(current)
}

// explainBatch gives each change the cause that its own members show, else that
// which the others' show, else the best that is left.
func (s *story) explainBatch(b batch) {
	own := make([]*moment, len(b.changes))
	for i, c := range b.changes {
		own[i] = s.ownCause(c)
	}
	shared, inferred := cmp.Or(own...), inferFromMembers(b.changes)
	// The calls of one instant speak first: a long batch can be several syncs.
	var ofInstant *trigger
	for i, c := range b.changes {
		if i == 0 || !c.Time.Equal(b.changes[i-1].Time) {
			rest := b.changes[i:]
			ofInstant = inferFromMembers(rest[:sort.Search(len(rest), func(j int) bool { return !rest[j].Time.Equal(c.Time) })])
		}
		c.reason, c.trigger = s.controllerReason(c), s.findTrigger(b, c, cmp.Or(own[i], shared), cmp.Or(ofInstant, inferred))
	}
}

// turnOf finds what made a controller add or remove a member, or gives nil.
func (s *story) turnOf(c *change, member string) *moment {
	since := c.Time.Add(-eventually)
	if before := c.previous[member]; before != nil {
		since = before.Time
	} else if c.action == schema.LBSet {
		since = c.Time.Add(-promptly)
	}
	found := latest(s.cluster.moments.ofNode.Of(member), since, c.Action, func(m moment) bool {
		return m.Turn.enters() == (c.action != schema.LBRemove) && s.cluster.heeds(c.Type, m.Turn) &&
			(c.previous[member] == nil || !m.Turn.enters() || !m.From.Before(since))
	})
	// Where readiness may not count, a node that joins is added for that alone.
	if found != nil && found.Turn == ready && s.cluster.minor == 0 && c.Type == schema.CallerServiceController {
		return cmp.Or(latest(s.cluster.moments.ofNode.Of(member), c.Time.Add(-promptly), c.Action, func(m moment) bool { return m.Turn == joined }), found)
	}
	return found
}

// ownCause gives the latest turn of a change's own members that starts a sync.
func (s *story) ownCause(c *change) (cause *moment) {
	undone := setOf(c.undone)
	for _, member := range c.members {
		found := s.turnOf(c, member)
		if found == nil || found.Announced && undone[member] || !s.cluster.startsSync(c.Type, found.Turn) || c.Time.Sub(found.To) > eventually {
			continue
		}
		if cause == nil || found.From.After(cause.From) {
			cause = found
		}
	}
	return cause
}

func (s *story) findTrigger(b batch, c *change, own *moment, inferred *trigger) trigger {
	ensure, update := s.syncOf(b, c)
	switch {
	case c.Lifecycle != "":
		return s.lifecycleTrigger(c)
	case s.kind == schema.MemberPods && len(c.undone) == 0:
		return trigger{kind: PodsChanged, text: "the Service's Pods changed", basis: schema.ByReplay}
	case ensure != nil && (own == nil || own.To.Before(ensure.Time.Add(-correlate.Disorder))):
		return s.ensureTrigger(ensure)
	case b.failed != nil && c.Time.Sub(b.failed.Time) <= eventually+soon && (own == nil || own.From.Before(b.failed.Time)):
		failure := moment{Span: schema.Span{From: b.failed.Time}, Evidence: b.failed.Evidence()[0]}
		return failure.trigger(Retry, schema.ByTiming, "the controller retried a failed update")
	case own != nil:
		return own.nodeTrigger(schema.ByOwner)
	case inferred != nil:
		return *inferred
	case c.Type != schema.CallerServiceController:
		return trigger{kind: TriggerUnknown, text: "not seen; this controller also syncs on a timer"}
	}
	return s.nearestTrigger(b, c, update)
}

// nearestTrigger goes by time alone, and only where one kind of cause is near.
func (s *story) nearestTrigger(b batch, c *change, update bool) trigger {
	since := c.Time.Add(-soon)
	if b.after.After(since) {
		since = b.after
	}
	// The cloud drops a deleted machine by itself, so its sync has no call to show for it.
	departure, edit := latest(s.cluster.moments.departures, since, c.Action, always), latest(s.cluster.moments.editsOf(s.syncKey()), since, c.Action, always)
	switch {
	case departure != nil && (edit == nil || update):
		return departure.nodeTrigger(schema.ByTiming)
	case update:
		return trigger{kind: NodeSetChanged, text: "the set of eligible nodes changed", basis: schema.Stated}
	case edit != nil && departure == nil:
		return edit.serviceTrigger(schema.ByTiming)
	}
	return trigger{kind: TriggerUnknown, text: "not seen; no new node came with it, as after a Service edit or a restart"}
}

func (s *story) syncKey() string { return cmp.Or(s.service, anyService) }

// syncOf finds the service controller's own record of a change's sync: one of
// the Service, or one of the node set.
func (s *story) syncOf(b batch, c *change) (ensure *sync, update bool) {
	if c.Type != schema.CallerServiceController {
		return nil, false
	}
	if !c.InCloud && c.Verb == schema.LBSet {
		return nil, true
	}
	// Events are lossy, so an older sync may be the nearest one seen. It can have
	// made a change only if that brought no news of nodes.
	within := soon
	if len(c.undone) < len(c.members) {
		within = promptly
	}
	found := s.cluster.syncs.near(s.syncKey(), b.changes[0].Action, within)
	switch {
	case found == nil || found.Time.Add(found.Slack).Before(b.after):
		return nil, false
	case found.Ensure:
		return found, false
	}
	return nil, true
}

func (s *story) lifecycleTrigger(c *change) trigger {
	if edit := latest(s.cluster.moments.editsOf(s.service), c.Time.Add(-eventually), c.Action, always); edit != nil {
		return edit.serviceTrigger(schema.ByOwner)
	}
	kind := ServiceCreated
	if c.Lifecycle == schema.LBDeleted {
		kind = ServiceDeleted
	}
	return trigger{kind: kind, text: "its Service was " + string(c.Lifecycle) + " or changed", basis: schema.ByReplay}
}

// ensureTrigger tells apart the three things that make the controller sync one Service.
func (s *story) ensureTrigger(ensure *sync) trigger {
	syncs, since := s.cluster.syncs, ensure.Time.Add(-eventually-soon)
	fresh := func(m moment) bool { return syncs.firstSince(ensure, m.From.Truncate(time.Second)) }
	start, edit := latest(syncs.starts, since, ensure.Action, fresh), latest(s.cluster.moments.editsOf(ensure.Service), ensure.Time.Add(-soon), ensure.Action, fresh)
	failure := latest(syncs.failures.Of(ensure.Service), since, ensure.Action, func(m moment) bool { return m.To.Before(ensure.Time) && syncs.firstSince(ensure, m.To) })
	seen := moment{Span: schema.Span{From: ensure.Time}, Evidence: ensure.Evidence()[0]}
	switch together := syncs.ensuredWith(ensure); {
	case start != nil:
		return start.trigger(Restart, schema.ByReplay, "the service controller restarted")
	case edit != nil:
		return edit.serviceTrigger(schema.ByOwner)
	case failure != nil:
		return failure.trigger(Retry, schema.ByReplay, "the controller retried a failed sync")
	case together > 1 && together*2 > syncs.services():
		return seen.trigger(Restart, schema.ByTiming, fmt.Sprintf("the service controller restarted (it synced %d Services at once)", together))
	case together == 1 && (ensure.Logged || syncs.services() > 1):
		return seen.trigger(ServiceEdited, schema.ByTiming, "Service "+ensure.Service+" was edited (it alone was synced)")
	}
	return trigger{kind: TriggerUnknown, text: "a sync of Service " + ensure.Service + ", for a reason not in these records"}
}

// inferFromMembers reads a sync's own calls: a member that the controller adds
// or removes, other than to undo someone's change, shows that the nodes changed.
func inferFromMembers(changes []*change) *trigger {
	var fresh, gone, back []string
	for _, c := range changes {
		undone := setOf(c.undone)
		for _, member := range c.members {
			switch {
			case undone[member] || c.action == schema.LBSet:
			case c.action == schema.LBRemove:
				gone = append(gone, member)
			case c.previous[member] == nil:
				fresh = append(fresh, member)
			default:
				back = append(back, member)
			}
		}
	}
	switch {
	case len(fresh) > 0 && changes[0].knewAll:
		return &trigger{kind: NodeJoined, text: nodes(fresh) + " joined or became eligible", basis: schema.ByReplay}
	case len(fresh) > 0:
		return &trigger{kind: NodeJoined, text: "probably that " + nodes(fresh) + " joined", basis: schema.ByTiming}
	case len(gone) > 0 && changes[0].knewAll:
		return &trigger{kind: NodeSetChanged, text: nodes(gone) + " left or stopped being eligible", basis: schema.ByReplay}
	case len(gone) > 0:
		// Any sync also removes a member that the controller never added.
		return &trigger{kind: NodeSetChanged, text: "probably that " + nodes(gone) + " left or stopped being eligible", basis: schema.ByTiming}
	case len(back) > 0:
		return &trigger{kind: NodeSetChanged, text: nodes(back) + " became eligible again", basis: schema.ByReplay}
	}
	return nil
}

func nodes(names []string) string {
	if len(names) == 1 {
		return "node " + names[0]
	}
	return "nodes " + correlate.List(names)
}
