package membership

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/schema"
)

func (s *story) fixes() []schema.Fix {
	var fixes []schema.Fix
	controller := s.controller()
	undoing, _ := mostFrequent(slices.Concat(s.reverts, s.purges), undoer)
	switch out := s.stillOut(); {
	case undoing.Type == schema.CallerTerraform:
		fixes = append(fixes, schema.Fix{
			What:   "Make the change in Terraform's configuration, or have it leave the members to others. This shows the resource that holds them:",
			Change: "terraform plan -refresh-only",
		})
	case undoing.Type == schema.CallerCloudAutoscaling:
		fixes = append(fixes, s.detachGroup())
	case controller.Type != "" && s.kind == "" && len(s.reverts) > 0:
		fixes = s.keepOut(controller, s.restored())
	case controller.Type != "" && s.kind == "" && len(out) > 0:
		fixes = s.keepOut(controller, out)
	case controller.Type != "" && s.kind == schema.MemberPods && len(s.reverts) > 0:
		fixes = append(fixes, schema.Fix{
			What:   "Take a Pod out through Kubernetes: make its readiness probe fail, or remove the label that the Service selects.",
			Change: "kubectl label pod POD SELECTOR_KEY- -n " + correlate.Shell(s.serviceRef().Namespace),
		})
	case controller.Type != "" && len(s.reverts)+len(s.purges) > 0:
		fixes = append(fixes, schema.Fix{
			What:   "The controller owns this load balancer's members. To choose them yourself, put a load balancer of your own in front of a NodePort Service.",
			Change: "spec:\n  type: NodePort",
		})
	case controller.Type != "" && s.kind == "" && len(s.affectedPools()) > 1 && len(s.failures) == 0:
		fixes = []schema.Fix{s.labelPool(pool{name: "POOL", label: s.affectedPools()[0].label})}
	}
	if f := s.worstFailure(); f != nil {
		fixes = append(fixes, grantPermission(f.err)...)
	}
	if s.foundNoNodes() != nil {
		fixes = append(fixes, schema.Fix{
			What:   "See which nodes carry the exclusion label; kubeadm puts it on control-plane nodes. Remove it from those that should serve.",
			Change: "kubectl get nodes -L " + exclusionLabel,
		})
	}
	return fixes
}

func (s *story) serviceRef() schema.Ref {
	return schema.ParseRef("Service", cmp.Or(s.service, "NAMESPACE/SERVICE"))
}

// exclusion is the label that this cluster's controller heeds, with its value.
func (s *story) exclusion() (key, pair string) {
	key = exclusionLabel
	if s.cluster.before(heedsLabelSince) {
		key = oldExclusionLabel
	}
	return key, key + "=true"
}

// keepOut ranks the ways to keep some nodes out that work for a controller.
func (s *story) keepOut(controller schema.Party, nodes []string) []schema.Fix {
	pools := s.cluster.poolsOf(nodes)
	if len(pools) == 0 {
		pools = []pool{{name: "POOL"}}
	}
	var fixes []schema.Fix
	for _, p := range pools {
		fixes = append(fixes, s.labelPool(p))
	}
	fixes = append(fixes, s.labelNodes(controller, nodes))
	service := s.serviceRef()
	target := correlate.Shell(service.Name) + " -n " + correlate.Shell(service.Namespace)
	if s.cluster.provider == onAWS && !s.cluster.before(heedsLabelSince) {
		fixes = append(fixes, schema.Fix{
			What:   "Or, for this Service alone, name the nodes that it should use. Behind an Ingress the key is alb.ingress.kubernetes.io/target-node-labels.",
			Change: fmt.Sprintf("kubectl annotate service %s service.beta.kubernetes.io/aws-load-balancer-target-node-labels=%s", target, s.wantedPool(pools)),
		})
	}
	if s.cluster.services[s.service].last.Spec.ExternalTrafficPolicy != "Local" && !strings.HasPrefix(s.balancer, "k8s-ig--") {
		fixes = append(fixes, schema.Fix{
			What:   "Or leave them in and stop their traffic: nodes without a Pod of the Service then fail the health check.",
			Change: "kubectl patch service " + target + ` -p '{"spec":{"externalTrafficPolicy":"Local"}}'`,
		})
	}
	return fixes
}

// wantedPool gives the label of the one pool that is to stay, or a placeholder.
func (s *story) wantedPool(unwanted []pool) string {
	var members []string
	for member := range s.present {
		members = append(members, member)
	}
	rest := slices.DeleteFunc(s.cluster.poolsOf(members), func(p pool) bool { return slices.Contains(poolNames(unwanted), p.name) })
	if len(rest) != 1 || rest[0].label == "" {
		return "LABEL=VALUE"
	}
	return correlate.Shell(rest[0].label + "=" + rest[0].name)
}

