package aws

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/schema"
	"backwake/schema/kube"
)

type reader func(record) []schema.Fact

const (
	balancing = "elasticloadbalancing.amazonaws.com"
	scaling   = "autoscaling.amazonaws.com"
	compute   = "ec2.amazonaws.com"
)

// readers are keyed by eventName, which other services use too.
var readers = map[string]struct {
	source string
	read   reader
}{
	"RegisterInstancesWithLoadBalancer":   {balancing, classicMembers(schema.LBAdd)},
	"DeregisterInstancesFromLoadBalancer": {balancing, classicMembers(schema.LBRemove)},
	"RegisterTargets":                     {balancing, targets(schema.LBAdd)},
	"DeregisterTargets":                   {balancing, targets(schema.LBRemove)},
	"CreateLoadBalancer":                  {balancing, record.createBalancer},
	"DeleteLoadBalancer":                  {balancing, record.deleteBalancer},
	"CreateTargetGroup":                   {balancing, record.createTargetGroup},
	"DeleteTargetGroup":                   {balancing, record.deleteTargetGroup},
	"ModifyTargetGroup":                   {balancing, record.modifyTargetGroup},
	"ConfigureHealthCheck":                {balancing, record.configureHealthCheck},
	"AddTags":                             {balancing, record.addTags},
	"SetDesiredCapacity":                  {scaling, record.resize},
	"UpdateAutoScalingGroup":              {scaling, record.resize},
	"TerminateInstanceInAutoScalingGroup": {scaling, record.terminateInGroup},
	"RunInstances":                        {compute, record.runInstances},
	"TerminateInstances":                  {compute, record.terminateInstances},
	"CreateFleet":                         {compute, record.createFleet},
	"BidEvictedEvent":                     {compute, record.reclaim},
}

func readerOf(v *fastjson.Value) reader {
	found := readers[jsonval.Peek(v, "eventName")]
	// A dry run is logged as a failure, but is only a test of permission.
	if source := jsonval.Peek(v, "eventSource"); source != "" && source != found.source || strings.HasSuffix(jsonval.Peek(v, "errorCode"), "DryRunOperation") {
		return nil
	}
	return found.read
}

// NameInARN gives the name of a target group or load balancer, or text itself
// if it is not the ARN of one.
func NameInARN(text string) string {
	// All but a classic balancer's end in an ID.
	if strings.Count(text, "/") > 1 {
		text = text[:strings.LastIndexByte(text, '/')]
	}
	return cloud.LastStep(text)
}

// resources lists the names of one type in a row of the console's export, which
// has no request parameters.
func (r record) resources(typeSuffix string) []string {
	return cloud.Each(r.listed, func(resource *fastjson.Value) string {
		if !strings.HasSuffix(jsonval.Peek(resource, "resourceType"), typeSuffix) {
			return ""
		}
		return NameInARN(jsonval.String(resource, "resourceName"))
	})
}

// named gives the resource in the first of the parameters that is there.
func (r record) named(typeSuffix string, parameters ...string) string {
	return cmp.Or(NameInARN(jsonval.String(jsonval.First(r.request, parameters...))), cmp.Or(r.resources(typeSuffix)...))
}

func (r record) instanceIDs(items []*fastjson.Value) []string {
	return append(cloud.Each(items, func(item *fastjson.Value) string { return jsonval.String(item, "instanceId") }), r.resources("::Instance")...)
}

func (r record) change(balancer string, action schema.LBAction, members []string, detail schema.LBCall) []schema.Fact {
	if balancer == "" {
		return nil
	}
	// EKS runs the service controller, and in Auto Mode a controller of target groups too.
	if r.Caller.Tool == "EKS" {
		r.Caller.Type, r.Caller.Inferred = schema.CallerServiceController, !kube.NamedForService(balancer)
	}
	return append(r.owner(balancer), r.Change(balancer, action, members, detail))
}

