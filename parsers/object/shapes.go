package object

import (
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/jsonval"
)

// bare is the shape of a kind of which only the metadata is kept.
func bare() *allow.Shape { return resource(metadata()) }

// workload is the shape of anything that keeps pods from a template.
func workload() *allow.Shape {
	status := allow.Keep("observedGeneration replicas readyReplicas availableReplicas updatedReplicas unavailableReplicas " +
		"desiredNumberScheduled numberReady active succeeded failed startTime completionTime")
	return resource(managedMetadata()).With("spec", workloadSpec()).With("status", status.With("conditions", conditions()))
}

func workloadSpec() *allow.Shape {
	return allow.Keep("replicas paused minReadySeconds podManagementPolicy parallelism completions completionMode suspend "+
		"backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished").
		With("selector", selector()).
		With("strategy updateStrategy", allow.Keep("type").With("rollingUpdate", allow.Keep("maxSurge maxUnavailable partition"))).
		With("template", podTemplate())
}

func cronJob() *allow.Shape {
	spec := allow.Keep("schedule timeZone suspend concurrencyPolicy startingDeadlineSeconds").
		With("jobTemplate", allow.Keep("").With("metadata", metadata()).With("spec", workloadSpec()))
	status := allow.Keep("lastScheduleTime lastSuccessfulTime").With("active", allow.Keep("kind namespace name uid"))
	return resource(managedMetadata()).With("spec", spec).With("status", status)
}

func scaleTarget() *allow.Shape { return allow.Keep("apiVersion kind name") }

func autoscalingBehavior() *allow.Shape {
	rules := allow.Keep("stabilizationWindowSeconds selectPolicy tolerance").With("policies", allow.Keep("type value periodSeconds"))
	return allow.Keep("").With("scaleUp scaleDown", rules)
}

// horizontalPodAutoscaler has the fields of v1, v2beta1 and v2 together.
func horizontalPodAutoscaler() *allow.Shape {
	source := allow.Keep("name container metricName averageValue targetValue targetAverageValue targetAverageUtilization "+
		"currentValue currentAverageValue currentAverageUtilization").
		With("target current", allow.Keep("type value averageValue averageUtilization apiVersion kind name")).
		With("metric", allow.Keep("name").With("selector", selector())).
		With("selector metricSelector", selector()).
		With("describedObject", scaleTarget())
	metrics := allow.Keep("type").With("resource containerResource pods object external", source)
	spec := allow.Keep("minReplicas maxReplicas targetCPUUtilizationPercentage").
		With("scaleTargetRef", scaleTarget()).
		With("metrics", metrics).
		With("behavior", autoscalingBehavior())
	status := allow.Keep("observedGeneration lastScaleTime currentReplicas desiredReplicas currentCPUUtilizationPercentage").
		With("currentMetrics", metrics).
		With("conditions", conditions())
	return resource(managedMetadata()).With("spec", spec).With("status", status)
}

func scaledObject() *allow.Shape {
	spec := allow.Keep("minReplicaCount maxReplicaCount idleReplicaCount pollingInterval cooldownPeriod").
		With("scaleTargetRef", scaleTarget()).
		With("triggers", allow.Keep("type name metricType")).
		With("advanced", allow.Keep("").With("horizontalPodAutoscalerConfig", allow.Keep("name").With("behavior", autoscalingBehavior())))
	return bare().With("spec", spec).With("status", allow.Keep("hpaName").With("conditions", conditions()))
}

func taints() *allow.Shape { return allow.Keep("key value effect timeAdded") }

func node() *allow.Shape {
	status := allow.Keep("").
		With("conditions", conditions()).
		With("addresses", allow.Keep("type address")).
		With("allocatable", allow.Map()).
		With("nodeInfo", allow.Keep("kubeletVersion"))
	return bare().With("spec", allow.Keep("providerID unschedulable").With("taints", taints())).With("status", status)
}

func nodeClaim() *allow.Shape {
	return bare().
		With("spec", allow.Keep("expireAfter").With("requirements", requirements()).With("taints", taints())).
		With("status", allow.Keep("nodeName providerID").With("conditions", conditions()))
}

// nodePool is the shape of Karpenter's NodePool, and of the older Provisioner.
func nodePool() *allow.Shape {
	disruption := allow.Keep("consolidationPolicy consolidateAfter expireAfter").With("budgets", allow.Keep("nodes reasons schedule duration"))
	spec := allow.Keep("weight ttlSecondsAfterEmpty ttlSecondsUntilExpired").
		With("disruption", disruption).
		With("consolidation", allow.Keep("enabled")).
		With("limits", allow.Map()).
		With("template", nodeClaim())
	return bare().With("spec", spec)
}

