package azure

import (
	"fmt"
	"testing"

	"backwake/parsers/cloud/cloudtest"
)

// All the records here are synthetic.

const (
	group    = "/subscriptions/s/resourceGroups/MC_g/providers/"
	balancer = group + "Microsoft.Network/loadBalancers/kubernetes"
	scaleSet = group + "Microsoft.Compute/virtualMachineScaleSets/aks-web-1-vmss"
)

func call(operation, resource, status, properties string) string {
	return fmt.Sprintf(`{"eventTimestamp":"2027-01-02T12:00:00.5Z","correlationId":"c","caller":"app","claims":{"aio":"hunter2"},"operationName":{"value":%q},"resourceId":%q,"status":{"value":%q},"properties":{%s}}`,
		"Microsoft."+operation, resource, status, properties)
}

const (
	balancerKey = " key=c microsoft.network/loadbalancers/write /subscriptions/s/resourcegroups/mc_g/providers/microsoft.network/loadbalancers/kubernetes"
	scaleSetID  = " /subscriptions/s/resourcegroups/mc_g/providers/microsoft.compute/virtualmachinescalesets/aks-web-1-vmss"
	byCluster   = ` detail={"caller":"service-controller","inferred":true,"scope":"mc_g"`
)

var records = []struct{ record, want string }{
	{
		call("Network/loadBalancers/write", balancer, "Started", `"requestBody":{"properties":{"backendAddressPools":[`+
			`{"name":"aksOutboundBackendPool","properties":{"loadBalancerBackendAddresses":[{"name":"x"}]}},`+
			`{"name":"kubernetes-IPv6","properties":{"loadBalancerBackendAddresses":[{"name":"11111111-1111-1111-1111-111111111111","properties":{"ipAddress":"fd00::1"}}]}}]}}`),
		"lb-change group=kubernetes/kubernetes-ipv6 actor=app reason=set names=fd00::1" + balancerKey + byCluster + "}",
	},
	{
		call("Network/loadBalancers/write", balancer, "Failed", `"requestbody":"{\"properties\":{\"backendAd","statusMessage":"{\"error\":{\"code\":\"Conflict\"}}"`),
		"lb-change group=kubernetes actor=app reason=set outcome=failed" + balancerKey + byCluster + `,"partial":true,"error":"Conflict"}`,
	},
	{
		call("Compute/virtualMachineScaleSets/write", scaleSet, "Started", `"requestbody":"{\"sku\":{\"capacity\":3},\"properties\":{\"virtualMachineProfile\":{\"osProfile\":{\"customData\":\"hunter2\"}}}}"`),
		"group-resized group=aks-web-1-vmss actor=app to=3 key=c microsoft.compute/virtualmachinescalesets/write" + scaleSetID,
	},
	{
		call("Compute/virtualMachineScaleSets/delete/action", scaleSet, "Started", `"requestBody":{"instanceIds":["10"]}`),
		"node-removal node=aks-web-1-vmss00000a group=aks-web-1-vmss actor=app key=c microsoft.compute/virtualmachinescalesets/delete/action" + scaleSetID,
	},
	{call("Sql/servers/write", group+"Microsoft.Sql/servers/db", "Started", `"requestBody":{"name":"hunter2"}`), ""},
}

func TestRecords(t *testing.T) {
	for _, test := range records {
		cloudtest.Check(t, Rules(), test.record, test.want)
	}
}

func TestTheLogsOfAKSAreLeftToOthers(t *testing.T) {
	const line = `{"time":"2027-01-02T12:00:00Z","category":"cluster-autoscaler","operationName":"Microsoft.ContainerService/managedClusters/diagnosticLogs/Read","properties":{"log":"I0102"}}`
	if batch := cloudtest.Read(t, Rules(), line); len(batch.Records) > 0 {
		t.Errorf("it was read as %+v", batch.Records)
	}
}

func FuzzRecords(f *testing.F) {
	for _, test := range records {
		f.Add(test.record)
	}
	f.Fuzz(func(t *testing.T, text string) { cloudtest.Read(t, Rules(), text) })
}
