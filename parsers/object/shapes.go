package object

import (
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
)

// bare is the shape of a kind of which only the metadata is kept.
func bare() *shape { return resource(metadata()) }

// workload is the shape of anything that keeps pods from a template.
func workload() *shape {
	status := keep("observedGeneration replicas readyReplicas availableReplicas updatedReplicas unavailableReplicas " +
		"desiredNumberScheduled numberReady active succeeded failed startTime completionTime")
	return resource(managedMetadata()).with("spec", workloadSpec()).with("status", status.with("conditions", conditions()))
}

func workloadSpec() *shape {
	return keep("replicas paused minReadySeconds podManagementPolicy parallelism completions completionMode suspend "+
		"backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished").
		with("selector", selector()).
		with("strategy updateStrategy", keep("type").with("rollingUpdate", keep("maxSurge maxUnavailable partition"))).
		with("template", podTemplate())
}

func cronJob() *shape {
	spec := keep("schedule timeZone suspend concurrencyPolicy startingDeadlineSeconds").
		with("jobTemplate", keep("").with("metadata", metadata()).with("spec", workloadSpec()))
	status := keep("lastScheduleTime lastSuccessfulTime").with("active", keep("kind namespace name uid"))
	return resource(managedMetadata()).with("spec", spec).with("status", status)
}

func scaleTarget() *shape { return keep("apiVersion kind name") }

func autoscalingBehavior() *shape {
	rules := keep("stabilizationWindowSeconds selectPolicy tolerance").with("policies", keep("type value periodSeconds"))
	return keep("").with("scaleUp scaleDown", rules)
}

// horizontalPodAutoscaler has the fields of v1, v2beta1 and v2 together.
func horizontalPodAutoscaler() *shape {
	source := keep("name container metricName averageValue targetValue targetAverageValue targetAverageUtilization "+
		"currentValue currentAverageValue currentAverageUtilization").
		with("target current", keep("type value averageValue averageUtilization apiVersion kind name")).
		with("metric", keep("name").with("selector", selector())).
		with("selector metricSelector", selector()).
		with("describedObject", scaleTarget())
	metrics := keep("type").with("resource containerResource pods object external", source)
	spec := keep("minReplicas maxReplicas targetCPUUtilizationPercentage").
		with("scaleTargetRef", scaleTarget()).
		with("metrics", metrics).
		with("behavior", autoscalingBehavior())
	status := keep("observedGeneration lastScaleTime currentReplicas desiredReplicas currentCPUUtilizationPercentage").
		with("currentMetrics", metrics).
		with("conditions", conditions())
	return resource(managedMetadata()).with("spec", spec).with("status", status)
}

func scaledObject() *shape {
	spec := keep("minReplicaCount maxReplicaCount idleReplicaCount pollingInterval cooldownPeriod").
		with("scaleTargetRef", scaleTarget()).
		with("triggers", keep("type name metricType")).
		with("advanced", keep("").with("horizontalPodAutoscalerConfig", keep("name").with("behavior", autoscalingBehavior())))
	return bare().with("spec", spec).with("status", keep("hpaName").with("conditions", conditions()))
}

func taints() *shape { return keep("key value effect timeAdded") }

func node() *shape {
	status := keep("").
		with("conditions", conditions()).
		with("addresses", keep("type address")).
		with("allocatable", plainMap()).
		with("nodeInfo", keep("kubeletVersion"))
	return bare().with("spec", keep("providerID unschedulable").with("taints", taints())).with("status", status)
}

func nodeClaim() *shape {
	return bare().
		with("spec", keep("expireAfter").with("requirements", requirements()).with("taints", taints())).
		with("status", keep("nodeName providerID").with("conditions", conditions()))
}

// nodePool is the shape of Karpenter's NodePool, and of the older Provisioner.
func nodePool() *shape {
	disruption := keep("consolidationPolicy consolidateAfter expireAfter").with("budgets", keep("nodes reasons schedule duration"))
	spec := keep("weight ttlSecondsAfterEmpty ttlSecondsUntilExpired").
		with("disruption", disruption).
		with("consolidation", keep("enabled")).
		with("limits", plainMap()).
		with("template", nodeClaim())
	return bare().with("spec", spec)
}

