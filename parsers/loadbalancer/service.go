package loadbalancer

import (
	"regexp"
	"strings"
	"sync"

	"backwake/parsers/rule"
	"backwake/schema"
	"backwake/schema/kube"
)

const serviceController = schema.SourceServiceController

// The service controller also runs inside kube-controller-manager, so a line
// that it writes once at start-up does not name the log's source.
func serviceMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Starting service controller", Sample: "Starting service controller", Facts: logStep(schema.LBStarted)},
		{
			Pattern: "Ensuring load balancer for service {service}", Source: serviceController,
			Sample: "Ensuring load balancer for service shop/frontend", Facts: logStep(schema.LBEnsuring),
		},
		{
			Pattern: "Updating backends for load balancer {service} with {count} nodes: {nodes...}", Source: serviceController,
			Sample: "Updating backends for load balancer shop/api with 2 nodes: [gke-lab-web-1 gke-lab-web-2]", Facts: desiredNodes,
		},
		{
			Pattern: "Updating backends for load balancer {service} with node set: {nodes...}", Source: serviceController,
			Sample: "Updating backends for load balancer ingress-nginx/ingress-nginx-controller with node set: map[pool1-187c0d729458c3b4:{}]", Facts: desiredNodes,
		},
		{
			Pattern: "Detected change in list of current cluster nodes. New node set: {nodes...}", Source: serviceController,
			Sample: "Detected change in list of current cluster nodes. New node set: map[new-node-1:{} old-node-2:{}]", Facts: desiredNodes,
		},
		{
			Pattern: "nodeSyncService finished successfully for service {service}", Source: serviceController,
			Sample: "nodeSyncService finished successfully for service shop/api",
			Facts:  func(m rule.Match) []schema.Fact { return updated(m.Ref("Service", "service")) },
		},
		{
			Pattern: "failed to update load balancer hosts for service {service}: {error...}", Source: serviceController,
			Sample: "failed to update load balancer hosts for service shop/api: googleapi: Error 403: Quota exceeded", Facts: logFailure,
		},
		{
			Pattern: "error processing service {service} ({retry...}): {error...}", Source: serviceController,
			Sample: "error processing service shop/api (retrying with exponential backoff): failed to ensure load balancer: denied", Facts: logStep(schema.LBSyncFailed),
		},
		// An Event's message, pasted without the Event.
		{
			Pattern: "Error updating load balancer with new hosts {error...}", Source: serviceController,
			Sample: "Error updating load balancer with new hosts [node-1]: denied", Facts: logFailure,
		},
		{
			Pattern: "(combined from similar events): Error updating load balancer with new hosts {error...}", Source: serviceController,
			Sample: "(combined from similar events): Error updating load balancer with new hosts map[node-1:{}]: denied", Facts: logFailure,
		},
		{Pattern: "Syncing backends for all LB services.", Source: serviceController, Sample: "Syncing backends for all LB services."},
		{Pattern: "Finished syncing service {rest...}", Source: serviceController, Sample: `Finished syncing service "shop/frontend" (25.677853ms)`},
		{Pattern: "nodeSyncService started for service {service}", Source: serviceController, Sample: "nodeSyncService started for service shop/api"},
		{
			Pattern: "Successfully updated {done} out of {all} load balancers {rest...}", Source: serviceController,
			Sample: "Successfully updated 3 out of 3 load balancers to direct traffic to the updated set of nodes",
		},
	}
}

// providerMessages are those of the cloud providers that the controller calls.
func providerMessages() []rule.Message {
	return []rule.Message{
		{
			Pattern: "ensureTargetPoolAndHealthCheck({balancer}({service})): {rest...}", Source: serviceController,
			Sample: "ensureTargetPoolAndHealthCheck(affffbdbc9cb84acaa49b517d66fe306(shop/frontend)): Updated target pool (with 5 hosts).",
			Facts:  func(m rule.Match) []schema.Fact { return owner(m.Text("balancer"), m.Ref("Service", "service")) },
		},
		{
			Pattern: "ensureInternalInstanceGroup({group}, {zone}): adding nodes: {nodes...}", Source: serviceController,
			Sample: "ensureInternalInstanceGroup(k8s-ig--6958b363ba6aff2a, us-central1-a): adding nodes: [gke-lab-web-4]", Facts: groupNodes(schema.LBAdd),
		},
		{
			Pattern: "ensureInternalInstanceGroup({group}, {zone}): removing nodes: {nodes...}", Source: serviceController,
			Sample: "ensureInternalInstanceGroup(k8s-ig--6958b363ba6aff2a, us-central1-a): removing nodes: [gke-lab-web-4]", Facts: groupNodes(schema.LBRemove),
		},
		{
			Pattern: "Instances added to load-balancer {balancer}", Source: serviceController,
			Sample: "Instances added to load-balancer affffbdbc9cb84acaa49b517d66fe306", Facts: classicResult(schema.LBAdd),
		},
		{
			Pattern: "Instances removed from load-balancer {balancer}", Source: serviceController,
			Sample: "Instances removed from load-balancer affffbdbc9cb84acaa49b517d66fe306", Facts: classicResult(schema.LBRemove),
		},
	}
}

