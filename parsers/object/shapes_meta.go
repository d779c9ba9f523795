package object

import (
	"slices"
	"strings"

	"backwake/parsers/allow"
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

func metadata() *allow.Shape {
	return allow.Keep("name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds finalizers").
		With("labels", allow.Map()).
		With("annotations", allow.Keep("").WithKeys(keptAnnotation)).
		With("ownerReferences", allow.Keep("kind name uid controller"))
}

// managedMetadata also tells who writes the object, and who owns spec.replicas.
func managedMetadata() *allow.Shape {
	owned := allow.Keep("").With("f:spec", allow.Keep("").With("f:replicas", allow.Keep("")))
	return metadata().With("managedFields", allow.Keep("manager operation subresource time").With("fieldsV1", owned))
}

// resource is the shape of a whole object, before its spec and status. The keys
// "deleted" and "partial" are set by a watch frame and by kubectl's text.
func resource(metadata *allow.Shape) *allow.Shape {
	return allow.Keep("apiVersion deleted partial").With("metadata", metadata)
}

func conditions() *allow.Shape {
	return allow.Keep("type status reason lastTransitionTime").With("message", allow.Message)
}

func requirements() *allow.Shape { return allow.Keep("key operator values") }

// selector is a label selector or, as in a Service, a bare map of labels.
func selector() *allow.Shape {
	return allow.Map().With("matchLabels", allow.Map()).With("matchExpressions", requirements())
}
