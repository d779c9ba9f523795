package blocked

import (
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// toldHolds is how many of the longest holds the chain tells.
const toldHolds = 3

// incident tells of one workload's holds, which are in order of time.
func incident(holds []hold, flags correlate.Flags) schema.Incident {
	longest := longestFirst(holds)
	worst, nodes := longest[0], nodesOf(longest)
	severity := schema.SeverityInfo
	if slices.ContainsFunc(holds, hold.isProblem) {
		severity = schema.SeverityProblem
	}
	var end time.Time
	for _, h := range holds {
		end = correlate.Later(end, h.Until)
	}
	reason := reasons[worst.Reason]
	return schema.Incident{
		Kind: schema.ScaleDownBlocked, Severity: severity, Subject: worst.workload.Key(),
		Start: schema.When(holds[0].Time), End: schema.When(end),
		Title:   title(worst, nodes),
		Summary: summary(worst, nodes),
		Cause:   schema.Cause{Type: reason.cause, Name: worst.pod.Key(), Confidence: schema.Proven, Explanation: reason.explanation},
		Notes:   notes(worst),
		Chain:   chain(longest[:min(len(longest), toldHolds)]),
		Missing: missing(worst),
		Fixes:   reason.fixes(worst, flags),
		Details: detailsOf(longest),
	}
}

func nodesOf(holds []hold) []string {
	nodes := make([]string, len(holds))
	for i, h := range holds {
		nodes[i] = h.Node
	}
	return correlate.Distinct(nodes)
}

func title(worst hold, nodes []string) string {
	kept := "a node"
	if len(nodes) > 1 {
		kept = correlate.Count(len(nodes), "node")
	}
	return worst.workload.Key() + " keeps " + kept + " from being removed"
}

func summary(worst hold, nodes []string) string {
	text := fmt.Sprintf("%s kept node %s from being removed", worst.pod.Key(), worst.Node)
	if worst.length() >= time.Second {
		text += " for at least " + correlate.Duration(worst.length())
	}
	if len(nodes) > 1 {
		text += ". Pods like it also kept " + correlate.List(nodes[1:])
	}
	return text + "."
}

func notes(worst hold) []string {
	var notes []string
	switch {
	case worst.Actor == schema.ActorKarpenter:
		notes = append(notes, "Karpenter reports such a pod whether or not the node is otherwise needed.")
	case worst.Time.IsZero():
		notes = append(notes, "The lines have no times, so how long it lasted is not known.")
	case !worst.isProblem():
		notes = append(notes, fmt.Sprintf("It counts as a problem once it has been seen for %s.", correlate.Duration(problemAfter)))
	}
	if worst.unneeded != nil {
		notes = append(notes, fmt.Sprintf("The node had been unneeded since %s. The pod set that timer back to zero.", correlate.Clock(worst.unneeded.Time)))
	}
	if worst.removal != nil {
		return append(notes, "It is over: the node was removed at "+correlate.Clock(worst.removal.Time)+".")
	}
	return append(notes, "The autoscaler names only the first pod that blocks a node, so there may be more.")
}

func chain(holds []hold) []schema.Link {
	var links []schema.Link
	for i, h := range slices.SortedStableFunc(slices.Values(holds), func(a, b hold) int { return a.Time.Compare(b.Time) }) {
		add := func(at time.Time, what string, lane schema.Lane, evidence ...schema.Evidence) {
			links = append(links, schema.Link{Time: schema.When(at), What: what, Basis: schema.Stated, Evidence: evidence, Lane: lane, Episode: i + 1})
		}
		if h.unneeded != nil {
			add(h.unneeded.Time, h.Node+" was found unneeded", schema.LaneNodes, h.unneeded.Evidence())
		}
		add(h.Time, fmt.Sprintf("%s kept %s: %s", h.pod.Key(), h.Node, h.Reason), schema.LanePods, h.Evidence()[0])
		if later := h.Evidence()[1:]; len(later) > 0 {
			add(h.Until, "It still did "+correlate.Duration(h.length())+" later", schema.LanePods, later...)
		}
		if h.removal != nil {
			add(h.removal.Time, h.Node+" was removed", schema.LaneRemovals, h.removal.Evidence())
		}
	}
	return links
}

func missing(worst hold) []schema.Missing {
	var missing []schema.Missing
	if worst.pod.Namespace == "" {
		missing = append(missing, schema.Missing{
			What:    "The record gives no namespace. To find it, and the node's other pods:",
			Command: "kubectl get pods -A --field-selector " + correlate.Shell("spec.nodeName="+worst.Node),
		})
	}
	if worst.length() == 0 && worst.Actor != schema.ActorKarpenter {
		missing = append(missing, schema.Missing{
			What:    "To see how long it lasts, give the autoscaler's whole log.",
			Command: correlate.Collect(correlate.CollectLogs),
		})
	}
	return missing
}