func priorityClass() *shape { return bare().with("value globalDefault preemptionPolicy", plain) }

func disruptionBudget() *shape {
	spec := keep("minAvailable maxUnavailable unhealthyPodEvictionPolicy").with("selector", selector())
	status := keep("disruptionsAllowed currentHealthy desiredHealthy expectedPods").with("conditions", conditions())
	return bare().with("spec", spec).with("status", status)
}

func loadBalancerStatus() *shape {
	return keep("").with("loadBalancer", keep("").with("ingress", keep("ip hostname"))).with("conditions", conditions())
}

func service() *shape {
	spec := keep("type clusterIP externalTrafficPolicy healthCheckNodePort loadBalancerClass loadBalancerIP loadBalancerSourceRanges externalIPs sessionAffinity").
		with("ports", keep("name port targetPort nodePort protocol appProtocol")).
		with("selector", plainMap())
	// Any change to a Service's annotations starts a sync, so every key is kept.
	annotations := mapOf(keptAnnotation)
	annotations.extra = func(w *jsonval.Writer, v *fastjson.Value) {
		v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
			if name := jsonval.Alias(key); annotations.member(name) == nil && name != lastApplied {
				w.Key(name)
				writeBlank(w, value)
			}
		})
	}
	return resource(metadata().with("annotations", annotations)).with("spec", spec).with("status", loadBalancerStatus())
}

// writeBlank withholds a value, but not a patch's removal of it.
func writeBlank(w *jsonval.Writer, value *fastjson.Value) {
	if value.Type() == fastjson.TypeNull {
		w.Raw("null")
	} else {
		w.Quote("")
	}
}

// ingress has the fields of v1 and v1beta1 together.
func ingress() *shape {
	backend := keep("serviceName servicePort").with("service", keep("name").with("port", keep("name number")))
	paths := keep("path pathType").with("backend", backend)
	spec := keep("ingressClassName").
		with("defaultBackend backend", backend).
		with("rules", keep("host").with("http", keep("").with("paths", paths)))
	return bare().with("spec", spec).with("status", loadBalancerStatus())
}

func backendConfig() *shape {
	check := keep("type port requestPath checkIntervalSec timeoutSec healthyThreshold unhealthyThreshold")
	return bare().with("spec", keep("timeoutSec").with("healthCheck", check).with("connectionDraining", keep("drainingTimeoutSec")))
}

func networkEndpointGroup() *shape {
	groups := keep("id selfLink networkEndpointType")
	return bare().with("status", keep("lastSyncTime").with("networkEndpointGroups", groups).with("conditions", conditions()))
}

func targetGroupBinding() *shape {
	return bare().with("spec", keep("targetGroupARN targetType").with("serviceRef", keep("name port")).with("nodeSelector", selector()))
}

func scale() *shape {
	return bare().with("spec", keep("replicas")).with("status", keep("replicas selector"))
}

func binding() *shape { return bare().with("target", keep("kind name")) }

func deleteOptions() *shape {
	return keep("gracePeriodSeconds propagationPolicy dryRun").with("preconditions", keep("uid resourceVersion"))
}

// eviction also keeps the annotations in which the descheduler says why.
func eviction() *shape {
	annotations := mapOf(func(key string) bool { return key == "reason" || key == "requested-by" || keptAnnotation(key) })
	return resource(metadata().with("annotations", annotations)).with("deleteOptions", deleteOptions())
}

// configMap keeps no data but the autoscaler's status.
func configMap() *shape {
	configMap := bare()
	configMap.extra = func(w *jsonval.Writer, v *fastjson.Value) {
		if IsAutoscalerStatus(jsonval.Peek(v, "metadata", "name")) {
			w.Object("data", func() { w.String("status", jsonval.Peek(v, "data", "status")) })
		}
	}
	return configMap
}

// IsAutoscalerStatus reports whether a ConfigMap's name is that of the autoscaler's status.
func IsAutoscalerStatus(name string) bool {
	return strings.HasSuffix(name, "cluster-autoscaler-status")
}