func (r record) owner(resource string) []schema.Fact {
	tags := r.request.GetArray("tags")
	if len(tags) == 0 {
		return nil
	}
	if service := cloud.Tag(tags, "kubernetes.io/service-name", "service.k8s.aws/stack"); service != "" {
		return r.Owner(resource, schema.ParseRef("Service", service))
	}
	// A target group of an Ingress is tagged "<namespace>/<ingress>-<service>:<port>".
	ingress := cloud.Tag(tags, "ingress.k8s.aws/stack")
	if backend, ok := strings.CutPrefix(cloud.Tag(tags, "ingress.k8s.aws/resource"), ingress+"-"); ok {
		service, _, _ := strings.Cut(backend, ":")
		return r.Owner(resource, schema.Ref{Kind: "Service", Namespace: schema.ParseRef("", ingress).Namespace, Name: service})
	}
	return r.Owner(resource, schema.ParseRef("Ingress", ingress))
}

func classicMembers(action schema.LBAction) reader {
	return func(r record) []schema.Fact {
		return r.change(r.named("::LoadBalancer", "loadBalancerName"), action, r.instanceIDs(r.request.GetArray("instances")), schema.LBCall{})
	}
}

// Target names a target group's member: an instance by its id, and a Pod by its
// address and port.
func Target(id string, port int) (string, schema.MemberKind) {
	if strings.HasPrefix(id, "i-") || port == 0 {
		return id, ""
	}
	return cloud.Endpoint(id, port), schema.MemberPods
}

func targets(action schema.LBAction) reader {
	return func(r record) []schema.Fact {
		var detail schema.LBCall
		members := cloud.Each(r.request.GetArray("targets"), func(target *fastjson.Value) (member string) {
			member, detail.MemberKind = Target(jsonval.String(target, "id"), jsonval.Int(target, "port"))
			return member
		})
		return r.change(r.named("::TargetGroup", "targetGroupArn"), action, append(members, r.instanceIDs(nil)...), detail)
	}
}

// createBalancer gives members only to a classic balancer. The others keep
// theirs in target groups, but a failure to create one is still a failed update.
func (r record) createBalancer() []schema.Fact {
	name := r.named("::LoadBalancer", "loadBalancerName", "name")
	if !r.request.Exists("loadBalancerName") && !r.Failed() {
		return r.owner(name)
	}
	return r.change(name, schema.LBSet, nil, schema.LBCall{Lifecycle: schema.LBCreated})
}

func (r record) deleteBalancer() []schema.Fact {
	return r.change(jsonval.String(r.request, "loadBalancerName"), schema.LBSet, nil, schema.LBCall{Lifecycle: schema.LBDeleted})
}

func (r record) createTargetGroup() []schema.Fact {
	name := r.named("::TargetGroup", "name")
	facts := r.change(name, schema.LBSet, nil, schema.LBCall{Lifecycle: schema.LBCreated})
	if created := r.response.Get("targetGroups", "0"); created != nil {
		facts = append(facts, r.HealthCheck(name, schema.CheckCreate, targetGroupCheck(created), ""))
	}
	return facts
}

func (r record) deleteTargetGroup() []schema.Fact {
	return r.change(r.named("::TargetGroup", "targetGroupArn"), schema.LBSet, nil, schema.LBCall{Lifecycle: schema.LBDeleted})
}

func (r record) modifyTargetGroup() []schema.Fact {
	return []schema.Fact{r.HealthCheck(r.named("::TargetGroup", "targetGroupArn"), schema.CheckPatch, targetGroupCheck(r.request), "")}
}

func targetGroupCheck(group *fastjson.Value) *schema.Check {
	if group == nil {
		return nil
	}
	return &schema.Check{
		Type:               jsonval.String(group, "healthCheckProtocol"),
		Port:               checkPort(jsonval.Peek(group, "healthCheckPort")),
		RequestPath:        jsonval.String(group, "healthCheckPath"),
		CheckIntervalSec:   cloud.Int32(group, "healthCheckIntervalSeconds"),
		TimeoutSec:         cloud.Int32(group, "healthCheckTimeoutSeconds"),
		HealthyThreshold:   cloud.Int32(group, "healthyThresholdCount"),
		UnhealthyThreshold: cloud.Int32(group, "unhealthyThresholdCount"),
	}
}

// checkPort gives nil for "traffic-port".
func checkPort(text string) *int32 {
	port, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(port))
}

