// Package membership explains who changes the members of a load balancer, what
// started each sync, and who undoes whose changes.
package membership

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// FactKinds are the kinds of fact that Input.Facts takes.
var FactKinds = []schema.FactKind{schema.FactLBSync, schema.FactInstance, schema.FactNodeAdded, schema.FactNodeReady, schema.FactNodeGone}

// News leaves out the facts that only name a machine's pool again, as each write to a Node does.
func News(facts iter.Seq[schema.Fact]) (news []schema.Fact) {
	pools := map[string]string{}
	for fact := range facts {
		if fact.Kind != schema.FactInstance || fact.Reason == schema.InstanceLaunched || fact.Group != "" && fact.Group != pools[fact.Node] {
			news = append(news, fact)
		}
		pools[fact.Node] = cmp.Or(fact.Group, pools[fact.Node])
	}
	return news
}

// Input is one cluster's records, each list in order of time.
type Input struct {
	// Since is the start of what is reported. What is older is only evidence.
	Since      time.Time
	Operations []schema.LBOperation
	Facts      []schema.Fact
	Nodes      []state.Life[kube.Node]
	Services   []state.Life[kube.Service]
}

// Correlate gives one incident for each load balancer that anything happened to.
func Correlate(in Input) correlate.Findings {
	cluster := newCluster(in)
	var findings correlate.Findings
	for _, s := range splitStories(in, cluster) {
		s.replay()
		s.dropBefore(in.Since)
		if s.worthTelling() {
			findings.Incidents = append(findings.Incidents, s.incident())
		}
	}
	if count := len(findings.Incidents); count > 0 {
		findings.Checked = []string{fmt.Sprintf("Who changed the members of %s, and whether anyone undid it.", correlate.Count(count, "load balancer"))}
	}
	return findings
}

// story is the history of one load balancer.
type story struct {
	cluster *cluster
	// balancer is empty if only the Service is known, and both are for a log
	// line that speaks of all load balancers or of none.
	balancer, scope  string
	service, ingress string
	kind             schema.MemberKind
	operations       []*schema.LBOperation
	// steps are the failed syncs and those that found no node.
	steps []schema.Fact

	history
}

func splitStories(in Input, c *cluster) []*story {
	var stories []*story
	byKey, byService := map[[2]string]*story{}, map[string]*story{}
	of := func(balancer, scope, service string) *story {
		key := [2]string{cmp.Or(balancer, service), scope}
		if byKey[key] == nil {
			byKey[key] = &story{cluster: c, balancer: balancer, scope: scope}
			stories = append(stories, byKey[key])
		}
		byKey[key].service = cmp.Or(byKey[key].service, service)
		return byKey[key]
	}
	for i := range in.Operations {
		operation := &in.Operations[i]
		s := of(operation.LoadBalancer, operation.Scope, operation.Service)
		s.ingress, s.kind = cmp.Or(s.ingress, operation.Ingress), cmp.Or(s.kind, operation.MemberKind)
		s.operations = append(s.operations, operation)
		if s.service != "" && !operation.Echo {
			byService[s.service] = s
		}
	}
	for _, fact := range in.Facts {
		if step := schema.LBStep(fact.Reason); fact.Kind != schema.FactLBSync || step != schema.LBSyncFailed && step != schema.LBNoNodes {
			continue
		}
		service := fact.Object.Key()
		if byService[service] == nil {
			byService[service] = of("", "", service)
		}
		byService[service].steps = append(byService[service].steps, fact)
	}
	for _, s := range stories {
		s.orderOperations()
		s.testInferredControllers()
	}
	return stories
}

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
