package object

import (
	"slices"
	"strings"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// annotationPrefixes are the annotations that are kept. Others can hold a copy
// of the whole object, a command line or a credential.
var annotationPrefixes = []string{
	"alb.ingress.kubernetes.io/group.name",
	"alb.ingress.kubernetes.io/healthcheck-",
	"alb.ingress.kubernetes.io/load-balancer-name",
	"alb.ingress.kubernetes.io/scheme",
	"alb.ingress.kubernetes.io/target-",
	"argocd.argoproj.io/tracking-id",
	"autoscaling.alpha.kubernetes.io/",
	"autoscaling.keda.sh/paused",
	"batch.kubernetes.io/",
	"beta.cloud.google.com/",
	"cloud.google.com/",
	"cluster-autoscaler.kubernetes.io/",
	"cluster.x-k8s.io/",
	"controller.kubernetes.io/",
	"cronjob.kubernetes.io/",
	"deployment.kubernetes.io/",
	"descheduler.alpha.kubernetes.io/",
	"ingress.kubernetes.io/backends",
	"ingress.kubernetes.io/forwarding-rule",
	"ingress.kubernetes.io/url-map",
	"karpenter.sh/",
	"kubectl.kubernetes.io/restartedAt",
	"kubernetes.io/config.mirror",
	"kubernetes.io/config.source",
	"kubernetes.io/ingress.",
	"meta.helm.sh/",
	"networking.gke.io/",
	"node.alpha.kubernetes.io/",
	"rollout.argoproj.io/",
	"service.alpha.kubernetes.io/",
	"service.beta.kubernetes.io/",
	"service.kubernetes.io/",
}

var secretWords = []string{"secret", "token", "password", "passwd", "credential", "auth", "private", "apikey", "-key", "_key", "cert"}

func looksSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

func keptAnnotation(key string) bool {
	return slices.ContainsFunc(annotationPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) && !looksSecret(key)
}

// plainMap is the shape of labels and of resource amounts.
func plainMap() *shape { return mapOf(func(string) bool { return true }) }

func metadata() *shape {
	return keep("name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds finalizers").
		with("labels", plainMap()).
		with("annotations", mapOf(keptAnnotation)).
		with("ownerReferences", keep("kind name uid controller"))
}

// managedMetadata also tells who writes the object, and who owns spec.replicas.
func managedMetadata() *shape {
	owned := keep("").with("f:spec", keep("").with("f:replicas", keep("")))
	return metadata().with("managedFields", keep("manager operation subresource time").with("fieldsV1", owned))
}

// resource is the shape of a whole object, before its spec and status. The keys
// "deleted" and "partial" are set by a watch frame and by kubectl's text.
func resource(metadata *shape) *shape {
	return keep("apiVersion deleted partial").with("metadata", metadata)
}

func conditions() *shape {
	return keep("type status reason message lastTransitionTime")
}

func requirements() *shape { return keep("key operator values") }

// selector is a label selector or, as in a Service, a bare map of labels.
func selector() *shape {
	both := keep("").with("matchLabels", plainMap()).with("matchExpressions", requirements())
	both.admits = plainMap().admits
	return both
}
