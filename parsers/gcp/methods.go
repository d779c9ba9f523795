package gcp

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/schema"
	"backwake/schema/kube"
)

type reader func(entry) []schema.Fact

// readers are keyed by the method without its version, service and scope.
var readers = map[string]reader{
	"targetPools.insert":                           entry.createPool,
	"targetPools.delete":                           entry.deletePool,
	"targetPools.addInstance":                      instances(schema.LBAdd),
	"targetPools.removeInstance":                   instances(schema.LBRemove),
	"instanceGroups.addInstances":                  instances(schema.LBAdd),
	"instanceGroups.removeInstances":               instances(schema.LBRemove),
	"networkEndpointGroups.insert":                 entry.owner,
	"networkEndpointGroups.attachNetworkEndpoints": endpoints(schema.LBAdd),
	"networkEndpointGroups.detachNetworkEndpoints": endpoints(schema.LBRemove),
	"backendServices.insert":                       backends(schema.LBCreated),
	"backendServices.update":                       backends(""),
	"backendServices.patch":                        backends(""),
	"backendServices.delete":                       backends(schema.LBDeleted),
	"forwardingRules.insert":                       entry.owner,
	"healthChecks.insert":                          healthCheck(schema.CheckCreate),
	"healthChecks.update":                          healthCheck(schema.CheckUpdate),
	"healthChecks.patch":                           healthCheck(schema.CheckPatch),
	"healthChecks.delete":                          healthCheck(schema.CheckDelete),
	"instanceGroupManagers.resize":                 entry.resize,
	"instanceGroupManagers.resizeAdvanced":         entry.resize,
	"instanceGroupManagers.createInstances":        entry.createInstances,
	"instanceGroupManagers.deleteInstances":        entry.deleteInstances,
	"instances.insert":                             entry.launch,
	"instances.delete":                             removal(""),
	"instances.preempted":                          removal(schema.RemovalInterruption),
}

// readerOf finds the reader of "v1.compute.regionBackendServices.patch", or gives nil.
func readerOf(method string) reader {
	_, method, found := strings.Cut(method, "compute.")
	if !found {
		return nil
	}
	for _, scope := range []string{"region", "global", "https", "http"} {
		if rest, ok := strings.CutPrefix(method, scope); ok && rest != "" {
			return readers[strings.ToLower(rest[:1])+rest[1:]]
		}
	}
	return readers[method]
}

// instanceNames reads a list whose items are URLs, or objects that hold one.
func (e entry) instanceNames() []string {
	return cloud.Each(e.request.GetArray("instances"), func(item *fastjson.Value) string {
		return cloud.LastStep(jsonval.String(cmp.Or(jsonval.First(item, "instance", "name"), item)))
	})
}

// onGKE reports whether a machine or a group is named as GKE names a node pool's.
func onGKE(name string) bool {
	return strings.HasPrefix(name, "gke-") || strings.HasPrefix(name, "gk3-")
}

// change ties the resource to its Service too, where its name or description does.
func (e entry) change(balancer string, action schema.LBAction, members []string, detail schema.LBCall) []schema.Fact {
	fact := e.Change(balancer, action, members, detail)
	fact.Object, _, _ = kube.ServiceOfNEG(e.name)
	return append(e.owner(), fact)
}

func (e entry) owner() []schema.Fact {
	var described struct {
		Service   string `json:"kubernetes.io/service-name"`
		L4Service string `json:"networking.gke.io/service-name"`
		Ingress   string `json:"kubernetes.io/ingress-name"`
		Namespace string `json:"namespace"`
		Name      string `json:"service-name"`
	}
	if json.Unmarshal(e.request.GetStringBytes("description"), &described) != nil {
		return nil
	}
	if described.Ingress != "" {
		return e.Owner(e.name, schema.ParseRef("Ingress", described.Ingress))
	}
	return e.Owner(e.name, schema.ParseRef("Service", cmp.Or(described.Service, described.L4Service, described.Namespace+"/"+described.Name)))
}

func (e entry) createPool() []schema.Fact {
	// A CSV export may lack the column of the instances, and then that of the name too.
	partial := e.closing || !e.request.Exists("instances") && !e.request.Exists("name")
	return e.change(e.name, schema.LBSet, e.instanceNames(), schema.LBCall{Lifecycle: schema.LBCreated, Partial: partial})
}

func (e entry) deletePool() []schema.Fact {
	return e.change(e.name, schema.LBSet, nil, schema.LBCall{Lifecycle: schema.LBDeleted})
}

func instances(action schema.LBAction) reader {
	return func(e entry) []schema.Fact {
		// A node pool's own group is not a load balancer.
		if strings.Contains(e.Method, ".instanceGroups.") && (onGKE(e.name) && strings.HasSuffix(e.name, "-grp") || e.Caller.Type == schema.CallerCloudAutoscaling) {
			return nil
		}
		return e.change(e.name, action, e.instanceNames(), schema.LBCall{})
	}
}

