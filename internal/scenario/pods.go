package scenario

import (
	"fmt"
	"time"
)

// workload is a Deployment, a DaemonSet or a CronJob.
type workload struct {
	ref
	// owner is what makes its pods now: a ReplicaSet, a Job or itself.
	owner    ref
	hpa      ref
	replicas int
	// placeholder marks pause pods of low priority.
	placeholder bool
}

type pod struct {
	ref
	of    *workload
	owner ref
	born  time.Time
	node  string
}

func (w *world) newWorkload(kind, namespace, name string) *workload {
	load := &workload{ref: ref{kind, namespace, name, w.uid()}, replicas: 10 + w.random.IntN(30)}
	load.owner = load.ref
	load.hpa = ref{"HorizontalPodAutoscaler", namespace, pick(w.random, name, name, name+"-hpa", "keda-hpa-"+name, "scale-"+name), w.uid()}
	if kind == "Deployment" {
		load.owner = w.newReplicaSet(load)
	}
	return load
}

func (w *world) newReplicaSet(load *workload) ref {
	return ref{"ReplicaSet", load.namespace, load.name + "-" + w.letters(9), w.uid()}
}

// running gives a pod from before the records begin.
func (w *world) running(load *workload, node string) *pod {
	return &pod{ref: ref{"Pod", load.namespace, load.owner.name + "-" + w.letters(5), w.uid()}, of: load, owner: load.owner, born: w.Start.Add(-time.Hour), node: node}
}

func (w *world) podBody(p *pod) string {
	image, priority := "registry.example/"+p.of.name+":1.0", 0
	if p.of.placeholder {
		image, priority = "registry.k8s.io/pause:3.9", -1
	}
	return w.body(p.ref, p.owner, p.born, fmt.Sprintf(`"spec":{"nodeName":%q,"priority":%d,"containers":[{"name":"main","image":%q}]}`, p.node, priority, image))
}

func (p *pod) controller() string {
	return map[string]string{"ReplicaSet": "replicaset-controller", "Job": "job-controller", "DaemonSet": "daemon-set-controller"}[p.owner.kind]
}

func (w *world) create(at time.Time, load *workload) *pod {
	p := w.running(load, "")
	p.born = w.soon(at)
	w.event(p.born, p.controller(), p.owner, "SuccessfulCreate", "Created pod: %s", p.name)
	w.audit(p.born, call{user: controller(p.controller()), verb: "create", resource: "pods", object: ref{namespace: p.namespace}, response: w.podBody(p)})
	if w.Old {
		w.klog(ControllerManager, p.born, "event.go:291", `"Event occurred" object=%q kind=%q apiVersion="apps/v1" type="Normal" reason="SuccessfulCreate" message="Created pod: %s"`, p.owner, p.owner.kind, p.name)
	}
	return p
}

func (w *world) createMany(at time.Time, load *workload, n int) []*pod {
	pods := make([]*pod, n)
	for i := range pods {
		pods[i] = w.create(at, load)
		at = pods[i].born
	}
	return pods
}

const (
	noRoom   = "0/12 nodes are available: 12 Insufficient cpu."
	noVolume = "0/12 nodes are available: pod has unbound immediate PersistentVolumeClaims."
)

func (w *world) stall(p *pod, why string) {
	at := w.soon(p.born)
	w.event(at, schedulerName, p.ref, "FailedScheduling", "%s", why)
	w.klog(Scheduler, at, "schedule_one.go:1077", `"Unable to schedule pod; no fit; waiting" pod=%q err=%q`, p, why)
	w.patchStatus(at, p, fmt.Sprintf(`"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":%q}]`, why))
}

func (w *world) patchStatus(at time.Time, p *pod, status string) {
	w.audit(at, call{user: "system:kube-scheduler", verb: "patch", resource: "pods", subresource: "status", object: p.ref, request: `{"status":{` + status + `}}`})
}

func (w *world) bind(at time.Time, p *pod, node string) {
	p.node = node
	w.event(at, schedulerName, p.ref, "Scheduled", "Successfully assigned %s to %s", p, node)
	w.klog(Scheduler, at, "schedule_one.go:346", `"Successfully bound pod to node" pod=%q node=%q evaluatedNodes=12 feasibleNodes=1`, p, node)
	binding := fmt.Sprintf(`{"kind":"Binding","apiVersion":"v1","metadata":{"name":%q,"namespace":%q,"uid":%q},"target":{"kind":"Node","name":%q}}`, p.name, p.namespace, p.uid, node)
	w.audit(at, call{user: "system:kube-scheduler", verb: "create", resource: "pods", subresource: "binding", object: p.ref, request: binding})
}

// preempt makes room for a pod, and returns when the victim went.
func (w *world) preempt(by, victim *pod) time.Time {
	at := w.soon(w.soon(by.born))
	message := fmt.Sprintf("Preempted by pod %s on node %s", by.uid, victim.node)
	if w.Old {
		message = fmt.Sprintf("Preempted by %s on node %s", by, victim.node)
	} else {
		w.klog(Scheduler, at, "preemption.go:200", `"Preemptor Pod preempted victim Pod" preemptor=%q victim=%q node=%q`, by, victim, victim.node)
	}
	w.send(at, event{object: victim.ref, related: by.ref, reporter: schedulerName, reason: "Preempted", message: message})
	w.patchStatus(at, by, fmt.Sprintf(`"nominatedNodeName":%q`, victim.node))
	w.remove(at, victim, "system:kube-scheduler")
	w.bind(at.Add(time.Second), by, victim.node)
	return at
}

func (w *world) remove(at time.Time, p *pod, user string) {
	w.audit(at, call{user: user, verb: "delete", resource: "pods", object: p.ref, response: w.podBody(p)})
}

func (w *world) evict(at time.Time, p *pod, account, callerPod string) {
	eviction := fmt.Sprintf(`{"kind":"Eviction","apiVersion":"policy/v1","metadata":{"name":%q,"namespace":%q}}`, p.name, p.namespace)
	w.audit(at, call{
		user: controller(account), agent: account + "/v0.0.0 (linux/amd64) kubernetes/$Format", pod: callerPod,
		verb: "create", resource: "pods", subresource: "eviction", object: p.ref, request: eviction,
	})
}
