package hpa

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// behaviorBlock writes one direction of spec.behavior.
func behaviorBlock(d direction, lines ...string) string {
	return fmt.Sprintf("spec:\n  behavior:\n    %s:\n      %s", pick(d, "scaleUp", "scaleDown"), strings.Join(lines, "\n      "))
}

func oscillationFixes(o oscillation, window time.Duration, peak int32) []schema.Fix {
	calmer := o.calmerWindow(window)
	return []schema.Fix{
		{
			What:   fmt.Sprintf("Wait out the dips: scale down only after %s of low readings.", correlate.Duration(calmer)),
			Change: behaviorBlock(down, fmt.Sprintf("stabilizationWindowSeconds: %d", int(calmer.Seconds()))),
		},
		{
			What:   "Or give pods back slowly, so that the next peak finds most of them still there.",
			Change: behaviorBlock(down, "policies:", "- {type: Percent, value: 10, periodSeconds: 120}"),
		},
		{What: "Or keep enough pods for the peak.", Change: fmt.Sprintf("spec:\n  minReplicas: %d", peak)},
	}
}

// steering says how to change what slowed or holds an HPA that is working.
func (acc *account) steering() []schema.Fix {
	var fixes []schema.Fix
	if acc.held != nil {
		fixes = acc.holdingFixes()
	}
	return append(fixes, paceFixes(acc.steps)...)
}

// paceFixes is for a long run of capped steps.
func paceFixes(steps []step) []schema.Fix {
	const longRun = 3
	run, end := longestPacedRun(steps)
	if len(run) < longRun {
		return nil
	}
	d := run[0].direction
	faster := fmt.Sprintf("- {type: Percent, value: %d, periodSeconds: %d}", pick(d, 400, 50), pick(d, 15, 60))
	from := *run[0].FromSize
	if quick := pick(d, 5*from, from/2); !d.beyond(quick, run[0].ToSize) {
		faster = fmt.Sprintf("- {type: Pods, value: %d, periodSeconds: 15}", int32(d)*(end-from))
	}
	return []schema.Fix{{
		What:   fmt.Sprintf("To scale %s in fewer steps, allow more per period.", pick(d, "up", "down")),
		Change: behaviorBlock(d, "selectPolicy: Max", "policies:", faster),
	}}
}

func (acc *account) holdingFixes() []schema.Fix {
	v, _ := acc.versions.latest()
	r := rulesOf(v.Object, acc.manager.At(v.Time))
	metric, hasMetric := r.leadingReading(v.Object)
	switch acc.held.hold {
	case HoldTolerance:
		// Below a hundredth, noise in the metric would move the size.
		d := directionOf(*acc.held.size, metric.implied)
		if hundredths := math.Floor(100 * float64(d) * (metric.ratio - 1) / 2); hundredths >= 1 {
			return []schema.Fix{{
				What:   "To act on smaller differences, narrow the tolerance (on by default from Kubernetes 1.35; the gate HPAConfigurableTolerance from 1.33).",
				Change: behaviorBlock(d, fmt.Sprintf("tolerance: %.2f", hundredths/100)),
			}}
		}
	case HoldMax:
		if hasMetric && metric.implied > r.max {
			return []schema.Fix{{What: "To follow the load, raise the ceiling.", Change: fmt.Sprintf("spec:\n  maxReplicas: %d", metric.implied)}}
		}
	case HoldFailedMetrics:
		return []schema.Fix{acc.metricsFix()}
	}
	return nil
}

var missingRequest = regexp.MustCompile(`missing request for (cpu|memory)(?: (?:in|on) container ([a-z0-9-]+))?`)

func (acc *account) metricsFix() schema.Fix {
	missing := missingRequest.FindStringSubmatch(acc.held.words)
	if missing == nil {
		return schema.Fix{What: "Check that the API which serves the metric is available.", Change: "kubectl get apiservices | grep metrics"}
	}
	resource, container := missing[1], cmp.Or(missing[2], "*")
	return schema.Fix{
		What:   fmt.Sprintf("Utilization is a share of the request, so give every container a %s request. An injected sidecar gets its own from its injector.", resource),
		Change: fmt.Sprintf("%s set resources %s -c %s --requests=%s=AMOUNT", acc.kubectl(), acc.targetArgument(), correlate.Shell(container), resource),
	}
}

