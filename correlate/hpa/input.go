package hpa

import (
	"maps"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// Input is one cluster's evidence, sorted by HPA as it comes. Each method that
// adds to it takes its records in order of time, and may run beside the others.
type Input struct {
	// Workloads holds the snapshots of the targets.
	Workloads []schema.Object
	Manager   manager.History

	since time.Time
	// own are the HPAs' rescales, and foreign the others, by workload.
	own     *paged.Lists[identity, schema.Rescale]
	foreign *paged.Lists[string, schema.Rescale]
	// scalers are the HPAs that own tells of.
	scalers registry
	// unsized counts the HPAs' writes whose size is not known.
	unsized int
	// unattributed are the workloads that an HPA or an unnamed writer scaled.
	unattributed map[string]bool

	versions  *paged.Pool[state.Version[kube.HPA]]
	histories map[string]*history

	proposals *paged.Lists[proposer, proposal]
	// proposers are in the order of their first facts, which may give no size.
	proposers        []proposer
	proposed         map[proposer]bool
	failures, events correlate.Repeats[message]
}

// proposal is the size that the metrics asked for in one sync.
type proposal struct {
	Time time.Time
	Size int32
	// Named is set if its record names the HPA, and not only the target.
	Named    bool
	Evidence schema.Evidence
}

// proposer is an HPA, which may be unnamed, and its target.
type proposer struct{ hpa, target schema.Ref }

// NewInput makes an empty input. Since selects what is reported; anything earlier only explains it.
func NewInput(since time.Time, spill paged.Spill) *Input {
	rescaledAt := func(r *schema.Rescale) time.Time { return r.Time }
	return &Input{
		since: since, scalers: registry{}, unattributed: map[string]bool{}, histories: map[string]*history{},
		proposed:  map[proposer]bool{},
		own:       paged.NewLists[identity](spill, rescaledAt),
		foreign:   paged.NewLists[string](spill, rescaledAt),
		versions:  newVersionPool(spill),
		proposals: paged.NewLists[proposer](spill, func(p *proposal) time.Time { return p.Time }),
	}
}

// AddRescale takes a change of a workload's size, by anyone.
func (in *Input) AddRescale(rescale schema.Rescale) {
	if rescale.Workload != "" && (rescale.Actor == "" || rescale.ByHPA()) {
		in.unattributed[rescale.Workload] = true
	}
	switch {
	case rescale.ToSize == nil:
		if rescale.ByHPA() && !rescale.Time.Before(in.since) {
			in.unsized++
		}
	case rescale.ByHPA():
		ref := schema.Ref{Namespace: rescale.Namespace, Name: rescale.HPA}
		in.scalers.find(ref, workloadOf(rescale))
		in.own.Append(identify(ref, workloadOf(rescale)), rescale)
	default:
		in.foreign.Append(workloadOf(rescale).Key(), rescale)
	}
}

// WantedWorkloads names the workloads whose snapshots may name a writer whom no rescale does.
func (in *Input) WantedWorkloads() []string { return slices.Sorted(maps.Keys(in.unattributed)) }

// AddVersion takes a version of an HPA.
func (in *Input) AddVersion(v state.Version[kube.HPA]) {
	ref := v.Sighting.Ref
	if in.histories[ref.Key()] == nil {
		in.histories[ref.Key()] = &history{List: in.versions.NewList(), ref: ref}
	}
	in.histories[ref.Key()].add(&v)
}

// AddSync takes a FactHPAProposal or a FactHPAFailure.
func (in *Input) AddSync(fact schema.Fact) {
	if fact.Kind == schema.FactHPAFailure {
		in.failures.Add(messageOf(fact), fact)
		return
	}
	by := proposer{nameOnly(fact.Object), nameOnly(fact.Related)}
	if !in.proposed[by] {
		in.proposed[by], in.proposers = true, append(in.proposers, by)
	}
	if fact.To != nil {
		in.proposals.Append(by, proposal{fact.Time, *fact.To, fact.Object.Name != "", fact.Evidence()})
	}
}

// AddEvent takes a sighting of a SuccessfulRescale Event.
func (in *Input) AddEvent(event schema.Fact) { in.events.Add(messageOf(event), event) }

func nameOnly(ref schema.Ref) schema.Ref {
	ref.UID = ""
	return ref
}

// message is what the repeats of a failure or an Event have in common.
type message struct {
	object, related schema.Ref
	reason, text    string
	undated         bool
}

func messageOf(fact schema.Fact) message {
	return message{nameOnly(fact.Object), nameOnly(fact.Related), fact.Reason, fact.Text, fact.Time.IsZero()}
}
