package blocked

import (
	"cmp"
	"fmt"
	"strings"

	"backwake/correlate"
	"backwake/schema"
)

const safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// reason is what a blocker means, and what frees the node.
type reason struct {
	cause       schema.CauseType
	explanation string
	fixes       func(hold, correlate.Flags) []schema.Fix
}

// reasons holds the blockers that are a pod's doing. With any other the node is
// needed, or was kept on purpose.
var reasons = map[schema.Blocker]reason{
	schema.BlockerSystemPod:     {"system-pod", "the autoscaler does not move a kube-system pod that has no disruption budget.", freeSystemPod},
	schema.BlockerLocalStorage:  {"local-storage", "the pod has an emptyDir or hostPath volume, whose data a move would lose.", freeLocalStorage},
	schema.BlockerNotSafe:       {"not-safe-to-evict", `the pod is annotated ` + safeToEvict + `: "false".`, freeAnnotated},
	schema.BlockerNotReplicated: {"not-replicated", "no controller that the autoscaler knows would make the pod again.", freeUnowned},
	schema.BlockerNoController:  {"controller-not-found", "the pod's controller could not be found, so nothing might make it again.", freeUnowned},
	schema.BlockerBudget:        {"disruption-budget", "the pod's disruption budget allows no eviction.", freeBudget},
	schema.BlockerDoNotDisrupt:  {"do-not-disrupt", "the pod is annotated karpenter.sh/do-not-disrupt.", freeUndisruptable},
}

func freeSystemPod(h hold, flags correlate.Flags) []schema.Fix {
	return append([]schema.Fix{{
		What: "Give " + h.workload.Key() + " a disruption budget, with its own labels as the selector. The autoscaler then moves it.",
		Change: fmt.Sprintf("kubectl -n kube-system get pod %s --show-labels\nkubectl -n kube-system create poddisruptionbudget %s --max-unavailable=1 --selector=KEY=VALUE",
			correlate.Shell(h.pod.Name), correlate.Shell(h.workload.Name)),
	}, {
		What: "Or mark it as safe to evict.", Change: h.annotate(safeToEvict, "true"),
	}}, h.lift("skip-nodes-with-system-pods", "kube-system pods", flags)...)
}

func freeLocalStorage(h hold, flags correlate.Flags) []schema.Fix {
	return append([]schema.Fix{{
		What:   "If its local data can be lost, mark " + h.workload.Key() + " as safe to evict. To exempt only some volumes, list them in " + safeToEvict + "-local-volumes.",
		Change: h.annotate(safeToEvict, "true"),
	}}, h.lift("skip-nodes-with-local-storage", "pods with local storage", flags)...)
}

func freeAnnotated(h hold, _ correlate.Flags) []schema.Fix {
	return []schema.Fix{{What: "If " + h.workload.Key() + " can be moved, say so. If not, keep such pods together in a group of their own.", Change: h.annotate(safeToEvict, "true")}}
}

func freeUnowned(h hold, _ correlate.Flags) []schema.Fix {
	return []schema.Fix{
		{What: "If the pod can be lost, mark it as safe to evict, and have whatever creates it do the same.", Change: h.annotatePod(safeToEvict + "=true")},
		{What: "Or run it under a Deployment or a Job, which makes it again on another node."},
	}
}

func freeBudget(h hold, _ correlate.Flags) []schema.Fix {
	return []schema.Fix{{
		What: "Find the budget of " + h.workload.Key() + " whose ALLOWED DISRUPTIONS is 0. Let it spare one pod, or add a replica.",
		Change: fmt.Sprintf("kubectl -n %s get poddisruptionbudgets\n%s", correlate.Shell(h.namespace()),
			correlate.Patch("poddisruptionbudget", schema.Ref{Namespace: h.namespace(), Name: "NAME"}, `{"spec":{"minAvailable":null,"maxUnavailable":1}}`)),
	}}
}

func freeUndisruptable(h hold, _ correlate.Flags) []schema.Fix {
	return []schema.Fix{{What: "If the pod can be moved, take the annotation off it and off its template.", Change: h.annotatePod("karpenter.sh/do-not-disrupt-")}}
}

// lift offers the flag that ends a rule for every pod. GKE's flags cannot be set.
func (h hold) lift(flag, pods string, flags correlate.Flags) []schema.Fix {
	if strings.HasPrefix(h.Node, "gke-") && len(flags) == 0 {
		return nil
	}
	return []schema.Fix{{What: "Or let the autoscaler move all " + pods + ".", Change: flags.Set(flag, "false")}}
}

func (h hold) namespace() string { return cmp.Or(h.pod.Namespace, "NAMESPACE") }

// annotate changes the workload's template if its kind is known, else only the pod.
func (h hold) annotate(key, value string) string {
	workload := h.workload
	workload.Namespace = h.namespace()
	if command, ok := correlate.Annotate(workload, key, value); ok {
		return command
	}
	return h.annotatePod(key + "=" + value)
}

func (h hold) annotatePod(change string) string {
	return fmt.Sprintf("kubectl -n %s annotate pod %s --overwrite %s", correlate.Shell(h.namespace()), correlate.Shell(h.pod.Name), change)
}
