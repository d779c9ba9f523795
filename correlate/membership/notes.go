package membership

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// controller gives the controller that undoes others' changes or, if none does,
// the one that manages the load balancer. Its type is empty if there is none.
func (s *story) controller() schema.Party {
	if undone := slices.Concat(s.reverts, s.purges); len(undone) > 0 {
		party, _ := mostFrequent(undone, undoer)
		if !party.Type.Reconciles() {
			return schema.Party{}
		}
		return party
	}
	for _, operation := range slices.Backward(s.operations) {
		if operation.Type.Reconciles() {
			return operation.Party
		}
	}
	return schema.Party{}
}

func (s *story) seenIn(cloud bool) bool {
	return slices.ContainsFunc(s.operations, func(operation *schema.LBOperation) bool { return operation.InCloud == cloud })
}

// stillOut lists the members that someone has removed by hand and that have not come back.
func (s *story) stillOut() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.last)), func(member string) bool {
		removal := s.last[member]
		return removal.action != schema.LBRemove || removal.Type != schema.CallerUser && removal.Type != schema.CallerTerraform ||
			s.cluster.moments.lastLeft[member].After(removal.Time) ||
			slices.Contains(s.cluster.excluded, member)
	})
}

func (s *story) notes() []string {
	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	controller, out := s.controller(), s.stillOut()
	byService := controller.Type == schema.CallerServiceController && s.kind == ""
	note(byService && len(s.reverts)+len(out) > 0, "No timer does this. A removed node comes back at the next sync: when any node joins or leaves, the Service is edited, or the controller restarts.")
	note(controller.Type != "" && len(out) > 0, "Still out, until the next sync: %s.", correlate.List(out))
	note(len(s.reverts) > 0 && s.kind == "" && s.cluster.services[s.service].last.Spec.ExternalTrafficPolicy == "Local",
		"With externalTrafficPolicy Local every node stays a member, but one without a Pod of the Service fails the health check and gets no traffic.")
	s.noteExclusions(note)
	note(s.shared(), "This load balancer is shared by the cluster's Services, so a sync of any of them writes it.")
	note(controller.Inferred, "The audit log does not name the controller; it is taken to be %s from the account and the resource.", nameOf(controller))
	note(s.service == "" && kube.NamedForService(s.balancer), "Its name is that of the Service whose UID starts with %s.", uidPrefix(s.balancer))
	if f := s.worstFailure(); f != nil {
		note(len(s.reverts)+len(s.purges) > 0, "%s also failed %s to %s: %s", capital(nameOf(f.party)), times(f.count), f.attempt(), f.err)
		note(slices.ContainsFunc(s.changes, func(c *change) bool { return sameParty(c.Party, f.party) && c.Time.After(f.last.Time) }), "A later update went through.")
	}
	if s.emptied != nil {
		note(len(s.reverts)+len(s.purges) > 0 || s.worstFailure() != nil, "It had no member from %s.", correlate.Clock(s.emptied.Time))
	}
	note(len(s.changes) > 0 && len(s.unlisted) > 0, "What %s changed is not known: the records do not list all the members.", correlate.Count(len(s.unlisted), "update"))
	note(len(s.changes) > 0 && !s.seenIn(true), "These are the members that the controller asked for. Changes made in the cloud, such as removals by hand, show only in the cloud's audit log.")
	note(!s.toldFrom.IsZero(), "%s", correlate.Curtailed(s.toldFrom))
	return notes
}

// noteExclusions says whether the members that came back have been excluded since.
func (s *story) noteExclusions(note func(applies bool, format string, args ...any)) {
	restored := s.restored()
	var kept, eligible []string
	for _, member := range restored {
		if slices.Contains(s.cluster.excluded, member) {
			kept = append(kept, member)
		} else if s.present[member] {
			eligible = append(eligible, member)
		}
	}
	note(len(kept) > 0, "Now kept out by the exclusion label: %s. New nodes need it too.", correlate.List(kept))
	note(len(eligible) > 0, "Members again as of the last record: %s.", correlate.List(eligible))
}

func (s *story) shared() bool {
	return strings.HasPrefix(s.balancer, "k8s-ig--") || s.scope != "" && s.controller().Type != ""
}

func (s *story) ruledOut() []schema.RuledOut {
	if len(s.reverts) == 0 || s.controller().Type == "" || s.controller().Inferred || s.kind != "" {
		return nil
	}
	if slices.ContainsFunc(s.reverts, func(r *revert) bool { return !r.undoing.InCloud || !r.undoing.Type.Reconciles() }) {
		return nil
	}
	return []schema.RuledOut{{
		Type: schema.CauseType(schema.CallerCloudAutoscaling), Name: "(the node pool's own group)",
		Why: "every call that put a member back was made by " + nameOf(s.controller()) + ".",
	}}
}

var cloudLogCommands = map[provider]string{
	onGCP: `gcloud logging read 'logName:"cloudaudit.googleapis.com%2Factivity" AND protoPayload.methodName=~"targetPools|instanceGroups|networkEndpointGroups|[bB]ackendServices"' ` +
		"--freshness=30d --format=json > gcp-audit.json",
	onAWS:   "aws cloudtrail lookup-events --lookup-attributes AttributeKey=EventSource,AttributeValue=elasticloadbalancing.amazonaws.com --output json > cloudtrail.json",
	onAzure: "az monitor activity-log list --resource-group NODE_RESOURCE_GROUP --offset 30d --max-events 10000 --output json > azure-activity.json",
}

func (s *story) missing() []schema.Missing {
	var missing []schema.Missing
	if !s.seenIn(true) && len(s.changes)+len(s.unlisted) > 0 {
		command, known := cloudLogCommands[s.cluster.provider]
		if !known {
			command = "# the one for your cloud\n" + strings.Join([]string{cloudLogCommands[onGCP], cloudLogCommands[onAWS], cloudLogCommands[onAzure]}, "\n")
		}
		missing = append(missing, schema.Missing{What: "The cloud's audit log, which shows who else changes the members", Command: command})
	}
	unsure := func(r *revert) bool { return r.undoing.Type.Reconciles() && len(r.undoing.trigger.evidence) == 0 }
	if slices.ContainsFunc(s.reverts, unsure) {
		missing = append(missing, schema.Missing{
			What:    "The cluster's Events, within an hour of a revert, which show what started the sync",
			Command: "kubectl get events -A -o json > events.json",
		})
	}
	if s.cluster.nodesSeen == 0 && s.kind == "" && (s.controller().Type != "" || len(s.steps) > 0) {
		missing = append(missing, schema.Missing{
			What:    "The Nodes and Services, which give each member's pool and labels, and each load balancer's Service",
			Command: "kubectl get nodes,services -A -o json > objects.json",
		})
	}
	return missing
}
