package hpa

import (
	"cmp"
	"maps"
	"slices"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// registry holds the HPAs by name, and those of no known name by target.
type registry map[[2]string]*autoscaler

func (r registry) find(ref, target schema.Ref) *autoscaler {
	key := [2]string{ref.Key(), ""}
	if ref.Name == "" {
		key[1] = target.Key()
	}
	if r[key] == nil {
		r[key] = &autoscaler{ref: schema.Ref{Kind: Kind, Namespace: ref.Namespace, Name: ref.Name}}
	}
	if target.Name != "" {
		r[key].target = target
	}
	return r[key]
}

// autoscalers sorts the evidence by HPA.
func autoscalers(in Input) []*autoscaler {
	byName := registry{}
	for _, rescale := range in.Rescales {
		if rescale.ByHPA() && rescale.ToSize != nil {
			a := byName.find(schema.Ref{Namespace: rescale.Namespace, Name: rescale.HPA}, workloadOf(rescale))
			a.own = append(a.own, rescale)
		}
	}
	for _, life := range in.HPAs {
		for _, version := range versionsOf(life) {
			target := version.Object.Spec.Target
			a := byName.find(life.Ref, schema.Ref{Kind: target.Kind, Namespace: life.Ref.Namespace, Name: target.Name})
			a.versions = append(a.versions, version)
		}
	}
	for _, fact := range in.facts {
		switch {
		case fact.Kind == schema.FactHPAFailure && fact.Object.Name != "":
			a := byName.find(fact.Object, schema.Ref{})
			a.failures = append(a.failures, fact)
		case fact.Kind == schema.FactEvent && fact.Reason == "SuccessfulRescale":
			a := byName.find(fact.Object, schema.Ref{})
			a.events = append(a.events, fact)
		}
	}
	for _, by := range in.proposals.proposers {
		if by.hpa.Name != "" {
			byName.find(by.hpa, by.target)
		}
	}
	byName.addLoggedFailures(in.facts)
	all := slices.SortedFunc(maps.Values(byName), func(a, b *autoscaler) int {
		return cmp.Or(cmp.Compare(a.ref.Key(), b.ref.Key()), cmp.Compare(a.target.Key(), b.target.Key()))
	})
	addTargets(all, in)
	return all
}

// addLoggedFailures files the errors that name only a target, unless Events,
// which name the HPA, tell of them.
func (r registry) addLoggedFailures(facts []schema.Fact) {
	byTarget, inEvents := map[string][]*autoscaler{}, map[[2]string]bool{}
	for _, a := range r {
		target := a.presumedTarget().Key()
		byTarget[target] = append(byTarget[target], a)
		for _, failure := range a.failures {
			inEvents[[2]string{a.ref.Namespace, failure.Text}] = true
		}
	}
	for _, fact := range facts {
		if fact.Kind != schema.FactHPAFailure || fact.Object.Name != "" || inEvents[[2]string{fact.Related.Namespace, fact.Text}] {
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
func addTargets(all []*autoscaler, in Input) {
	byTarget := map[string][]*autoscaler{}
	for _, a := range all {
		a.manager = in.Manager
		slices.SortStableFunc(a.versions, func(x, y version) int { return x.Time.Compare(y.Time) })
		slices.SortStableFunc(a.own, compareSteps)
		slices.SortStableFunc(a.failures, func(x, y schema.Fact) int { return x.Time.Compare(y.Time) })
		if target := a.presumedTarget(); target.Name != "" {
			byTarget[target.Key()] = append(byTarget[target.Key()], a)
		}
	}
	each := func(target schema.Ref, add func(*autoscaler)) {
		for _, a := range byTarget[target.Key()] {
			if a.target.Kind == "" || target.Kind == "" || a.target.Kind == target.Kind {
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
	for _, rescale := range in.Rescales {
		if !rescale.ByHPA() && rescale.ToSize != nil {
			each(workloadOf(rescale), func(a *autoscaler) { a.foreign = append(a.foreign, rescale) })
		}
	}
	for _, by := range in.proposals.proposers {
		each(by.target, func(a *autoscaler) {
			if by.hpa.Name == "" || by.hpa.Name == a.ref.Name {
				a.proposals = append(a.proposals, in.proposals.of[by]...)
			}
		})
	}
	for _, a := range all {
		slices.SortStableFunc(a.proposals, func(x, y proposal) int { return x.time.Compare(y.time) })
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
