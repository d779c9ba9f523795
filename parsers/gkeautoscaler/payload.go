package gkeautoscaler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/schema"
)

type payload struct {
	Decision struct {
		EventID string
		ScaleUp struct {
			IncreasedMigs []struct {
				Mig            mig
				RequestedNodes int
			}
			TriggeringPods []pod
		}
		ScaleDown struct {
			NodesToBeRemoved []struct {
				Node        node
				EvictedPods []pod
			}
		}
	}
	ResultInfo struct {
		Results []struct {
			EventID  string
			ErrorMsg reason
		}
	}
	NoDecisionStatus struct {
		NoScaleUp struct {
			SkippedMigs []struct {
				Mig    mig
				Reason reason
			}
		}
		NoScaleDown struct {
			Nodes []struct {
				Node   node
				Reason reason
			}
		}
	}
}

// mig is a managed instance group: one zone of a pool.
type mig struct{ Name, Nodepool string }

func (m mig) group() string { return cmp.Or(m.Nodepool, m.Name) }

type node struct {
	Name string
	Mig  mig
}

type pod struct{ Name, Namespace string }

type reason struct {
	MessageID  string
	Parameters []string
}

func (r reason) String() string {
	return strings.Join(append([]string{r.MessageID}, r.Parameters...), " ")
}

func (p payload) facts() []schema.Fact {
	return slices.Concat(p.scaleUps(), p.removals(), p.results(), p.backoffs(), p.blockers())
}

func (p payload) scaleUps() []schema.Fact {
	var facts []schema.Fact
	pods := keys(p.Decision.ScaleUp.TriggeringPods)
	for _, grown := range p.Decision.ScaleUp.IncreasedMigs {
		facts = append(facts, schema.Fact{
			Kind: schema.FactScaleUp, Key: p.Decision.EventID, Detail: schema.StageDecided.Detail(),
			Group: grown.Mig.group(), Object: schema.Ref{Kind: "InstanceGroup", Name: grown.Mig.Name}, Names: pods,
			Text: fmt.Sprintf("decision.scaleUp: mig=%s requestedNodes=%d triggeringPods=%v", grown.Mig.Name, grown.RequestedNodes, pods),
		})
	}
	return facts
}

func (p payload) removals() []schema.Fact {
	var facts []schema.Fact
	for _, removed := range p.Decision.ScaleDown.NodesToBeRemoved {
		mode, pods := schema.RemovalDrain, keys(removed.EvictedPods)
		if len(pods) == 0 {
			mode = schema.RemovalEmpty
		}
		facts = append(facts, schema.Fact{
			Kind: schema.FactNodeRemoval, Key: p.Decision.EventID, Detail: schema.StageDecided.Detail(),
			Node: removed.Node.Name, Group: removed.Node.Mig.group(), Reason: string(mode), Names: pods,
			Text: fmt.Sprintf("decision.scaleDown: node=%s evictedPods=%v", removed.Node.Name, pods),
		})
	}
	return facts
}

// results tells of a success as both kinds of action, since only the decision
// with the same key says which it was.
func (p payload) results() []schema.Fact {
	var facts []schema.Fact
	for _, result := range p.ResultInfo.Results {
		problem, outcome := result.ErrorMsg.MessageID, schema.OutcomeFailed
		if problem == "" {
			outcome = schema.OutcomeSucceeded
		}
		text := fmt.Sprintf("resultInfo: eventId=%s %s", result.EventID, cmp.Or(result.ErrorMsg.String(), "without error"))
		if !strings.HasPrefix(problem, "scale.down.") {
			facts = append(facts, schema.Fact{Kind: schema.FactScaleUpResult, Key: result.EventID, Outcome: outcome, Reason: problem, Text: text})
		}
		if !strings.HasPrefix(problem, "scale.up.") {
			facts = append(facts, schema.Fact{Kind: schema.FactNodeRemoval, Key: result.EventID, Outcome: outcome, Detail: schema.StageEnded.Detail(), Text: text})
		}
	}
	return facts
}

func (p payload) backoffs() []schema.Fact {
	var facts []schema.Fact
	for _, skipped := range p.NoDecisionStatus.NoScaleUp.SkippedMigs {
		if why := skipped.Reason.String(); strings.Contains(why, "backoff") {
			facts = append(facts, schema.Fact{
				Kind: schema.FactScaleUpBackoff, Group: skipped.Mig.group(), Text: fmt.Sprintf("noScaleUp: mig=%s %s", skipped.Mig.Name, why),
			})
		}
	}
	return facts
}

var blockers = map[string]schema.Blocker{
	"pod.kube.system.unmovable":        schema.BlockerSystemPod,
	"pod.has.local.storage":            schema.BlockerLocalStorage,
	"pod.not.safe.to.evict.annotation": schema.BlockerNotSafe,
	"pod.not.backed.by.controller":     schema.BlockerNotReplicated,
	"pod.not.enough.pdb":               schema.BlockerBudget,
	"pod.controller.not.found":         schema.BlockerNoController,
	"no.place.to.move.pods":            schema.BlockerNoPlace,
	"scale.down.disabled.annotation":   schema.BlockerDisabled,
	"node.group.min.size.reached":      schema.BlockerMinSize,
}

func (p payload) blockers() []schema.Fact {
	var facts []schema.Fact
	for _, kept := range p.NoDecisionStatus.NoScaleDown.Nodes {
		id := strings.TrimPrefix(kept.Reason.MessageID, "no.scale.down.node.")
		fact := schema.Fact{
			Kind: schema.FactRemovalBlocked, Node: kept.Node.Name, Group: kept.Node.Mig.group(),
			Reason: cmp.Or(string(blockers[id]), id), Text: fmt.Sprintf("noScaleDown: node=%s %s", kept.Node.Name, kept.Reason),
		}
		if strings.HasPrefix(id, "pod.") && len(kept.Reason.Parameters) > 0 {
			fact.Object = schema.ParseRef("Pod", kept.Reason.Parameters[0])
		}
		facts = append(facts, fact)
	}
	return facts
}

func keys(pods []pod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, schema.Ref{Namespace: pod.Namespace, Name: pod.Name}.Key())
	}
	return names
}