func (s *story) labelPool(p pool) schema.Fix {
	key, pair := s.exclusion()
	name := correlate.Shell(p.name)
	fix := schema.Fix{What: fmt.Sprintf("Put the exclusion label in the definition of pool %s, so that new nodes have it too. It keeps them out of every load balancer of nodes.", p.name)}
	if p.name == "POOL" {
		fix.What = "To keep a pool out of every load balancer of nodes, put the exclusion label in its definition, so that new nodes have it too."
	}
	switch {
	case strings.HasPrefix(p.label, "karpenter.sh/"):
		fix.Change = fmt.Sprintf("# Merge into NodePool %s.\nspec:\n  template:\n    metadata:\n      labels:\n        %s: \"true\"", correlate.YAML(p.name), key)
	case s.cluster.provider == onGCP:
		fix.Change = fmt.Sprintf("# This replaces the pool's node labels, so list its others too.\ngcloud container node-pools update %s --cluster CLUSTER --location LOCATION --node-labels=%s", name, pair)
	case s.cluster.provider == onAWS:
		fix.Change = fmt.Sprintf("aws eks update-nodegroup-config --cluster-name CLUSTER --nodegroup-name %s --labels 'addOrUpdateLabels={%s}'", name, pair)
	case s.cluster.provider == onAzure:
		fix.What += " On Azure, check afterwards that the scale set's model has left the backend pool."
		fix.Change = fmt.Sprintf("# This replaces the pool's labels, so list its others too.\naz aks nodepool update --resource-group GROUP --cluster-name CLUSTER --name %s --labels %s", name, pair)
	default:
		fix.Change = "--node-labels=" + pair
	}
	return fix
}

func (s *story) labelNodes(controller schema.Party, nodes []string) schema.Fix {
	const listed = 10
	_, pair := s.exclusion()
	fix := schema.Fix{What: "Label today's nodes, which takes them out at once."}
	switch {
	case controller.Type == schema.CallerIngressController:
		fix.What = "Label today's nodes. ingress-gce takes them out at its next sync, which a label alone does not start."
	case s.cluster.before(heedsLabelSince):
		fix.What = "Label today's nodes. Before Kubernetes 1.19 this needs the ServiceNodeExclusion feature gate; cordoning works too."
	case s.cluster.before(readsLabelValueSince):
		fix.What += " Before Kubernetes 1.34 any value excludes, even false."
	}
	quoted := make([]string, len(nodes))
	for i, node := range nodes {
		quoted[i] = correlate.Shell(node)
	}
	which := strings.Join(quoted, " ")
	switch pools := s.cluster.poolsOf(nodes); {
	case len(pools) == 1 && pools[0].label != "":
		which = "-l " + correlate.Shell(pools[0].label+"="+pools[0].name)
	case len(nodes) > listed || slices.ContainsFunc(nodes, notANodeName.MatchString):
		which = "NODE"
	}
	fix.Change = "kubectl label nodes " + which + " " + pair + " --overwrite"
	return fix
}

// notANodeName matches an instance id, an address, or what kubectl would take for a flag.
var notANodeName = regexp.MustCompile(`^(i-[0-9a-f]+|[0-9.]+|-.*)$`)

func (s *story) detachGroup() schema.Fix {
	fix := schema.Fix{What: "Detach the autoscaling group from the load balancer."}
	if s.cluster.provider == onGCP {
		fix.Change = "gcloud compute instance-groups managed set-target-pools GROUP --zone ZONE --target-pools=''"
	} else {
		fix.Change = "aws autoscaling detach-traffic-sources --auto-scaling-group-name GROUP --traffic-sources Identifier=TARGET_GROUP_ARN_OR_ELB_NAME"
	}
	return fix
}

var (
	deniedOnAWS = regexp.MustCompile(`(?:assumed-role|user)/([\w+=,.@-]+)\S* is not authorized to perform: ([\w-]+:\w+)`)
	deniedOnGCP = regexp.MustCompile(`Required '([\w.]+)' permission`)
)

// grantPermission gives the fix for an error that names a missing permission.
func grantPermission(err string) []schema.Fix {
	if found := deniedOnAWS.FindStringSubmatch(err); found != nil {
		return []schema.Fix{{
			What:   fmt.Sprintf("Allow %s in the IAM policy of %s.", found[2], found[1]),
			Change: fmt.Sprintf(`{"Effect": "Allow", "Action": %q, "Resource": "*"}`, found[2]),
		}}
	}
	if found := deniedOnGCP.FindStringSubmatch(err); found != nil {
		return []schema.Fix{{
			What:   fmt.Sprintf("Give the caller's account a role that holds %s.", found[1]),
			Change: "gcloud projects add-iam-policy-binding PROJECT --member=serviceAccount:ACCOUNT --role=ROLE",
		}}
	}
	return nil
}
