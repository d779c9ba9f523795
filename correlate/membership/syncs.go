package membership

import (
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/paged"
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
	Service string
	// Ensure is set for a sync of one Service, and unset for one of the node set, which cites no record.
	Ensure bool
	// Logged is set if it comes from a log, which unlike Events misses none.
	Logged bool
}

func syncTime(s *sync) time.Time { return s.Time }

// syncs holds each list in order of time.
type syncs struct {
	// byService holds all of them under anyService too.
	byService map[string]*paged.List[sync]
	starts    *paged.List[moment]
	// failures are each Service's failed syncs.
	failures *paged.Lists[string, moment]
}

func newSyncs(in *Input) syncs {
	updates, ensures := in.calls.syncs, in.facts.ensures
	s := syncs{byService: map[string]*paged.List[sync]{}, starts: in.facts.starts, failures: in.facts.failures}
	for _, service := range correlate.Distinct(slices.Concat(updates.Keys, ensures.Keys)) {
		s.byService[service] = paged.Merge(updates.Of(service), ensures.Of(service))
	}
	s.byService[anyService] = paged.Merge(updates.Merged(), ensures.Merged())
	return s
}

// between gives a Service's syncs in a span of time.
func (s syncs) between(service string, from, until time.Time) []sync {
	return s.byService[service].Between(from, until)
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
	return !slices.ContainsFunc(s.between(ensure.Service, since, ensure.Time.Add(-correlate.Disorder)), func(other sync) bool { return other.Ensure })
}

// ensuredWith counts the Services that were ensured at about the same time.
func (s syncs) ensuredWith(ensure *sync) int {
	const together = 5 * time.Second
	services := map[string]bool{}
	for _, other := range s.between(anyService, ensure.Time.Add(-together), ensure.Time.Add(together)) {
		if other.Ensure {
			services[other.Service] = true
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