// kubectl starts a command in the HPA's namespace.
func (a *autoscaler) kubectl() string {
	return correlate.Kubectl(cmp.Or(a.ref.Namespace, a.target.Namespace))
}

func (a *autoscaler) targetArgument() string {
	target := a.presumedTarget()
	return correlate.Shell(strings.ToLower(cmp.Or(target.Kind, "deployment")) + "/" + cmp.Or(target.Name, "NAME"))
}

func (a *autoscaler) fightFixes(writer string) []schema.Fix {
	fixes := []schema.Fix{{
		What: fmt.Sprintf("Remove spec.replicas from what %s applies. Under client-side apply, first drop it from the last applied copy, or the size falls to 1 once.",
			cmp.Or(writer, "the other writer")),
		Change: fmt.Sprintf("%s apply edit-last-applied %s", a.kubectl(), a.targetArgument()),
	}}
	if strings.Contains(writer, "argo") {
		fixes = append(fixes, schema.Fix{
			What: "Or tell Argo CD, in the Application, to leave the field alone.",
			Change: fmt.Sprintf("spec:\n  ignoreDifferences:\n  - group: apps\n    kind: %s\n    name: %s\n    jsonPointers: [/spec/replicas]\n  syncPolicy:\n    syncOptions: [RespectIgnoreDifferences=true]",
				correlate.YAML(cmp.Or(a.target.Kind, "Deployment")), correlate.YAML(a.presumedTarget().Name)),
		})
	}
	return append(fixes, schema.Fix{What: "To hold a size on purpose, set it in the HPA instead.", Change: "spec:\n  minReplicas: N\n  maxReplicas: N"})
}

func (a *autoscaler) conflictFixes(others []string) []schema.Fix {
	fix := schema.Fix{
		What:   "Keep one HPA: list every metric in its spec.metrics, where the highest proposal wins, and both directions in its behavior. Then delete the other.",
		Change: a.kubectl() + " get hpa",
	}
	if len(others) > 0 {
		// Each of the HPAs gets this advice, and all must name the same one.
		fix.Change = a.kubectl() + " delete hpa " + correlate.Shell(schema.ParseRef(Kind, max(a.ref.Key(), slices.Max(others))).Name)
	}
	return []schema.Fix{fix}
}

func (a *autoscaler) findWriter() []schema.Missing {
	return []schema.Missing{{
		What:    "Who writes spec.replicas. The API server's audit log names the account; right after a reset, so do the workload's managedFields.",
		Command: fmt.Sprintf("%s get %s -o json --show-managed-fields > workload.json", a.kubectl(), a.targetArgument()),
	}}
}

func (a *autoscaler) findSpec() schema.Missing {
	return schema.Missing{What: "The HPA's spec and status, to replay its steps.", Command: a.kubectl() + " get hpa -o json > hpa.json"}
}

const managerLogCommand = "kubectl -n kube-system logs -l component=kube-controller-manager --tail=-1 > kube-controller-manager.log"

func (acc *account) missing() []schema.Missing {
	var missing []schema.Missing
	if _, ok := acc.latestRules(acc.versions.specs); !ok {
		missing = append(missing, acc.findSpec())
	}
	unknownWish := func(s step) bool { return s.Recommended == nil && s.metric == nil && !s.forced() }
	if slices.ContainsFunc(acc.steps, unknownWish) || acc.unlistedSteps() > 0 {
		missing = append(missing, schema.Missing{
			What: "Every step, and the size that the metrics asked for: the controller manager's log with --vmodule=horizontal=4, " +
				"an audit log with the bodies of horizontalpodautoscalers/status, or GKE's HPA log.",
			Command: managerLogCommand,
		})
	}
	return missing
}