func serviceEvents() []rule.Event {
	failure := func(o rule.Occurrence, m rule.Match) []schema.Fact { return updateFailed(o.Object, m.Text("error")) }
	const failed, sample = "Error updating load balancer with new hosts {error...}", "Error updating load balancer with new hosts [node-1]: denied"
	return []rule.Event{
		{Reason: "EnsuringLoadBalancer", Pattern: "{text...}", Sample: "Ensuring load balancer", Facts: eventStep(schema.LBEnsuring)},
		{Reason: "SyncLoadBalancerFailed", Pattern: "Error syncing load balancer: {error...}", Sample: "Error syncing load balancer: denied", Facts: eventStep(schema.LBSyncFailed)},
		{Reason: "UnAvailableLoadBalancer", Pattern: "{text...}", Sample: "There are no available nodes for LoadBalancer", Facts: eventStep(schema.LBNoNodes)},
		{Reason: "UpdateLoadBalancerFailed", Pattern: failed, Sample: sample, Facts: failure},
		{Reason: "LoadBalancerUpdateFailed", Pattern: failed, Sample: sample, Facts: failure},
		{
			Reason: "UpdatedLoadBalancer", Pattern: "{text...}", Sample: "Updated load balancer with new hosts",
			Facts: func(o rule.Occurrence, _ rule.Match) []schema.Fact {
				return append(updated(o.Object), ownerByUID(o.Object)...)
			},
		},
	}
}

func step(step schema.LBStep, service schema.Ref, err string) []schema.Fact {
	fact := schema.Fact{Kind: schema.FactLBSync, Object: service, Reason: string(step)}
	if err != "" {
		fact.Detail = schema.EncodeDetail(schema.LBCall{Error: oneLine(err)})
	}
	return append(ownerByUID(service), fact)
}

func logStep(kind schema.LBStep) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact { return step(kind, m.Ref("Service", "service"), m.Text("error")) }
}

func eventStep(kind schema.LBStep) func(rule.Occurrence, rule.Match) []schema.Fact {
	return func(o rule.Occurrence, m rule.Match) []schema.Fact { return step(kind, o.Object, m.Text("error")) }
}

func ownerByUID(service schema.Ref) []schema.Fact {
	if service.UID == "" {
		return nil
	}
	return owner(kube.LoadBalancerName(service.UID), service)
}

func desiredNodes(m rule.Match) []schema.Fact {
	return change{
		by: schema.CallerServiceController, service: m.Ref("Service", "service"),
		action: schema.LBSet, members: parseList(m.Text("nodes")).counted(m.Int("count")),
	}.facts()
}

func updated(service schema.Ref) []schema.Fact {
	return change{by: schema.CallerServiceController, service: service, action: schema.LBSet, outcome: schema.OutcomeSucceeded}.facts()
}

func logFailure(m rule.Match) []schema.Fact {
	return updateFailed(m.Ref("Service", "service"), m.Text("error"))
}

// updateFailed reads an error, with or without the hosts before it:
//
//	[a b] [node names limited, total number of nodes: 2], error: denied
//	map[a:{} b:{}]: denied
func updateFailed(service schema.Ref, text string) []schema.Fact {
	nodes, err := cutList(oneLine(text))
	if _, after, limited := strings.Cut(err, "], error: "); limited && strings.HasPrefix(err, " [node names limited") {
		err = after
	}
	if strings.HasPrefix(err, "[") || strings.HasPrefix(err, "map[") {
		err = "the message is cut off before the error"
	}
	failed := change{
		by: schema.CallerServiceController, service: service, action: schema.LBSet,
		members: nodes, outcome: schema.OutcomeFailed, err: strings.TrimPrefix(err, ": "),
	}
	if named := resourceInError().FindStringSubmatch(err); named != nil && service.Name == "" {
		failed.balancer = named[1]
	}
	return append(ownerByUID(service), failed.facts()...)
}

// resourceInError names the load balancer of a message that was pasted without its Service.
var resourceInError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?::targetgroup/|/targetPools/|update backend pool )([\w-]+)`)
})

func groupNodes(action schema.LBAction) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		return change{by: schema.CallerServiceController, balancer: m.Text("group"), action: action, members: parseList(m.Text("nodes"))}.facts()
	}
}

func classicResult(action schema.LBAction) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact {
		return change{by: schema.CallerServiceController, balancer: m.Text("balancer"), action: action, outcome: schema.OutcomeSucceeded}.facts()
	}
}
