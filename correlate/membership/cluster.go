package membership

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"backwake/schema"
)

// provider is the cloud that a cluster runs on, or empty if nothing shows it.
type provider string

const (
	onGCP   provider = "gce"
	onAWS   provider = "aws"
	onAzure provider = "azure"
)

var providerOfSource = map[schema.Source]provider{
	schema.SourceGCPAudit: onGCP, schema.SourceCloudTrail: onAWS, schema.SourceAWSLoadBalancer: onAWS, schema.SourceAzureActivity: onAzure,
}

// pool is a node pool, and the label that marks its nodes, if that is known.
type pool struct{ name, label string }

// cluster is what the cluster's own records say, for every story to draw on.
type cluster struct {
	moments  moments
	syncs    syncs
	pools    map[string]pool
	services map[string]serviceState
	provider provider
	// minor is the Kubernetes version of the service controller, or 0.
	minor int
	// excluded lists the nodes that last had the exclusion label, of nodesSeen.
	excluded  []string
	nodesSeen int
}

func newCluster(in *Input) *cluster {
	c := &cluster{
		syncs: newSyncs(in), pools: in.facts.pools, services: in.services,
		provider: cmp.Or(in.calls.provider, in.nodes.provider), minor: cmp.Or(in.calls.minor, in.nodes.minor),
	}
	maps.Copy(c.pools, in.nodes.pools)
	c.learnMoments(in)
	return c
}

// minorOf reads the 34 of "v1.34.3-gke.1", or gives 0.
func minorOf(version string) int {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(version, "v"), "1.")
	if !ok {
		return 0
	}
	digits, _, _ := strings.Cut(rest, ".")
	minor, _ := strconv.Atoi(digits) // Anything else is no version.
	return minor
}

const (
	exclusionLabel    = "node.kubernetes.io/exclude-from-external-load-balancers"
	oldExclusionLabel = "alpha.service-controller.kubernetes.io/exclude-balancer"
	gkePoolLabel      = "cloud.google.com/gke-nodepool"
	aksPoolLabel      = "kubernetes.azure.com/agentpool"
)

// The Kubernetes versions from which the service controller behaves otherwise.
const (
	heedsLabelSince      = 19
	heedsTaintSince      = 23
	stableNodeSetSince   = 27
	readsLabelValueSince = 34
)

// before reports whether the controller is known to be older than a version.
func (c *cluster) before(minor int) bool { return c.minor != 0 && c.minor < minor }

var aksNodeName = regexp.MustCompile(`^aks-([a-z0-9]+)-[0-9]+-vmss`)

// poolsOf lists the known pools of some nodes.
func (c *cluster) poolsOf(nodes []string) []pool {
	var pools []pool
	for _, node := range nodes {
		if known, ok := c.pools[node]; ok {
			pools = append(pools, known)
		} else if parts := aksNodeName.FindStringSubmatch(node); parts != nil {
			pools = append(pools, pool{parts[1], aksPoolLabel})
		}
	}
	slices.SortFunc(pools, func(a, b pool) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(b.label, a.label)) })
	return slices.CompactFunc(pools, func(a, b pool) bool { return a.name == b.name })
}

func poolNames(pools []pool) []string {
	names := make([]string, len(pools))
	for i, p := range pools {
		names[i] = p.name
	}
	return names
}
