package membership_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

// This file writes synthetic audit records: one load balancer's operations, in
// the shapes of each cloud.

// who is the caller of a step.
type who int

const (
	controller who = iota
	operator
	terraform
	autoscaling
)

// step is one party bringing the members from before to after.
type step struct {
	at            time.Time
	by            who
	before, after []string
	failed        bool
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}

// deltas writes a step as an addition and a removal.
func (s step) deltas(write func(add bool, members []string) []string) []string {
	var records []string
	if added := without(s.after, s.before); len(added) > 0 {
		records = write(true, added)
	}
	if removed := without(s.before, s.after); len(removed) > 0 {
		records = append(records, write(false, removed)...)
	}
	return records
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func each(names []string, format func(string) string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = format(name)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

func number(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

// shape is one way in which a cloud logs a change of members.
type shape struct {
	name, balancer, cause string
	write                 func(step) []string
	// member gives the name under which a node shows, where that is not its own.
	member func(node string) string
}

func gcpShape(name, balancer, cause, version, collection, add, remove, list string) shape {
	return shape{name: name, balancer: balancer, cause: cause, write: func(s step) []string {
		caller := map[who][2]string{
			controller:  {"service-1@container-engine-robot.iam.gserviceaccount.com", "google-api-go-client/0.5 Kubernetes/" + version + " (linux amd64)"},
			operator:    {"operator@example.com", "google-cloud-sdk gcloud/514.0.0"},
			terraform:   {"deploy@example.iam.gserviceaccount.com", "Terraform/1.9.3 terraform-provider-google/6.7.0"},
			autoscaling: {"1@cloudservices.gserviceaccount.com", "GCE Managed Instance Group for GKE"},
		}[s.by]
		return s.deltas(func(adding bool, members []string) []string {
			half := func(at time.Time, flag, rest string) string {
				return fmt.Sprintf(`{"insertId":"%s%d","timestamp":%q,"operation":{"id":"operation-%[2]d-%[4]t",%[1]q:true},"protoPayload":{"serviceName":"compute.googleapis.com",`+
					`"authenticationInfo":{"principalEmail":%[5]q},"requestMetadata":{"callerSuppliedUserAgent":%q},"methodName":"v1.compute.%s.%s","resourceName":"projects/p/zones/z/%[7]s/%[9]s"%s}}`,
					flag, s.at.UnixNano(), at.Format(time.RFC3339Nano), adding, caller[0], caller[1], collection, either(adding, add, remove), balancer, rest)
			}
			body := each(members, func(node string) string { return `{"instance":"/zones/z/instances/` + node + `"}` })
			return []string{
				half(s.at, "first", fmt.Sprintf(`,"request":{%q:%s}`, list, body)),
				half(s.at.Add(time.Millisecond), "last", either(s.failed, `,"status":{"code":8,"message":"QUOTA_EXCEEDED"}`, "")),
			}
		})
	}}
}

func instanceID(node string) string { return fmt.Sprintf("i-%017x", number(node)) }

func awsShape(name, balancer, cause, agent, add, remove, parameters, item string) shape {
	return shape{name: name, balancer: balancer, cause: cause, member: instanceID, write: func(s step) []string {
		caller := map[who][2]string{
			controller:  {"control-plane/" + fmt.Sprint(s.at.Unix()), agent},
			operator:    {"admin/operator@example.com", "aws-cli/2.15.0"},
			terraform:   {"deploy/run", "APN/1.0 HashiCorp/1.0 Terraform/1.9.3"},
			autoscaling: {"AWSServiceRoleForAutoScaling/AutoScaling", "autoscaling.amazonaws.com"},
		}[s.by]
		return s.deltas(func(adding bool, members []string) []string {
			return []string{fmt.Sprintf(`{"eventTime":%q,"eventID":"%d-%t","eventSource":"elasticloadbalancing.amazonaws.com","eventName":%q,"userAgent":%q,`+
				`"userIdentity":{"type":"AssumedRole","arn":"arn:aws:sts::111122223333:assumed-role/%s"},"requestParameters":{%s%s}%s}`,
				s.at.Format(time.RFC3339), s.at.UnixNano(), adding, either(adding, add, remove), caller[1], caller[0], parameters,
				each(members, func(node string) string { return fmt.Sprintf(item, instanceID(node)) }), either(s.failed, `,"errorCode":"Throttling"`, ""))}
		})
	}}
}

const (
	azureGroup = "/subscriptions/s/resourceGroups/MC_shop_lab_westeurope/providers/"
	azurePool  = azureGroup + "Microsoft.Network/loadBalancers/kubernetes/backendAddressPools/kubernetes"
)

// azureWrite gives the three records of one write, as the REST API or as diagnostic settings have them.
func azureWrite(s step, rest bool, operation, resource, body string) []string {
	caller := map[who]string{controller: "11111111-1111-1111-1111-111111111111", operator: "operator@example.com", terraform: "22222222-2222-2222-2222-222222222222"}[s.by]
	record := func(after time.Duration, status, result, properties string) string {
		at := s.at.Add(after).Format("2006-01-02T15:04:05.0000000Z")
		if rest {
			return fmt.Sprintf(`{"eventTimestamp":%q,"operationName":{"value":%q},"resourceId":%q,"status":{"value":%q},"correlationId":"%d","caller":%q,"properties":{%s}}`,
				at, operation, resource, status, s.at.UnixNano(), caller, properties)
		}
		return fmt.Sprintf(`{"time":%q,"category":"Administrative","operationName":%q,"resourceId":%q,"resultType":%q,"correlationId":"%d","identity":{"claims":{"http://schemas/claims/%s":%q}},"properties":{%s}}`,
			at, strings.ToUpper(operation), strings.ToUpper(resource), result, s.at.UnixNano(), either(s.by == operator, "upn", "objectidentifier"), caller, properties)
	}
	return []string{
		record(0, "Started", "Start", either(rest, `"requestbody":`+quoted(body), `"requestBody":`+body)),
		record(time.Millisecond, "Accepted", "Accept", ""),
		record(2*time.Millisecond, either(s.failed, "Failed", "Succeeded"), either(s.failed, "Failure", "Success"), ""),
	}
}

func azurePoolShape(name string, rest bool) shape {
	return shape{name: name, balancer: "kubernetes", cause: "service-controller", write: func(s step) []string {
		addresses := each(s.after, func(node string) string { return `{"name":"` + node + `","properties":{"ipAddress":"10.0.0.1"}}` })
		return azureWrite(s, rest, "Microsoft.Network/loadBalancers/backendAddressPools/write", azurePool, `{"properties":{"loadBalancerBackendAddresses":`+addresses+`}}`)
	}}
}

// scaleSetOf gives each node a scale set of its own, in which it is machine 10.
func scaleSetOf(node string) string {
	return fmt.Sprintf("aks-%s-1-vmss", strings.ReplaceAll(node, "-", ""))
}

func azureMachineShape() shape {
	return shape{
		name: "Azure machines", balancer: "kubernetes", cause: "service-controller",
		member: func(node string) string { return scaleSetOf(node) + "00000a" },
		write: func(s step) []string {
			return s.deltas(func(adding bool, members []string) (records []string) {
				body := `{"properties":{"networkProfileConfiguration":{"networkInterfaceConfigurations":[{"properties":{"ipConfigurations":[{"properties":{"loadBalancerBackendAddressPools":[` +
					either(adding, `{"id":"`+azurePool+`"}`, "") + `]}}]}}]}}}`
				for _, node := range members {
					machine := azureGroup + "Microsoft.Compute/virtualMachineScaleSets/" + scaleSetOf(node) + "/virtualMachines/10"
					records = append(records, azureWrite(s, true, "Microsoft.Compute/virtualMachineScaleSets/virtualMachines/write", machine, body)...)
				}
				return records
			})
		},
	}
}

const edgeBalancer = "a2c815c51f7234523ae506d40800d087"

var (
	targetPool = gcpShape("target pool", edgeBalancer, "service-controller", "1.34.3", "targetPools", "addInstance", "removeInstance", "instances")
	classicELB = awsShape("classic ELB", edgeBalancer, "service-controller", "kubernetes/v1.34.3 aws-sdk-go/1.55.5",
		"RegisterInstancesWithLoadBalancer", "DeregisterInstancesFromLoadBalancer", `"loadBalancerName":"`+edgeBalancer+`","instances":`, `{"instanceId":%q}`)
	targetGroup = awsShape("target group", "k8s-shop-edge-0123456789", "aws-load-balancer-controller", "elbv2.k8s.aws/v2.13.0", "RegisterTargets", "DeregisterTargets",
		`"targetGroupArn":"arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/k8s-shop-edge-0123456789/1b9965dafbe7825a","targets":`, `{"id":%q,"port":30080}`)
	azureREST = azurePoolShape("Azure pool", true)

	shapes = []shape{
		targetPool, classicELB, targetGroup, azureREST, azurePoolShape("Azure pool in diagnostics", false), azureMachineShape(),
		gcpShape("instance group", "k8s-ig--6958b363ba6aff2a", "service-controller", "1.34.3", "instanceGroups", "addInstances", "removeInstances", "instances"),
		gcpShape("NEG", "k8s2-7kpbhpki-namespace-name-956p2p7x", "ingress-controller", "0.0.0", "networkEndpointGroups", "attachNetworkEndpoints", "detachNetworkEndpoints", "networkEndpoints"),
	}
)

func (s shape) records(steps []step) []string {
	var records []string
	for _, one := range steps {
		records = append(records, s.write(one)...)
	}
	return records
}

func (s shape) members(nodes []string) []string {
	members := slices.Clone(nodes)
	for i, node := range nodes {
		if s.member != nil {
			members[i] = s.member(node)
		}
	}
	slices.Sort(members)
	return members
}

// steps gives what the controller and the operator did to one of the recording's load balancers.
func (r recording) steps(service string) []step {
	var steps []step
	var members []string
	reverts := r.Reverts[service]
	for _, call := range r.calls {
		if call.Service != service {
			continue
		}
		if len(reverts) > 0 && reverts[0].RemovedAt.Before(call.Time) {
			steps = append(steps, step{at: reverts[0].RemovedAt, by: operator, before: members, after: without(members, reverts[0].Members)})
			members, reverts = steps[len(steps)-1].after, reverts[1:]
		}
		steps, members = append(steps, step{at: call.Time, before: members, after: call.Nodes}), call.Nodes
	}
	return steps
}
