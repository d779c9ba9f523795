package hpa

import (
	"cmp"
	"maps"
	"slices"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// identity is an HPA's name or, if that is not known, its namespace and target.
type identity [2]string

func identify(ref, target schema.Ref) identity {
	if ref.Name == "" {
		return identity{ref.Key(), target.Key()}
	}
	return identity{ref.Key()}
}

type registry map[identity]*autoscaler

func (r registry) find(ref, target schema.Ref) *autoscaler {
	key := identify(ref, target)
	if r[key] == nil {
		r[key] = &autoscaler{id: key, ref: schema.Ref{Kind: Kind, Namespace: ref.Namespace, Name: ref.Name}}
	}
	if target.Name != "" {
		r[key].target = target
	}
	return r[key]
}

// autoscalers gives each HPA its evidence, but for its rescales.
func (in *Input) autoscalers() []*autoscaler {
	byName, failures := in.scalers, in.failures.Facts()
	for _, versions := range in.histories {
		byName.find(versions.ref, versions.target).versions = *versions
	}
	for _, failure := range failures {
		if failure.Object.Name != "" {
			a := byName.find(failure.Object, schema.Ref{})
			a.failures = append(a.failures, failure)
		}
	}
	for _, event := range in.events.Facts() {
		a := byName.find(event.Object, schema.Ref{})
		a.events = append(a.events, event)
	}
	for _, by := range in.proposers {
		if by.hpa.Name != "" {
			byName.find(by.hpa, by.target)
		}
	}
	byName.addLoggedFailures(failures)
	all := slices.SortedFunc(maps.Values(byName), func(a, b *autoscaler) int {
		return cmp.Or(cmp.Compare(a.ref.Key(), b.ref.Key()), cmp.Compare(a.target.Key(), b.target.Key()))
	})
	in.addTargets(all)
	return all
}

// withRescales gives a copy of an HPA its rescales, so that they are in memory only for as long as the copy is.
func (in *Input) withRescales(a autoscaler) *autoscaler {
	latest := func(all *paged.List[schema.Rescale]) []schema.Rescale {
		some := all.Latest(correlate.MostActions)
		if len(some) < all.Len() {
			a.toldFrom = correlate.Later(a.toldFrom, some[0].Time.Add(Lookback))
		}
		return some
	}
	a.own, a.stepCount = latest(in.own.Of(a.id)), in.own.Of(a.id).Len()
	slices.SortStableFunc(a.own, compareSteps)
	if target := a.presumedTarget(); target.Name != "" {
		a.foreign = slices.DeleteFunc(latest(in.foreign.Of(target.Key())), func(r schema.Rescale) bool { return !a.mayScale(r.WorkloadKind) })
	}
	return &a
}

// mayScale reports whether the target can be of a kind, which may not be known.
func (a *autoscaler) mayScale(kind string) bool {
	return a.target.Kind == "" || kind == "" || a.target.Kind == kind
}

// addLoggedFailures files the errors that name only a target, unless Events,
// which name the HPA, tell of them.
func (r registry) addLoggedFailures(failures []schema.Fact) {
	byTarget, inEvents := map[string][]*autoscaler{}, map[[2]string]bool{}
	for _, a := range r {
		target := a.presumedTarget().Key()
		byTarget[target] = append(byTarget[target], a)
		for _, failure := range a.failures {
			inEvents[[2]string{a.ref.Namespace, failure.Text}] = true
		}
	}
	for _, fact := range failures {
		if fact.Object.Name != "" || inEvents[[2]string{fact.Related.Namespace, fact.Text}] {
			continue
		}
		failing := slices.Clone(byTarget[fact.Related.Key()])
		for _, name := range namedIn(fact.Text) {
			failing = append(failing, r.find(schema.ParseRef(Kind, name), schema.Ref{}))
		}
		if len(failing) == 0 {
			failing = append(failing, r.find(schema.Ref{Namespace: fact.Related.Namespace}, fact.Related))
		}
		for _, a := range correlate.Distinct(failing) {
			a.failures = append(a.failures, fact)
		}
	}
}

// addTargets gives each HPA the evidence that names only its target.
func (in *Input) addTargets(all []*autoscaler) {
	byTarget := map[string][]*autoscaler{}
	for _, a := range all {
		a.manager = in.Manager
		slices.SortStableFunc(a.failures, func(x, y schema.Fact) int { return x.Time.Compare(y.Time) })
		if target := a.presumedTarget(); target.Name != "" {
			byTarget[target.Key()] = append(byTarget[target.Key()], a)
		}
	}
	each := func(target schema.Ref, add func(*autoscaler)) {
		for _, a := range byTarget[target.Key()] {
			if a.mayScale(target.Kind) {
				add(a)
			}
		}
	}
	for _, rival := range all {
		each(rival.target, func(a *autoscaler) {
			if a != rival && a.target.Name != "" && a.ref.Name != "" && rival.ref.Name != "" {
				a.rivals = append(a.rivals, rival)
			}
		})
	}
	for _, by := range in.proposers {
		each(by.target, func(a *autoscaler) {
			if by.hpa.Name == "" || by.hpa.Name == a.ref.Name {
				a.proposals = paged.Merge(a.proposals, in.proposals.Of(by))
			}
		})
	}
	for _, life := range state.Build[kube.Workload](in.Workloads) {
		each(life.Ref, func(a *autoscaler) { a.workload = new(life.Last()) })
	}
}

// presumedTarget falls back on the custom of naming an HPA after its target.
func (a *autoscaler) presumedTarget() schema.Ref {
	return cmp.Or(a.target, schema.Ref{Namespace: a.ref.Namespace, Name: a.ref.Name})
}

// compareSteps orders by time. Rows of one age keep to the direction that
// their reason gives.
func compareSteps(a, b schema.Rescale) int {
	signed := func(r schema.Rescale) int32 { return *r.ToSize * int32(cmp.Or(statedDirection(r), up)) }
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(signed(a), signed(b)))
}

func workloadOf(rescale schema.Rescale) schema.Ref {
	return schema.Ref{Kind: rescale.WorkloadKind, Namespace: rescale.Namespace, Name: rescale.Workload}
}
