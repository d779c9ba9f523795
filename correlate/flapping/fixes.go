package flapping

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/correlate/flapping/origin"
	"backwake/schema"
)

// fixes ranks the remedies: remove the cause, let a passing need pass, keep the node.
func (in *investigation) fixes() []schema.Fix {
	root := first(in.rootWorkloads())
	culprit := schema.ParseRef("", in.verdict.Name)
	wait, keep := in.waitOut(), in.keepNode()
	switch in.verdict.Type {
	case origin.Descheduler:
		return slices.Concat(in.spareFromDescheduler(root), wait, in.suspend(culprit), keep)
	case origin.HPA:
		return slices.Concat(wait, in.steadyHPA(culprit), keep)
	case origin.Rollout:
		return slices.Concat(wait, []schema.Fix{{
			What:   "Roll " + culprit.Key() + " out without surge pods, if it can spare a replica.",
			Change: correlate.Patch("deployment", culprit, `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":0,"maxUnavailable":1}}}}`),
		}}, keep)
	case origin.ScaleDown:
		return slices.Concat(pin(root, "cluster-autoscaler.kubernetes.io/safe-to-evict", "false"), in.lowerThreshold())
	case origin.Consolidation:
		return slices.Concat(keep, []schema.Fix{{
			What:   "Consolidate only empty nodes.",
			Change: correlate.Patch("nodepool", schema.Ref{Name: in.name}, `{"spec":{"disruption":{"consolidationPolicy":"WhenEmpty"}}}`),
		}}, pin(root, "karpenter.sh/do-not-disrupt", "true"))
	case origin.Buffer:
		return slices.Concat([]schema.Fix{{
			What:   "Give " + culprit.Key() + " a fixed size, or a ladder with wide steps. Stop whatever sizes it by the cluster, then set the size.",
			Change: fmt.Sprintf("kubectl -n %s scale deployment %s --replicas=N", correlate.Shell(culprit.Namespace), correlate.Shell(culprit.Name)),
		}}, keep)
	case origin.ZoneRebalance:
		return []schema.Fix{{
			What:   "Stop the rebalancing, or run one group per zone with --balance-similar-node-groups.",
			Change: "aws autoscaling suspend-processes --scaling-processes AZRebalance --auto-scaling-group-name " + correlate.Shell(in.name),
		}}
	case SizeOwner:
		return []schema.Fix{{
			What:   "Leave the group's size to the autoscaler: take it out of what " + cmp.Or(in.verdict.Name, "the other owner") + " applies. In Terraform:",
			Change: "lifecycle {\n  ignore_changes = [desired_capacity] # or node_count, or scaling_config[0].desired_size\n}",
		}}
	case origin.SpotReclaim:
		return []schema.Fix{{What: "Allow more instance types and zones in " + in.name + ", or move " + cmp.Or(root.Key(), "its pods") + " to on-demand nodes."}}
	case StuckPending:
		return in.unstick()
	case origin.NodeRotation, MinSize:
		return nil
	}
	return slices.Concat(wait, keep)
}

// tunable says where this cluster's scaling is set. It bears on the wording of fixes only.
func (in *investigation) tunable() schema.Source {
	for _, source := range autoscalerSources {
		if in.has(source) && source != schema.SourceAutoscaler {
			return source
		}
	}
	if strings.Contains(in.name, "/instanceGroups/gke-") {
		return schema.SourceGKEAutoscaler
	}
	if len(in.cycles) == 0 || in.cycles[0].removal().Actor == schema.ActorKarpenter {
		return schema.SourceKarpenter
	}
	return schema.SourceAutoscaler
}

// waitOut delays scale-ups until a need that passes by itself has passed.
func (in *investigation) waitOut() []schema.Fix {
	const step, longest = 30 * time.Second, 5 * time.Minute
	waits := in.waits()
	if len(waits) == 0 || correlate.Median(waits) > longest || in.tunable() != schema.SourceAutoscaler {
		return nil
	}
	delay := roundUp(min(slices.Max(waits), longest)*3/2, step)
	var triggers []schema.Ref
	for _, r := range in.told() {
		triggers = append(triggers, each(r.trace.Triggers, in.workloadOf)...)
	}
	pending := correlate.ByFrequency(triggers)[0]
	change := in.flags.Set(flagNewPodDelay, correlate.Duration(delay))
	if annotate, ok := correlate.Annotate(pending, "cluster-autoscaler.kubernetes.io/pod-scale-up-delay", correlate.Duration(delay)); ok {
		change = annotate + "\n# or, for every pod, and before cluster-autoscaler 1.26: " + change
	}
	return []schema.Fix{{
		What:   fmt.Sprintf("Make the autoscaler wait %s before it adds a node for pods of %s. They found room within %s.", correlate.Duration(delay), pending.Key(), correlate.Duration(slices.Max(waits))),
		Change: change,
	}}
}

