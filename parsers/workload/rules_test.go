package workload

import (
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestMessages(t *testing.T) {
	check := func(message, want string) {
		t.Helper()
		if got := ruletest.MessageFacts(Rules(), message); got != want {
			t.Errorf("%s\n got %s\nwant %s", message, got, want)
		}
	}
	check(`"Successfully rescaled" HPA="shop/web" currentReplicas=80 desiredReplicas=72 reason="All metrics below target"`,
		"hpa-rescale object=shop/web actor=horizontal-pod-autoscaler reason=All metrics below target from=80 to=72")
	check("Successful rescale of web, old size: 250, new size: 313, reason: ", "hpa-rescale object=web actor=horizontal-pod-autoscaler from=250 to=313")
	check("proposing 3 desired replicas (based on cpu resource utilization (percentage of request) from 2022-03-14 18:08:06 +0000 UTC) for Deployment/shop/web",
		"hpa-proposal related=shop/web reason=cpu resource utilization (percentage of request) to=3")
	check("Too many replicas for ReplicationController shop/web, need 2, deleting 3", "excess-pods object=shop/web from=5 to=2")
	check("Controller web-8cf9fb866 deleting pod shop/web-8cf9fb866-9fggm",
		"pod-deleted object=shop/web-8cf9fb866-9fggm related=shop/web-8cf9fb866 actor=replicaset-controller reason=scale-down")
	check(`"Deleting pod" logger="job-controller" controller="report" pod="batch/report-9fggm"`,
		"pod-deleted object=batch/report-9fggm related=batch/report actor=job-controller reason=owner")
	check(`"Deleting pod" controller="agent" pod="ops/agent-9fggm"`, "pod-deleted object=ops/agent-9fggm related=ops/agent")
	check(`"Deleting pod" logger="taint-eviction-controller" controller="taint-eviction-controller" pod="shop/db-0"`,
		"pod-deleted object=shop/db-0 actor=taint-eviction-controller reason=taint")
	check("StatefulSet shop/db terminating Pod db-2 for update", "pod-deleted object=shop/db-2 related=shop/db actor=statefulset-controller reason=rollout")
	check(`"Eviction manager: pods ranked for eviction" pods=["shop/web-0"]`, "")
	check(`"Starting" version="v0.34.0"`, "")
}

func TestEvents(t *testing.T) {
	index := rule.NewIndex(Rules())
	check := func(kind, reason, message, want string) {
		t.Helper()
		occurrence := rule.Occurrence{Object: schema.Ref{Kind: kind, Namespace: "shop", Name: "web"}, Reason: reason, Message: message}
		if got := ruletest.Render(index.EventFacts(occurrence)); got != want {
			t.Errorf("%s\n got %s\nwant %s", message, got, want)
		}
	}
	const resized = "replicaset-scaled object=shop/web-8cf9fb866 related=shop/web reason=down "
	check("Deployment", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 from 14 to 3", resized+"from=14 to=3")
	check("Deployment", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 to 3 from 14", resized+"from=14 to=3")
	check("Deployment", "ScalingReplicaSet", "Scaled down replica set web-8cf9fb866 to 3", resized+"to=3")
	check("StatefulSet", "SuccessfulDelete", "Delete Pod web-2 in StatefulSet web successful", "pod-deleted object=shop/web-2 related=shop/web actor=statefulset-controller reason=owner")
	check("CronJob", "SuccessfulCreate", "Created job web-29982660", "job-created object=shop/web-29982660 related=shop/web actor=cronjob-controller")
	check("ScaledObject", "KEDAScaleTargetActivated", "Scaled apps/v1.Deployment shop/api from 0 to 1, triggered by kafkaScaler",
		"replicas-set object=shop/api actor=keda-operator reason=changed from=0 to=1")

	const byKubelet = "pod-deleted object=shop/web actor=kubelet reason="
	check("Pod", "Evicted", "The node was low on resource: memory. Container app was using 2Gi, request is 1Gi, has larger consumption of memory.", byKubelet+"node-pressure key=memory")
	check("Pod", "Evicted", `Usage of EmptyDir volume "cache" exceeds the limit "1Gi".`, byKubelet+"storage-limit")
	check("Pod", "Evicted", "The node had condition: [DiskPressure].", byKubelet+"rejected")
	check("Pod", "Preempting", "Preempted in order to admit critical pod", byKubelet+"critical-pod")
	check("Pod", "DeadlineExceeded", "Pod was active on the node longer than the specified deadline", byKubelet+"deadline")
	check("Job", "DeadlineExceeded", "Job was active longer than specified deadline", "")
	check("Pod", "Evicted", "Evicted pod: Underutilized", "")
	check("Pod", "TaintManagerEviction", "Cancelling deletion of Pod shop/web", "")
	check("Pod", "Killing", "Container app failed liveness probe, will be restarted", "container-restart object=shop/web reason=failed liveness probe key=app")
}

func TestCalls(t *testing.T) {
	index := rule.NewIndex(Rules())
	check := func(resource string, call rule.Call, request, want string) {
		t.Helper()
		call.Object = schema.Ref{Namespace: "shop", Name: "web"}
		if request != "" {
			call.Request = fastjson.MustParse(request)
		}
		if got := ruletest.Render(index.CallFacts(resource, call)); got != want {
			t.Errorf("%s %+v\n got %s\nwant %s", resource, call, got, want)
		}
	}
	const manager, agent = "system:kube-controller-manager", "kube-controller-manager/v1.30.0 (linux/amd64) kubernetes/7c48c2b/"
	check("deployments", rule.Call{Verb: "update", Subresource: "scale", User: manager, UserAgent: agent + "horizontal-pod-autoscaler"}, `{"spec":{"replicas":4}}`,
		"hpa-rescale related=shop/web actor=horizontal-pod-autoscaler to=4")
	check("deployments", rule.Call{Verb: "update", Subresource: "scale", User: "bob", UserAgent: agent + "horizontal-pod-autoscaler"}, `{"spec":{}}`,
		"replicas-set object=shop/web actor=bob reason=changed to=0")
	check("deployments", rule.Call{Verb: "patch", User: "bob"}, `[{"op":"replace","path":"/spec/replicas","value":2}]`, "replicas-set object=shop/web actor=bob reason=restated to=2")
	check("deployments", rule.Call{Verb: "patch", User: "bob"}, `{"metadata":{"labels":{"a":"b"}}}`, "")
	check("deployments", rule.Call{Verb: "patch", Subresource: "scale", User: "bob", Outcome: schema.OutcomeDryRun}, `{"spec":{"replicas":4}}`, "")
	check("pods", rule.Call{Verb: "delete", User: "bob"}, "", "pod-deleted object=shop/web actor=bob reason=user")
	check("pods", rule.Call{Verb: "delete", User: "bob", Outcome: schema.OutcomeFailed}, "", "")
	check("pods", rule.Call{Verb: "delete", User: manager, UserAgent: agent + "pod-garbage-collector"}, "", "pod-deleted object=shop/web actor=pod-garbage-collector reason=pod-gc")
	check("pods", rule.Call{Verb: "delete", User: manager}, "", "pod-deleted object=shop/web actor=system:kube-controller-manager")
	check("pods", rule.Call{Verb: "delete", User: "system:node:node-1"}, "", "")
	check("pods", rule.Call{Verb: "patch", Subresource: "status", User: "system:node:node-1"},
		`{"status":{"reason":"Terminated","message":"Pod was terminated in response to imminent node shutdown."}}`,
		"pod-deleted object=shop/web node=node-1 actor=kubelet reason=node-shutdown")
	check("pods", rule.Call{Verb: "patch", Subresource: "status", User: "system:node:node-1"},
		`{"status":{"containerStatuses":[{"name":"app","lastState":{"terminated":{"reason":"OOMKilled"}}}]}}`,
		"container-restart object=shop/web node=node-1 reason=ran out of memory key=app")
}

func TestGKEDecisions(t *testing.T) {
	check := func(fields, want string) {
		t.Helper()
		out := emit.Output{Batch: &schema.Batch{}}
		payload := fastjson.MustParse(`{"finalRecommendation":{"hpa":"shop/web","targetRef":{"kind":"Deployment","name":"api"},` + fields + `}}`)
		if err := gkeDecisions().Read(payload, &out); err != nil || ruletest.Render(out.Batch.Facts) != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", fields, ruletest.Render(out.Batch.Facts), err, want)
		}
	}
	const proposal, rescale = "hpa-proposal object=shop/web related=shop/api to=", "hpa-rescale object=shop/web related=shop/api actor=horizontal-pod-autoscaler "
	check(`"configuredSize":8,"replicas":4,"topLevelLimit":"none"`, proposal+"4\n"+rescale+"from=8 to=4")
	check(`"configuredSize":8,"replicas":8,"normalization":{"stabilization":{"replicas":8,"replicasBeforeStabilization":2}}`, proposal+"2")
	check(`"configuredSize":8,"replicas":10,"topLevelLimit":"maxReplicas"`, rescale+"from=8 to=10")
	check(`"configuredSize":8,"replicas":4,"actuationError":"conflict"`, proposal+"4\nhpa-failure object=shop/web reason=FailedRescale")
}
