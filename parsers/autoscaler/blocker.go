package autoscaler

import (
	"strings"

	"backwake/parsers/rule"
	"backwake/schema"
)

func blockerMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Node {node} cannot be removed: {why...}", Facts: blocked,
			Sample: "Node workers-j8zw7 cannot be removed: pod with local storage present: builder-864fb97db6-85jjk"},
		{Pattern: "node {node} cannot be removed: {why...}", Facts: blocked,
			Sample: "node workers-j8zw7 cannot be removed: not enough pod disruption budget to move shop/db-0"},
		{Pattern: "{pass} evaluation: node {node} cannot be removed: {why...}", Facts: blocked,
			Sample: "Fast evaluation: node ip-10-9-2-1.ec2.internal cannot be removed: checks/probe is not replicated"},
		{Pattern: "Node {node} is not suitable for removal: {why...}", Facts: noPlace,
			Sample: "Node workers-j8zw7 is not suitable for removal: can reschedule only 2 out of 3 pods"},
		{Pattern: "node {node} is not suitable for removal: {why...}", Facts: noPlace,
			Sample: "node workers-j8zw7 is not suitable for removal: can reschedule only 2 out of 3 pods"},
		{Pattern: "{pass} evaluation: node {node} is not suitable for removal{why...}", Facts: noPlace,
			Sample: "Detailed evaluation: node ip-10-9-2-1.ec2.internal is not suitable for removal: failed to find place for shop/web-0"},
		{Pattern: "Skipping {node} from delete consideration - the node is marked as no scale down", Facts: disabled,
			Sample: "Skipping workers-j8zw7 from delete consideration - the node is marked as no scale down"},
		{Pattern: "Skipping {node} from delete consideration - {why...}",
			Sample: "Skipping workers-j8zw7 from delete consideration - the node is currently being deleted"},
	}
}

// podBlockers tell a reason by a phrase in it. The pod is the word after the
// phrase or, where nothing follows, the word before.
var podBlockers = []struct {
	phrase  string
	blocker schema.Blocker
}{
	{"kube-system pod present: ", schema.BlockerSystemPod},
	{"local storage present: ", schema.BlockerLocalStorage},
	{"not safe to evict present: ", schema.BlockerNotSafe},
	{"disruption budget to move ", schema.BlockerBudget},
	{" is not replicated", schema.BlockerNotReplicated},
	{" for ", schema.BlockerNoController},
}

func blocked(m rule.Match) []schema.Fact {
	why := m.Text("why")
	for _, known := range podBlockers {
		before, after, found := strings.Cut(why, known.phrase)
		if !found || known.blocker == schema.BlockerNoController && !strings.Contains(after, " is not available") {
			continue
		}
		pod, _, _ := strings.Cut(after, " ")
		if after == "" {
			pod = before[strings.LastIndexByte(before, ' ')+1:]
		}
		return blocker(m, known.blocker, pod)
	}
	return blocker(m, schema.Blocker(why), "")
}

func noPlace(m rule.Match) []schema.Fact {
	_, pod, _ := strings.Cut(m.Text("why"), "failed to find place for ")
	return blocker(m, schema.BlockerNoPlace, pod)
}

func disabled(m rule.Match) []schema.Fact {
	return blocker(m, schema.BlockerDisabled, "")
}

func blocker(m rule.Match, reason schema.Blocker, pod string) []schema.Fact {
	return []schema.Fact{{
		Kind: schema.FactRemovalBlocked, Actor: schema.ActorAutoscaler,
		Node: m.Text("node"), Reason: string(reason), Object: schema.ParseRef("Pod", pod),
	}}
}