// endpoints reads a NEG's members: Pods where they have a port, else nodes.
func endpoints(action schema.LBAction) reader {
	return func(e entry) []schema.Fact {
		var detail schema.LBCall
		members := cloud.Each(e.request.GetArray("networkEndpoints"), func(endpoint *fastjson.Value) string {
			instance, address := cloud.LastStep(jsonval.String(endpoint, "instance")), jsonval.String(jsonval.First(endpoint, "ipAddress", "ipv6Address"))
			if port := jsonval.Int(endpoint, "port"); port != 0 {
				detail.MemberKind = schema.MemberPods
				return cloud.Endpoint(cmp.Or(address, instance), port)
			}
			return cmp.Or(instance, address)
		})
		return e.change(e.name, action, members, detail)
	}
}

// backends reads a backend service, whose members are groups. It has the name
// of its NEGs, so the collection's name goes before it.
func backends(lifecycle schema.LBLifecycle) reader {
	return func(e entry) []schema.Fact {
		groups := cloud.Each(e.request.GetArray("backends"), func(backend *fastjson.Value) string {
			_, path, _ := strings.Cut(jsonval.String(backend, "group"), "zones/")
			zone, _, _ := strings.Cut(path, "/")
			return strings.TrimPrefix(zone+"/"+cloud.LastStep(jsonval.String(backend, "group")), "/")
		})
		// Only a whole body that lists no backend means that there is none.
		whole := e.request.Exists("backends") || e.request.Exists("name") && !strings.HasSuffix(e.Method, ".patch")
		detail := schema.LBCall{MemberKind: schema.MemberGroups, Lifecycle: lifecycle, Partial: !whole && lifecycle != schema.LBDeleted}
		return e.change("backendServices/"+e.name, schema.LBSet, groups, detail)
	}
}

func healthCheck(verb schema.CheckVerb) reader {
	return func(e entry) []schema.Fact {
		var check *schema.Check
		if !e.closing && verb != schema.CheckDelete && e.request.GetObject() != nil && e.request.GetObject().Len() > 0 {
			check = e.check(verb)
		}
		return []schema.Fact{e.HealthCheck(e.name, verb, check, jsonval.String(e.request, "description"))}
	}
}

// check reads a health check, or a legacy one, whose fields are not nested.
func (e entry) check(verb schema.CheckVerb) *schema.Check {
	probe := cmp.Or(jsonval.First(e.request, "httpHealthCheck", "httpsHealthCheck", "http2HealthCheck", "tcpHealthCheck"), e.request)
	check := &schema.Check{
		Type:               jsonval.String(e.request, "type"),
		PortSpecification:  jsonval.String(probe, "portSpecification"),
		RequestPath:        jsonval.String(probe, "requestPath"),
		Host:               jsonval.String(probe, "host"),
		CheckIntervalSec:   cloud.Int32(e.request, "checkIntervalSec"),
		TimeoutSec:         cloud.Int32(e.request, "timeoutSec"),
		HealthyThreshold:   cloud.Int32(e.request, "healthyThreshold"),
		UnhealthyThreshold: cloud.Int32(e.request, "unhealthyThreshold"),
	}
	if port := cloud.Int32(probe, "port"); port != 0 {
		check.Port = &port
	}
	// ingress-gce leaves the default path for Compute Engine to fill in.
	if verb != schema.CheckPatch && !e.request.Exists("tcpHealthCheck") {
		check.RequestPath = cmp.Or(check.RequestPath, "/")
	}
	return check
}

func (e entry) resize() []schema.Fact {
	return e.Resized(e.name, cloud.Size(e.request, "size"))
}

func (e entry) createInstances() []schema.Fact {
	switch {
	case !e.closing:
		return []schema.Fact{e.ScaleUp(e.name, strings.Join(e.instanceNames(), ", "))}
	case e.Failed():
		return []schema.Fact{e.ScaleUpFailed(e.name)}
	}
	return nil
}

func (e entry) deleteInstances() []schema.Fact {
	if !onGKE(e.name) && !e.Autoscaling() {
		return nil
	}
	return e.Removals(e.name, e.instanceNames(), "")
}

func (e entry) launch() []schema.Fact {
	pool := cloud.Tag(e.request.GetArray("labels"), "goog-k8s-node-pool-name")
	if e.closing || e.Failed() || pool == "" && !onGKE(e.name) {
		return nil
	}
	return []schema.Fact{e.Launched(e.name, e.name, pool)}
}

func removal(mode schema.RemovalMode) reader {
	return func(e entry) []schema.Fact {
		if !onGKE(e.name) && !e.Autoscaling() || e.closing && !e.Failed() {
			return nil
		}
		return e.Removals("", []string{e.name}, mode)
	}
}
