package azure

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/schema"
)

type reader func(entry) []schema.Fact

var readers = map[string]reader{
	"microsoft.network/loadbalancers/write":                            entry.writeBalancer,
	"microsoft.network/loadbalancers/delete":                           entry.deletePool,
	"microsoft.network/loadbalancers/backendaddresspools/write":        entry.writePool,
	"microsoft.network/loadbalancers/backendaddresspools/delete":       entry.deletePool,
	"microsoft.network/networkinterfaces/write":                        entry.writeInterface,
	"microsoft.compute/virtualmachinescalesets/write":                  entry.writeScaleSet,
	"microsoft.compute/virtualmachinescalesets/virtualmachines/write":  entry.writeMachine,
	"microsoft.compute/virtualmachinescalesets/delete/action":          entry.deleteMachines,
	"microsoft.compute/virtualmachinescalesets/virtualmachines/delete": entry.deleteMachines,
}

func readerOf(operation string) reader { return readers[strings.ToLower(operation)] }

// resourceID is a resource's id in lower case.
type resourceID string

func idAt(v *fastjson.Value, path ...string) resourceID {
	return resourceID(strings.ToLower(jsonval.String(v, path...)))
}

// name gives the name that follows a collection in the id, or "".
func (id resourceID) name(collection string) string {
	_, rest, _ := strings.Cut(string(id), "/"+collection+"/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// node gives the name of the machine that the id is of, or is under.
func (id resourceID) node() string {
	if scaleSet := id.name("virtualmachinescalesets"); scaleSet != "" {
		return scaleSetNode(scaleSet, id.name("virtualmachines"))
	}
	return cmp.Or(id.name("virtualmachines"), id.name("networkinterfaces"))
}

// scaleSetNode ends a scale set's name with the instance's number in base 36.
func scaleSetNode(scaleSet, instance string) string {
	const digits = 6
	number, err := strconv.ParseUint(instance, 10, 31)
	if err != nil {
		return instance
	}
	suffix := strconv.FormatUint(number, 36)
	return scaleSet + strings.Repeat("0", digits-len(suffix)) + suffix
}

// balancerName names a pool by its balancer alone if it is the cluster's main
// pool, and gives "" for the pool that serves only egress.
func balancerName(balancer, pool string) string {
	switch {
	case strings.HasPrefix(pool, "aksoutboundbackendpool"):
		return ""
	case pool == "" || pool == strings.TrimSuffix(balancer, "-internal"):
		return balancer
	}
	return balancer + "/" + pool
}

func (id resourceID) balancer() string {
	return balancerName(id.name("loadbalancers"), id.name("backendaddresspools"))
}

// change takes an application that writes to what AKS made for the cluster's own identity.
func (e entry) change(balancer string, action schema.LBAction, members []string, detail schema.LBCall) schema.Fact {
	detail.Scope = e.resource.name("resourcegroups")
	ofCluster := strings.HasPrefix(detail.Scope, "mc_") || strings.HasPrefix(balancer, "kubernetes") || strings.HasPrefix(e.resource.name("virtualmachinescalesets"), "aks-")
	if e.Caller.Type == schema.CallerUnknown && e.Account != "" && ofCluster {
		e.Caller = schema.Caller{Type: schema.CallerServiceController, Inferred: true}
	}
	return e.Change(balancer, action, members, detail)
}

// addresses reads a pool's members. The controller names each after its node.
func addresses(pool *fastjson.Value) []string {
	return cloud.Each(pool.GetArray("properties", "loadBalancerBackendAddresses"), func(address *fastjson.Value) string {
		name := jsonval.String(address, "name")
		if isGUID(name) {
			name = ""
		}
		return cmp.Or(idAt(address, "properties", "networkInterfaceIPConfiguration", "id").node(), name, jsonval.String(address, "properties", "ipAddress"))
	})
}

func isGUID(text string) bool {
	const length = 36
	return len(text) == length && text[8] == '-' && strings.Trim(strings.ToLower(text), "0123456789abcdef-") == ""
}

func (e entry) writePool() []schema.Fact {
	if e.resource.balancer() == "" {
		return nil
	}
	listed := e.body.Exists("properties", "loadBalancerBackendAddresses")
	return []schema.Fact{e.change(e.resource.balancer(), schema.LBSet, addresses(e.body), schema.LBCall{Partial: !listed})}
}

// writeBalancer trusts only lists with members: a pool whose members are written
// on the machines is sent empty.
func (e entry) writeBalancer() []schema.Fact {
	var facts []schema.Fact
	for _, pool := range e.body.GetArray("properties", "backendAddressPools") {
		name := balancerName(e.resource.balancer(), strings.ToLower(jsonval.String(pool, "name")))
		if members := addresses(pool); name != "" && len(members) > 0 {
			facts = append(facts, e.change(name, schema.LBSet, members, schema.LBCall{}))
		}
	}
	if len(facts) == 0 && e.resource.balancer() != "" {
		facts = append(facts, e.change(e.resource.balancer(), schema.LBSet, nil, schema.LBCall{Partial: true}))
	}
	return facts
}

func (e entry) deletePool() []schema.Fact {
	if e.resource.balancer() == "" {
		return nil
	}
	return []schema.Fact{e.change(e.resource.balancer(), schema.LBSet, nil, schema.LBCall{Lifecycle: schema.LBDeleted})}
}

// place tells which pools a machine's IP configurations are in. A record without
// them gives a fact only for the outcome of its operation.
func (e entry) place(machine string, configurations []*fastjson.Value) []schema.Fact {
	if machine == "" || len(configurations) == 0 && e.Outcome == "" {
		return nil
	}
	var pools []string
	for _, configuration := range configurations {
		pools = append(pools, cloud.Each(configuration.GetArray("properties", "loadBalancerBackendAddressPools"), func(pool *fastjson.Value) string {
			return idAt(pool, "id").balancer()
		})...)
	}
	slices.Sort(pools)
	return []schema.Fact{e.change("", schema.LBPlace, []string{machine}, schema.LBCall{Pools: slices.Compact(pools), Partial: len(configurations) == 0})}
}

func ipConfigurations(network *fastjson.Value) []*fastjson.Value {
	var all []*fastjson.Value
	for _, card := range network.GetArray("networkInterfaceConfigurations") {
		all = append(all, card.GetArray("properties", "ipConfigurations")...)
	}
	return all
}

func (e entry) writeMachine() []schema.Fact {
	return e.place(e.resource.node(), ipConfigurations(e.body.Get("properties", "networkProfileConfiguration")))
}

func (e entry) writeInterface() []schema.Fact {
	return e.place(cmp.Or(idAt(e.body, "properties", "virtualMachine", "id").node(), e.resource.node()), e.body.GetArray("properties", "ipConfigurations"))
}

// writeScaleSet reads the capacity, and the model from which new machines take their pools.
func (e entry) writeScaleSet() []schema.Fact {
	name := e.resource.name("virtualmachinescalesets")
	return append(e.Resized(name, cloud.Size(e.body, "sku", "capacity")),
		e.place(name, ipConfigurations(e.body.Get("properties", "virtualMachineProfile", "networkProfile")))...)
}

func (e entry) deleteMachines() []schema.Fact {
	scaleSet := e.resource.name("virtualmachinescalesets")
	nodes := cloud.Each(e.body.GetArray("instanceIds"), func(id *fastjson.Value) string { return scaleSetNode(scaleSet, jsonval.String(id)) })
	if node := e.resource.node(); node != "" {
		nodes = append(nodes, node)
	}
	return e.Removals(scaleSet, nodes, "")
}
