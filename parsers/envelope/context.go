package envelope

import (
	"cmp"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// programs are found within the name of a container, pod, stream, unit or file.
var programs = []struct {
	name   string
	source schema.Source
}{
	{"descheduler", schema.SourceDescheduler},
	{"cluster-autoscaler", schema.SourceAutoscaler},
	{"karpenter", schema.SourceKarpenter},
	{"kube-scheduler", schema.SourceScheduler},
	{"kube-controller-manager", schema.SourceControllerManager},
	{"cloud-controller-manager", schema.SourceServiceController},
	{"aws-load-balancer-controller", schema.SourceAWSLoadBalancer},
	{"l7-lb-controller", schema.SourceIngressGCE},
	{"kubelet", schema.SourceKubelet},
}

// SourceOf tells the program from the name of a container, pod, stream, unit or
// file. It is empty for a name that tells nothing.
func SourceOf(name string) schema.Source {
	for _, program := range programs {
		if strings.Contains(name, program.name) {
			return program.source
		}
	}
	return ""
}

// note takes what a label, attribute or field says of a record into its
// context. The value is copied.
func note(key, value string, ctx *emit.Context) {
	if value == "" {
		return
	}
	switch key {
	case "pod", "pod_name", "podName", "pod_s", "PodName", "k8s.pod.name", "k8s_pod_name", "kubernetes.pod_name", "kubernetes.pod.name":
		ctx.Emitter = strings.Clone(value)
		ctx.Source = cmp.Or(ctx.Source, SourceOf(value))
	case "_HOSTNAME", "node_name":
		ctx.Emitter = cmp.Or(ctx.Emitter, strings.Clone(value))
	case "container", "container_name", "containerName", "ContainerName", "k8s.container.name", "k8s_container_name", "kubernetes.container_name",
		"kubernetes.container.name", "service", "Service", "sourcetype",
		"SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT", "unit", "category", "Category", "logStream", "logStreamName", "@logStream":
		ctx.Source = cmp.Or(SourceOf(value), ctx.Source)
	case "component_name":
		ctx.Source = cmp.Or(SourceOf(value), SourceOf("kube-"+value), ctx.Source)
	case "cluster", "cluster_name", "clusterName", "k8s.cluster.name", "k8s_cluster_name":
		ctx.Cluster = strings.Clone(value)
	case "logGroup", "logGroupName", "@log":
		ctx.Cluster = cmp.Or(stepAfter(value, "/aws/eks/"), stepAfter(value, "/aws/containerinsights/"), ctx.Cluster)
	case "resourceId", "ResourceId", "_ResourceId":
		ctx.Cluster = cmp.Or(stepAfter(strings.ToLower(value), "/managedclusters/"), ctx.Cluster)
	}
}

// stepAfter returns a copy of the step of a path that follows marker.
func stepAfter(path, marker string) string {
	_, rest, _ := strings.Cut(path, marker)
	step, _, _ := strings.Cut(rest, "/")
	return strings.Clone(step)
}

// noteAll notes an object's members. Filebeat's {"pod":{"name":…}} counts as "pod".
func noteAll(v *fastjson.Value, ctx *emit.Context) {
	v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		switch name := jsonval.Alias(key); name {
		case "pod", "container":
			note(name, cmp.Or(jsonval.Peek(value), jsonval.Peek(value, "name")), ctx)
		default:
			note(name, jsonval.Peek(value), ctx)
		}
	})
}

// noteTime keeps the time of an outer layer if this one has none.
func noteTime(at stamp.Stamp, ctx *emit.Context) {
	if !at.IsZero() {
		ctx.Time, ctx.Slack = at.Time, at.Slack
	}
}