// keepNode keeps an idle node until it is wanted again.
func (in *investigation) keepNode() []schema.Fix {
	const step = 5 * time.Minute
	idle := correlate.Median(slices.Concat(each(in.cycles, (*rise).gap), each(in.replacements, replacement.lived)))
	switch in.tunable() {
	case schema.SourceKarpenter:
		after := correlate.Duration(roundUp(max(idle, in.period())+step, step))
		return []schema.Fix{{
			What:   "Make Karpenter leave a node alone for " + after + " after its pods change.",
			Change: correlate.Patch("nodepool", schema.Ref{Name: in.name}, fmt.Sprintf(`{"spec":{"disruption":{"consolidateAfter":%q}}}`, after)),
		}}
	case schema.SourceGKEAutoscaler:
		// Events name one zone's instance group, and not its pool.
		pool := "POOL"
		if in.has(schema.SourceGKEAutoscaler) {
			pool = correlate.Shell(in.name)
		}
		return []schema.Fix{{
			What:   "Keep the node by raising the pool's minimum by one. You pay for it between runs.",
			Change: "gcloud container node-pools update " + pool + " --cluster CLUSTER --enable-autoscaling --min-nodes N",
		}}
	}
	// The timer has to outlast both its present value and the gap that followed it.
	unneeded := in.timer(flagUnneededTime, defaultUnneededTime)
	if period := in.period(); period > 0 && period < unneeded {
		unneeded = period - idle
	}
	return []schema.Fix{{
		What:   "Keep the node until it is wanted again. That ends the flapping whatever the cause, but you pay for the idle node.",
		Change: in.flags.Set(flagUnneededTime, correlate.Duration(roundUp(unneeded+idle+time.Minute, step))),
	}}
}

// unstick looks for what the autoscaler expects of a new node, and the scheduler does not find.
func (in *investigation) unstick() []schema.Fix {
	pod := in.verdict.explained[len(in.verdict.explained)-1].trace.Triggers[0]
	remedy := "Make the group's node template match its real nodes: labels, taints and allocatable resources."
	if in.tunable() == schema.SourceKarpenter {
		remedy = "If it lacks memory, raise Karpenter's vmMemoryOverheadPercent. If a taint keeps it off, leave that out of the pool's startupTaints unless something removes it."
	}
	return []schema.Fix{{
		What:   "While a new node is up, see why the scheduler refuses it.",
		Change: fmt.Sprintf("kubectl -n %s describe pod %s", correlate.Shell(pod.Namespace), correlate.Shell(pod.Name)),
	}, {What: remedy}}
}

func (in *investigation) spareFromDescheduler(root schema.Ref) []schema.Fix {
	var strategies []string
	for _, r := range in.verdict.explained {
		strategies = append(strategies, each(r.trace.Evictions, func(e schema.Eviction) string { return e.Strategy })...)
	}
	strategy := first(correlate.ByFrequency(strategies))
	if strategy == "" || root.Namespace == "" {
		return []schema.Fix{{
			What:   "Stop the descheduler from evicting pods that fit on no other node. In its policy:",
			Change: "pluginConfig:\n- name: DefaultEvictor\n  args:\n    nodeFit: true",
		}}
	}
	return []schema.Fix{{
		What:   fmt.Sprintf("Stop %s from evicting %s run after run. In the descheduler's policy:", strategy, root.Key()),
		Change: correlate.SpareNamespace(strategy, root.Namespace),
	}}
}

func (in *investigation) suspend(descheduler schema.Ref) []schema.Fix {
	if schedule, found := in.culpritSchedule(); !found || schedule.Suspended || schedule.Deleted {
		return nil
	}
	return []schema.Fix{{What: "To stop it at once, suspend the descheduler.", Change: correlate.Patch("cronjob", descheduler, `{"spec":{"suspend":true}}`)}}
}

func (in *investigation) steadyHPA(hpa schema.Ref) []schema.Fix {
	const step, least, most = 5 * time.Minute, 10 * time.Minute, time.Hour
	window := min(max(roundUp(in.period()+time.Minute, step), least), most)
	behavior := fmt.Sprintf(`{"behavior":{"scaleDown":{"stabilizationWindowSeconds":%.0f}}}`, window.Seconds())
	change := correlate.Patch("hpa", hpa, `{"spec":`+behavior+"}")
	// KEDA would undo a change to the HPA that it made.
	if name, byKEDA := strings.CutPrefix(hpa.Name, origin.KEDAPrefix); byKEDA {
		change = correlate.Patch("scaledobject", schema.Ref{Namespace: hpa.Namespace, Name: name}, `{"spec":{"advanced":{"horizontalPodAutoscalerConfig":`+behavior+"}}}")
	}
	return []schema.Fix{{What: fmt.Sprintf("Make HPA %s keep its pods for %s after a peak.", hpa.Key(), correlate.Duration(window)), Change: change}}
}

func (in *investigation) lowerThreshold() []schema.Fix {
	const defaultThreshold, lower = 0.5, 0.6
	if in.tunable() != schema.SourceAutoscaler {
		return in.keepNode()
	}
	threshold, err := strconv.ParseFloat(in.flags[flagThreshold], 64)
	if err != nil {
		threshold = defaultThreshold
	}
	return []schema.Fix{{
		What:   "Drain only emptier nodes. Check too that the autoscaler has the cluster's minor version, or it misjudges what fits.",
		Change: in.flags.Set(flagThreshold, fmt.Sprintf("%.2g", threshold*lower)),
	}}
}

// pin keeps the nodes of a workload's pods from being drained.
func pin(workload schema.Ref, key, value string) []schema.Fix {
	change, ok := correlate.Annotate(workload, key, value)
	if !ok {
		return nil
	}
	return []schema.Fix{{What: "Keep the nodes of " + workload.Key() + " from being drained, since its pods fit nowhere else.", Change: change}}
}

func roundUp(d, step time.Duration) time.Duration {
	return max(step, (d + step - 1).Truncate(step))
}
