package membership

import (
	"slices"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// How long after its cause a call can come.
const (
	// promptly is for a controller with nothing else to do.
	promptly = 10 * time.Second
	// soon is the limit for a cause that only its time speaks for.
	soon = 30 * time.Second
	// eventually allows for a controller that works through many Services.
	eventually = 5 * time.Minute
)

// sync is the service controller's own record of one of its syncs.
type sync struct {
	schema.Action
	service string
	// ensure is set for a sync of one Service, and unset for one of the node set.
	ensure bool
	// logged is set if it comes from a log, which unlike Events misses none.
	logged bool
}

// syncs holds each list in order of time.
type syncs struct {
	// byService holds all of them under anyService too.
	byService map[string][]sync
	starts    []moment
	// failures are each Service's failed syncs.
	failures map[string][]moment
}

func newSyncs(in Input) syncs {
	s := syncs{byService: map[string][]sync{}, failures: map[string][]moment{}}
	add := func(found sync) {
		s.byService[found.service], s.byService[anyService] = append(s.byService[found.service], found), append(s.byService[anyService], found)
	}
	for _, operation := range in.Operations {
		if !operation.InCloud && operation.Verb == schema.LBSet {
			add(sync{Action: operation.Action, service: operation.Service})
		}
	}
	for _, fact := range in.Facts {
		if fact.Kind != schema.FactLBSync {
			continue
		}
		at := moment{Span: schema.Span{From: fact.Time, To: fact.Time.Add(fact.Slack)}, evidence: fact.Evidence()}
		switch service := fact.Object.Key(); schema.LBStep(fact.Reason) {
		case schema.LBStarted:
			s.starts = append(s.starts, at)
		case schema.LBSyncFailed:
			s.failures[service] = append(s.failures[service], at)
		case schema.LBEnsuring:
			add(sync{Action: fact.Action(), service: service, ensure: true, logged: fact.Format == schema.FormatLog})
		}
	}
	for _, list := range s.byService {
		slices.SortStableFunc(list, func(a, b sync) int { return a.Time.Compare(b.Time) })
	}
	return s
}

// between gives a Service's syncs in a span of time.
func (s syncs) between(service string, from, until time.Time) []sync {
	list := s.byService[service]
	list = list[sort.Search(len(list), func(i int) bool { return !list[i].Time.Before(from) }):]
	return list[:sort.Search(len(list), func(i int) bool { return list[i].Time.After(until) })]
}

// near gives the sync nearest to a call, among those that can have made it, or nil.
func (s syncs) near(service string, call schema.Action, within time.Duration) *sync {
	candidates := s.between(service, call.Time.Add(-within), call.Time.Add(call.Slack+correlate.Disorder))
	if len(candidates) == 0 {
		return nil
	}
	distance := func(candidate sync) time.Duration {
		return max(0, call.Time.Sub(candidate.Time.Add(candidate.Slack)), candidate.Time.Sub(call.Time.Add(call.Slack))) + candidate.Slack
	}
	return new(slices.MinFunc(candidates, func(a, b sync) int { return int(distance(a) - distance(b)) }))
}

// firstSince reports whether a sync is its Service's first ensure after a time.
func (s syncs) firstSince(ensure *sync, since time.Time) bool {
	return !slices.ContainsFunc(s.between(ensure.service, since, ensure.Time.Add(-correlate.Disorder)), func(other sync) bool { return other.ensure })
}

// ensuredWith counts the Services that were ensured at about the same time.
func (s syncs) ensuredWith(ensure *sync) int {
	const together = 5 * time.Second
	services := map[string]bool{}
	for _, other := range s.between(anyService, ensure.Time.Add(-together), ensure.Time.Add(together)) {
		if other.ensure {
			services[other.service] = true
		}
	}
	return len(services)
}

// services counts the Services that the controller is seen to serve.
func (s syncs) services() int {
	count := 0
	for service := range s.byService {
		if service != anyService && service != "" {
			count++
		}
	}
	return count
}
