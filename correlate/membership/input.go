package membership

import (
	"cmp"
	"time"

	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// FactKinds are the kinds of fact that AddFact takes.
var FactKinds = []schema.FactKind{schema.FactLBSync, schema.FactInstance, schema.FactNodeAdded, schema.FactNodeReady, schema.FactNodeGone}

// Input is one cluster's records, sorted by subject as they come. Operations, facts and
// objects may be added beside each other, each subject's in order of time.
type Input struct {
	since time.Time
	spill paged.Spill
	calls calls
	facts facts
	nodes nodeStates
	// services holds each Service as it was last seen, and edits the writes to it.
	services map[string]serviceState
	edits    *paged.Lists[string, moment]
}

// calls is what the operations show.
type calls struct {
	operations *paged.Lists[storyKey, schema.LBOperation]
	subjects   map[storyKey]*subject
	// latest is the load balancer that each Service had last.
	latest   map[string]storyKey
	syncs    *paged.Lists[string, sync]
	provider provider
	minor    int
}

// facts is what the facts show, by node or by Service.
type facts struct {
	pools   map[string]pool
	moments *paged.Lists[string, moment]
	ensures *paged.Lists[string, sync]
	// steps are the failed syncs and those that found no node.
	steps    *paged.Lists[string, schema.Fact]
	failures *paged.Lists[string, moment]
	starts   *paged.List[moment]
}

// NewInput makes an empty input. Since is the start of what is reported; what is older is only evidence.
func NewInput(since time.Time, spill paged.Spill) *Input {
	return &Input{
		since: since, spill: spill,
		calls: calls{
			operations: paged.NewLists[storyKey](spill, func(o *schema.LBOperation) time.Time { return o.Time }),
			subjects:   map[storyKey]*subject{}, latest: map[string]storyKey{}, syncs: paged.NewLists[string](spill, syncTime),
		},
		facts: facts{
			pools: map[string]pool{}, moments: newMomentLists(spill), ensures: paged.NewLists[string](spill, syncTime),
			steps:    paged.NewLists[string](spill, func(f *schema.Fact) time.Time { return f.Time }),
			failures: newMomentLists(spill), starts: paged.NewPool(spill, momentTime).NewList(),
		},
		nodes:    newNodeStates(spill),
		services: map[string]serviceState{}, edits: newMomentLists(spill),
	}
}

// AddOperation takes an operation on a load balancer's members.
func (in *Input) AddOperation(operation schema.LBOperation) {
	c, key := &in.calls, storyKey{cmp.Or(operation.LoadBalancer, operation.Service), operation.Scope}
	c.operations.Append(key, operation)
	s := cmp.Or(c.subjects[key], &subject{balancer: operation.LoadBalancer, scope: operation.Scope})
	s.service, s.ingress, s.kind = cmp.Or(s.service, operation.Service), cmp.Or(s.ingress, operation.Ingress), cmp.Or(s.kind, operation.MemberKind)
	if c.subjects[key] = s; s.service != "" && !operation.Echo {
		c.latest[s.service] = key
	}
	if !operation.InCloud && operation.Verb == schema.LBSet {
		c.syncs.Append(operation.Service, sync{Action: schema.Action{Time: operation.Time, Slack: operation.Slack}, Service: operation.Service})
	}
	c.provider = cmp.Or(providerOfSource[operation.Source], c.provider)
	if operation.Type == schema.CallerServiceController {
		c.minor = cmp.Or(minorOf(operation.Version), c.minor)
	}
}

// AddFact takes a fact of one of FactKinds.
func (in *Input) AddFact(fact schema.Fact) {
	f := &in.facts
	if fact.Node != "" && fact.Group != "" {
		f.pools[fact.Node] = pool{name: fact.Group}
	}
	if found, ok := momentOfFact(fact); ok {
		f.moments.Append(fact.Node, found)
	}
	if fact.Kind != schema.FactLBSync {
		return
	}
	at := moment{Span: schema.Span{From: fact.Time, To: fact.Time.Add(fact.Slack)}, Evidence: fact.Evidence()}
	switch service := fact.Object.Key(); schema.LBStep(fact.Reason) {
	case schema.LBStarted:
		f.starts.Append(at)
	case schema.LBSyncFailed:
		f.failures.Append(service, at)
		f.steps.Append(service, fact)
	case schema.LBNoNodes:
		f.steps.Append(service, fact)
	case schema.LBEnsuring:
		f.ensures.Append(service, sync{Action: fact.Action(), Service: service, Ensure: true, Logged: fact.Format == schema.FormatLog})
	}
}

// AddNode takes a version of a Node.
func (in *Input) AddNode(version state.Version[kube.Node]) { in.nodes.add(version) }

// AddService takes a version of a Service.
func (in *Input) AddService(version state.Version[kube.Service]) {
	key := version.Sighting.Ref.Key()
	known := in.services[key]
	if edit, ok := known.advance(version); ok {
		in.edits.Append(key, edit)
	}
	in.services[key] = known
}
