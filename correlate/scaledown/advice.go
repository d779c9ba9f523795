package scaledown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/correlate/manager"
	"backwake/schema"
)

func (l lineup) decidedBy(rules ...Rule) bool {
	return slices.ContainsFunc(l.verdicts, func(v verdict) bool { return slices.Contains(rules, v.rule) })
}

func (l lineup) notes(settings manager.Settings) []string {
	var notes []string
	if l.contradicted() {
		notes = append(notes, "The recorded state does not give this choice. The controller reads a cache that can lag, and a snapshot can be older or newer than the scale-down.")
	}
	if l.decidedBy(RuleUID) {
		notes = append(notes, "Ages are compared by powers of two, so among pods of about one age the choice looks random but is fixed by UID.")
	}
	for _, node := range l.emptiedByColocation() {
		notes = append(notes, fmt.Sprintf("Pods are ranked once, not again after each deletion, so %s lost all of the set's pods.", node))
	}
	if !l.logarithmic {
		notes = append(notes, fmt.Sprintf("Replayed as Kubernetes 1.%d ran here: ages are compared exactly, so the newest pod goes first.", settings.Minor))
	}
	if len(l.victims) > 0 && !l.decidedBy(RuleAll) {
		notes = append(notes, "PodDisruptionBudgets, zones, affinity, priority and load play no part in the choice.")
	}
	return notes
}

func (l lineup) emptiedByColocation() []string {
	var nodes []string
	for i, victim := range l.victims {
		stays := slices.ContainsFunc(l.survivors, func(c candidate) bool { return c.node == victim.node })
		if l.verdicts[i].rule == RuleColocation && !stays {
			nodes = append(nodes, victim.node)
		}
	}
	slices.Sort(nodes)
	if nodes = slices.Compact(nodes); len(nodes) == 0 {
		return nil
	}
	return []string{correlate.List(nodes)}
}

// fixes says how to choose the victims next time.
func (l lineup) fixes(workload schema.Ref) []schema.Fix {
	kubectl, example := correlate.Kubectl(workload.Namespace), "POD"
	if len(l.survivors) > 0 {
		example = correlate.Shell(l.survivors[0].name)
	}
	if !l.cost {
		return []schema.Fix{{
			What:   "To choose, delete the pod just before scaling down: its replacement is not yet Ready, so it goes first. Deletion costs need Kubernetes 1.22.",
			Change: fmt.Sprintf("%s delete pod %s --wait=false", kubectl, example),
		}}
	}
	return []schema.Fix{{
		What: "To choose, set a deletion cost a few seconds before scaling down. The lowest goes first and the default is 0; " +
			"a pod that is not Ready goes first whatever its cost.",
		Change: fmt.Sprintf("%s annotate pod %s %s=-100 --overwrite", kubectl, example, costAnnotation),
	}}
}

func (s *ScaleDown) missing(details Details, cause schema.Cause) []schema.Missing {
	var missing []schema.Missing
	kubectl := correlate.Kubectl(s.Set.Namespace)
	if len(details.Victims) == 0 && !s.emptied() || slices.ContainsFunc(details.Victims, func(v Victim) bool { return v.Rule == RuleUnknown }) {
		missing = append(missing, schema.Missing{
			What:    "The pods as they were, which the deciding rule needs: an audit log with pod bodies (level RequestResponse), or a listing taken just before the next scale-down.",
			Command: kubectl + " get pods -o json > pods-before.json",
		})
	}
	if cause.Type == schema.CauseUnknown {
		workload := strings.ToLower(cmp.Or(s.Workload.Kind, kindReplicaSet)) + "/" + s.Workload.Name
		missing = append(missing, schema.Missing{
			What:    "Who changed the size. The API server's audit log names the account; the workload's managedFields name the last program that wrote it.",
			Command: fmt.Sprintf("%s get %s -o yaml --show-managed-fields", kubectl, correlate.Shell(workload)),
		})
	}
	return missing
}