// configureHealthCheck reads a target such as "HTTP:32000/healthz".
func (r record) configureHealthCheck() []schema.Fact {
	var check *schema.Check
	if settings := r.request.Get("healthCheck"); settings != nil {
		protocol, rest, _ := strings.Cut(jsonval.String(settings, "target"), ":")
		port, _, _ := strings.Cut(rest, "/")
		check = &schema.Check{
			Type: protocol, Port: checkPort(port), RequestPath: rest[len(port):],
			CheckIntervalSec: cloud.Int32(settings, "interval"), TimeoutSec: cloud.Int32(settings, "timeout"),
			HealthyThreshold: cloud.Int32(settings, "healthyThreshold"), UnhealthyThreshold: cloud.Int32(settings, "unhealthyThreshold"),
		}
	}
	return []schema.Fact{r.HealthCheck(r.named("::LoadBalancer", "loadBalancerName"), schema.CheckUpdate, check, "")}
}

func (r record) addTags() []schema.Fact {
	var facts []schema.Fact
	for _, resource := range jsonval.First(r.request, "resourceArns", "loadBalancerNames").GetArray() {
		facts = append(facts, r.owner(NameInARN(jsonval.String(resource)))...)
	}
	return facts
}

func (r record) resize() []schema.Fact {
	size := cloud.Size(r.request, "desiredCapacity")
	if size == nil {
		return nil
	}
	return r.Resized(jsonval.String(r.request, "autoScalingGroupName"), size)
}

// removals gives nothing for no instance: a CloudTrail record has no other half.
func (r record) removals(group string, instances []string, mode schema.RemovalMode) []schema.Fact {
	if len(instances) == 0 {
		return nil
	}
	return r.Removals(group, instances, mode)
}

func (r record) terminateInGroup() []schema.Fact {
	return r.removals(jsonval.String(r.response, "activity", "autoScalingGroupName"), r.instanceIDs(cloud.Items(r.request)), "")
}

func (r record) terminateInstances() []schema.Fact {
	return r.removals("", r.instanceIDs(r.request.GetArray("instancesSet", "items")), "")
}

func (r record) reclaim() []schema.Fact {
	ids := cloud.Each(r.whole.GetArray("serviceEventDetails", "instanceIdSet"), func(id *fastjson.Value) string { return jsonval.String(id) })
	return r.removals("", ids, schema.RemovalInterruption)
}

var poolTags = []string{"karpenter.sh/nodepool", "karpenter.sh/provisioner-name", "eks:nodegroup-name", "aws:autoscaling:groupName"}

// runInstances takes the private DNS name, which is a node's name by default.
func (r record) runInstances() []schema.Fact {
	var facts []schema.Fact
	for _, instance := range r.response.GetArray("instancesSet", "items") {
		id, node := jsonval.String(instance, "instanceId"), jsonval.String(instance, "privateDnsName")
		if id != "" && node != "" {
			facts = append(facts, r.Launched(id, node, cloud.Tag(instance.GetArray("tagSet", "items"), poolTags...), jsonval.String(instance, "privateIpAddress")))
		}
	}
	return facts
}

// createFleet reads Karpenter's launches. The others' fleets may not be nodes.
func (r record) createFleet() []schema.Fact {
	var pool string
	for _, specification := range cloud.Items(r.request.Get("CreateFleetRequest", "TagSpecification")) {
		pool = cmp.Or(pool, cloud.Tag(cloud.Items(specification.Get("Tag")), poolTags[:2]...))
	}
	var ids []string
	for _, launched := range cloud.Items(r.response.Get("CreateFleetResponse", "fleetInstanceSet", "item")) {
		ids = append(ids, cloud.Each(cloud.Items(launched.Get("instanceIds", "item")), func(id *fastjson.Value) string { return jsonval.String(id) })...)
	}
	if pool == "" || len(ids) == 0 && !r.Failed() {
		return nil
	}
	if r.Caller.Type == schema.CallerUnknown {
		r.Caller.Type = schema.CallerKarpenter
	}
	return []schema.Fact{r.ScaleUp(pool, strings.Join(ids, ", "))}
}