func priorityClass() *allow.Shape {
	return bare().With("value globalDefault preemptionPolicy", allow.Plain)
}

func disruptionBudget() *allow.Shape {
	spec := allow.Keep("minAvailable maxUnavailable unhealthyPodEvictionPolicy").With("selector", selector())
	status := allow.Keep("disruptionsAllowed currentHealthy desiredHealthy expectedPods").With("conditions", conditions())
	return bare().With("spec", spec).With("status", status)
}

func loadBalancerStatus() *allow.Shape {
	return allow.Keep("").With("loadBalancer", allow.Keep("").With("ingress", allow.Keep("ip hostname"))).With("conditions", conditions())
}

func service() *allow.Shape {
	spec := allow.Keep("type clusterIP externalTrafficPolicy healthCheckNodePort loadBalancerClass loadBalancerIP loadBalancerSourceRanges externalIPs sessionAffinity").
		With("ports", allow.Keep("name port targetPort nodePort protocol appProtocol")).
		With("selector", allow.Map())
	annotations := allow.Keep("").WithKeys(keptAnnotation).WithExtra(writeOtherKeys)
	return resource(metadata().With("annotations", annotations)).With("spec", spec).With("status", loadBalancerStatus())
}

// writeOtherKeys keeps the other annotations without their values, since any
// change to a Service's starts a sync. A patch's null stays one.
func writeOtherKeys(w *jsonval.Writer, annotations *fastjson.Value) {
	annotations.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if name := jsonval.Alias(key); !keptAnnotation(name) && name != lastApplied {
			w.Key(name)
			if value.Type() == fastjson.TypeNull {
				w.Raw("null")
			} else {
				w.Quote("")
			}
		}
	})
}

// ingress has the fields of v1 and v1beta1 together.
func ingress() *allow.Shape {
	backend := allow.Keep("serviceName servicePort").With("service", allow.Keep("name").With("port", allow.Keep("name number")))
	paths := allow.Keep("path pathType").With("backend", backend)
	spec := allow.Keep("ingressClassName").
		With("defaultBackend backend", backend).
		With("rules", allow.Keep("host").With("http", allow.Keep("").With("paths", paths)))
	return bare().With("spec", spec).With("status", loadBalancerStatus())
}

func backendConfig() *allow.Shape {
	check := allow.Keep("type port requestPath checkIntervalSec timeoutSec healthyThreshold unhealthyThreshold")
	return bare().With("spec", allow.Keep("timeoutSec").With("healthCheck", check).With("connectionDraining", allow.Keep("drainingTimeoutSec")))
}

func networkEndpointGroup() *allow.Shape {
	groups := allow.Keep("id selfLink networkEndpointType")
	return bare().With("status", allow.Keep("lastSyncTime").With("networkEndpointGroups", groups).With("conditions", conditions()))
}

func targetGroupBinding() *allow.Shape {
	return bare().With("spec", allow.Keep("targetGroupARN targetType").With("serviceRef", allow.Keep("name port")).With("nodeSelector", selector()))
}

func scale() *allow.Shape {
	return bare().With("spec", allow.Keep("replicas")).With("status", allow.Keep("replicas selector"))
}

func binding() *allow.Shape { return bare().With("target", allow.Keep("kind name")) }

func deleteOptions() *allow.Shape {
	return allow.Keep("gracePeriodSeconds propagationPolicy dryRun").With("preconditions", allow.Keep("uid resourceVersion"))
}

// eviction also keeps the annotations in which the descheduler says why.
func eviction() *allow.Shape {
	annotations := allow.Keep("").WithKeys(func(key string) bool { return key == "reason" || key == "requested-by" || keptAnnotation(key) })
	return resource(metadata().With("annotations", annotations)).With("deleteOptions", deleteOptions())
}

// configMap keeps no data but the autoscaler's status.
func configMap() *allow.Shape {
	return bare().WithExtra(func(w *jsonval.Writer, v *fastjson.Value) {
		if IsAutoscalerStatus(jsonval.Peek(v, "metadata", "name")) {
			w.Object("data", func() { w.String("status", jsonval.Peek(v, "data", "status")) })
		}
	})
}

// IsAutoscalerStatus reports whether a ConfigMap's name is that of the autoscaler's status.
func IsAutoscalerStatus(name string) bool {
	return strings.HasSuffix(name, "cluster-autoscaler-status")
}
