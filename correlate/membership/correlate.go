// Package membership explains who changes the members of a load balancer, what
// started each sync, and who undoes whose changes.
package membership

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/paged"
	"backwake/schema"
)

// Correlate tells one incident for each load balancer that anything happened to,
// as it goes, and gives the rest of its findings.
func Correlate(in *Input, tell func(schema.Incident)) (findings correlate.Findings) {
	cluster, count := newCluster(in), 0
	for s := range in.stories {
		s.cluster = cluster
		s.orderOperations()
		s.testInferredControllers()
		s.replay()
		s.dropBefore(correlate.Later(in.since, s.toldFrom))
		if s.toldFrom.After(in.since) {
			findings.Assumptions = append(findings.Assumptions, capital(s.label())+": "+correlate.Curtailed(s.toldFrom))
		}
		if s.worthTelling() {
			tell(s.incident())
			count++
		}
	}
	if count > 0 {
		findings.Checked = []string{fmt.Sprintf("Who changed the members of %s, and whether anyone undid it.", correlate.Count(count, "load balancer"))}
	}
	return findings
}

// storyKey names a load balancer, or else its Service.
type storyKey struct{ name, scope string }

// subject is what a story is about.
type subject struct {
	// balancer is empty if only the Service is known, and both are for a log
	// line that speaks of all load balancers or of none.
	balancer, scope  string
	service, ingress string
	kind             schema.MemberKind
}

// story is the history of one load balancer.
type story struct {
	cluster *cluster
	subject
	operations []*schema.LBOperation
	// steps are the failed syncs and those that found no node.
	steps []schema.Fact
	// toldFrom is zero unless there are too many of either to tell them all.
	toldFrom time.Time

	history
}

// stories reads one story after another. A Service's steps go to the load balancer that it had last.
func (in *Input) stories(yield func(*story) bool) {
	keys, stepsOf := in.calls.operations.Keys, map[storyKey]*paged.List[schema.Fact]{}
	for _, service := range in.facts.steps.Keys {
		key, known := in.calls.latest[service]
		if !known {
			key = storyKey{name: service}
		}
		if in.calls.subjects[key] == nil {
			keys, in.calls.subjects[key] = append(keys, key), &subject{service: service}
		}
		stepsOf[key] = paged.Merge(stepsOf[key], in.facts.steps.Of(service))
	}
	for _, key := range keys {
		if !yield(newStory(*in.calls.subjects[key], in.calls.operations.Of(key), stepsOf[key])) {
			return
		}
	}
}

func newStory(about subject, operations *paged.List[schema.LBOperation], steps *paged.List[schema.Fact]) *story {
	s, latest := &story{subject: about, steps: steps.Latest(correlate.MostActions)}, operations.Latest(correlate.MostActions)
	for i := range latest {
		s.operations = append(s.operations, &latest[i])
	}
	// The first calls have no history to be read against, so they are only evidence.
	if len(latest) < operations.Len() {
		s.toldFrom = latest[len(latest)/evidenceShare].Time
	}
	if len(s.steps) < steps.Len() {
		s.toldFrom = correlate.Later(s.toldFrom, s.steps[0].Time)
	}
	return s
}

// evidenceShare makes a tenth of a story that is cut short evidence for the rest.
const evidenceShare = 10

// orderOperations settles the order within one stamp: a removal comes before
// the addition that may undo it.
func (s *story) orderOperations() {
	rank := map[schema.LBAction]int{schema.LBSet: 0, schema.LBRemove: 1, schema.LBAdd: 2}
	slices.SortStableFunc(s.operations, func(a, b *schema.LBOperation) int {
		return cmp.Or(a.Time.Add(a.Slack).Compare(b.Time.Add(b.Slack)), rank[a.Verb]-rank[b.Verb])
	})
}

// testInferredControllers confirms the service controller where a call follows
// one of its own syncs. On Azure any application looks like it: of several, it
// is the one so confirmed or, failing that, the one that writes most.
func (s *story) testInferredControllers() {
	const perConfirmation = 1000
	scores := map[string]int{}
	for _, operation := range s.operations {
		if !operation.Inferred || operation.Type != schema.CallerServiceController {
			continue
		}
		score := 1
		if s.cluster.syncs.near(anyService, operation.Action, promptly) != nil {
			score, operation.Inferred = perConfirmation, false
		}
		if operation.Source == schema.SourceAzureActivity {
			scores[operation.Account] += score
		}
	}
	best, tied := 0, false
	for _, score := range scores {
		tied = score == best || tied && score < best
		best = max(best, score)
	}
	for _, operation := range s.operations {
		if score, scored := scores[operation.Account]; scored && (tied || score < best) {
			operation.Party = schema.Party{Type: schema.CallerUnknown, Account: operation.Account}
		}
	}
}
