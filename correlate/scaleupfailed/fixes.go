package scaleupfailed

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

const (
	flagProvisionTime    = "max-node-provision-time"
	defaultProvisionTime = 15 * time.Minute
	collectStatus        = "kubectl -n kube-system get configmap cluster-autoscaler-status -o yaml > status.yaml"
)

func (g *group) fixes(v verdict, flags correlate.Flags) []schema.Fix {
	switch v.cause {
	case Quota:
		return []schema.Fix{{What: "Raise the quota that the error names, or free what uses it."}, g.fallBack(flags)}
	case Capacity:
		return []schema.Fix{g.fallBack(flags)}
	case IPSpace:
		return []schema.Fix{{What: "Widen the subnet or pod range of " + g.label() + ", or lower the number of pods per node."}}
	case Permission:
		return []schema.Fix{{What: "Restore the account that the error names, or grant it the call that was refused."}}
	case Timeout, NeverRegistered:
		return slices.Concat([]schema.Fix{{
			What:   "Find where a new machine stops: in the cloud, or in its boot, its network or its right to join the cluster.",
			Change: g.cloudErrors(flags),
		}}, g.waitLonger(flags))
	}
	return nil
}

func (g *group) byKarpenter() bool {
	return slices.ContainsFunc(g.failures, func(f *failure) bool { return f.byKarpenter })
}

func (g *group) fallBack(flags correlate.Flags) schema.Fix {
	if g.byKarpenter() && g.name != "" {
		return schema.Fix{
			What:   "Allow more instance types, zones or capacity types in spec.template.spec.requirements.",
			Change: "kubectl edit nodepool " + correlate.Shell(g.name),
		}
	}
	fix := schema.Fix{What: "Add a group of another machine type or zone that fits the same pods. The autoscaler turns to it while " + g.label() + " is in backoff."}
	if flags["balance-similar-node-groups"] == "false" {
		fix.Change = flags.Set("balance-similar-node-groups", "true")
	}
	return fix
}

// waitLonger is for cluster-autoscaler alone; Karpenter's wait is fixed.
func (g *group) waitLonger(flags correlate.Flags) []schema.Fix {
	if g.byKarpenter() {
		return nil
	}
	wait, err := time.ParseDuration(flags[flagProvisionTime])
	if err != nil {
		wait = defaultProvisionTime
	}
	return []schema.Fix{{What: "Only if the nodes do join, but late: wait longer.", Change: flags.Set(flagProvisionTime, correlate.Duration(2*wait))}}
}

var instanceGroupURL = regexp.MustCompile(`/projects/([^/]+)/zones/([^/]+)/instanceGroups/`)

// cloudErrors gives the command that lists the group's failed launches, where the cloud is known.
func (g *group) cloudErrors(flags correlate.Flags) string {
	switch place := instanceGroupURL.FindStringSubmatch(g.name); {
	case g.name == "":
		return ""
	case g.byKarpenter():
		return "kubectl describe nodeclaims -l " + correlate.Shell("karpenter.sh/nodepool="+g.name)
	case place != nil:
		return "gcloud compute instance-groups managed list-errors " + correlate.Shell(g.label()) +
			" --project " + correlate.Shell(place[1]) + " --zone " + correlate.Shell(place[2])
	case flags["cloud-provider"] == "aws" || strings.HasPrefix(g.name, "eks"):
		return "aws autoscaling describe-scaling-activities --auto-scaling-group-name " + correlate.Shell(g.name)
	}
	return ""
}

func (g *group) missing(v verdict) []schema.Missing {
	if v.confidence == schema.Proven && v.cause != Timeout {
		return nil
	}
	commands := []string{correlate.CollectEvents, correlate.CollectLogs}
	if !g.byKarpenter() {
		commands = append(commands, collectStatus)
	}
	return []schema.Missing{{
		What:    "To see the error behind it, collect the events and the autoscaler's whole log within an hour of a failure. The cloud's audit log helps too.",
		Command: correlate.Collect(commands...),
	}}
}
