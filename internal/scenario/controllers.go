package scenario

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// scaleSet is a Deployment resizing one of its ReplicaSets.
func (w *world) scaleSet(at time.Time, load *workload, set ref, from, to int) {
	direction := "up"
	if to < from {
		direction = "down"
	}
	message := fmt.Sprintf("Scaled %s replica set %s from %d to %d", direction, set.name, from, to)
	if w.Old {
		message = fmt.Sprintf("Scaled %s replica set %s to %d", direction, set.name, to)
		w.klog(ControllerManager, at, "event.go:291", `"Event occurred" object=%q kind="Deployment" apiVersion="apps/v1" type="Normal" reason="ScalingReplicaSet" message=%q`, load, message)
	}
	w.event(at, "deployment-controller", load.ref, "ScalingReplicaSet", "%s", message)
	verb := "update"
	if from == 0 {
		verb = "create"
	}
	body := w.body(set, load.ref, at, fmt.Sprintf(`"spec":{"replicas":%d},"status":{"replicas":%d}`, to, from))
	w.audit(at, call{user: controller("deployment-controller"), verb: verb, resource: "replicasets", object: set, request: body, response: body})
}

// rescale is a write of a Deployment's replicas. It returns the new pods, if any.
func (w *world) rescale(at time.Time, load *workload, user string, by int) []*pod {
	from, to := load.replicas, load.replicas+by
	load.replicas = to
	scale := fmt.Sprintf(`{"kind":"Scale","apiVersion":"autoscaling/v1","metadata":{"name":%q,"namespace":%q},"spec":{"replicas":%d},"status":{"replicas":%d}}`, load.name, load.namespace, to, from)
	w.audit(at, call{user: user, verb: "update", resource: "deployments", subresource: "scale", object: load.ref, request: scale, response: scale})
	at = w.soon(at)
	w.scaleSet(at, load, load.owner, from, to)
	return w.createMany(at, load, max(0, by))
}

func (w *world) autoscale(at time.Time, load *workload, by int) []*pod {
	reason := "cpu resource utilization (percentage of request) above target"
	if by < 0 {
		reason = "All metrics below target"
	}
	to := load.replicas + by
	w.event(at, "horizontal-pod-autoscaler", load.hpa, "SuccessfulRescale", "New size: %d; reason: %s", to, reason)
	if w.Old {
		w.klog(ControllerManager, at, "horizontal.go:701", "Successful rescale of %s, old size: %d, new size: %d, reason: %s", load.hpa.name, load.replicas, to, reason)
	} else {
		w.klog(ControllerManager, at, "horizontal.go:927", `"Successfully rescaled" HPA=%q currentReplicas=%d desiredReplicas=%d reason=%q`, load.hpa, load.replicas, to, reason)
	}
	return w.rescale(at, load, controller("horizontal-pod-autoscaler"), by)
}

// rollOut starts a new ReplicaSet with surge pods, and shrinks the old one after a while.
func (w *world) rollOut(at time.Time, load *workload, surge int, takes time.Duration) []*pod {
	old := load.owner
	load.owner = w.newReplicaSet(load)
	w.scaleSet(at, load, load.owner, 0, surge)
	w.scaleSet(at.Add(takes), load, old, load.replicas, load.replicas-surge)
	return w.createMany(at, load, surge)
}

func (w *world) startJob(due time.Time, load *workload, pods int) []*pod {
	at := due.Add(100 * time.Millisecond)
	load.owner = ref{"Job", load.namespace, fmt.Sprintf("%s-%d", load.name, due.Unix()/60), w.uid()}
	w.event(at, "cronjob-controller", load.ref, "SuccessfulCreate", "Created job %s", load.owner.name)
	body := w.body(load.owner, load.ref, at, fmt.Sprintf(`"spec":{"parallelism":%d}`, pods))
	w.audit(at, call{user: controller("cronjob-controller"), verb: "create", resource: "jobs", object: load.owner, request: body, response: body})
	return w.createMany(at, load, pods)
}

// run is one run of the descheduler.
type run struct {
	pod     *pod
	last    time.Time
	evicted int
}

// deschedule evicts a pod in the run that is due at a time, and returns its replacement.
func (w *world) deschedule(due time.Time, victim *pod, strategy string) *pod {
	r := w.runs[due]
	if r == nil {
		r = &run{pod: w.startJob(due, w.descheduler, 1)[0], last: due.Add(1200 * time.Millisecond)}
		w.runs[due] = r
		w.klog(Descheduler, r.last, "descheduler.go:173", "Setting up the pod evictor")
	}
	r.last = w.soon(r.last)
	r.evicted++
	const reporter = "sigs.k8s.io.descheduler"
	if w.Old {
		w.klog(Descheduler, r.last, "evictions.go:130", `"Evicted pod" pod=%q reason=%q`, victim, strategy)
		w.event(r.last, reporter, victim.ref, "Descheduled", "pod evicted by sigs.k8s.io/descheduler%s", strategy)
		w.evict(r.last, victim, "descheduler", "")
	} else {
		w.klog(Descheduler, r.last, "evictions.go:564", `"Evicted pod" pod=%q reason="" strategy=%q node=%q profile="default"`, victim, strategy, victim.node)
		w.event(r.last, reporter, victim.ref, strategy, "pod eviction from %s node by sigs.k8s.io/descheduler", victim.node)
		w.evict(r.last, victim, "descheduler", r.pod.name)
	}
	return w.create(r.last, victim.of)
}

func (w *world) finishRuns() {
	for _, due := range slices.SortedFunc(maps.Keys(w.runs), time.Time.Compare) {
		r := w.runs[due]
		if w.Old {
			w.klog(Descheduler, w.soon(r.last), "descheduler.go:152", `"Number of evicted pods" totalEvicted=%d`, r.evicted)
		} else {
			w.klog(Descheduler, w.soon(r.last), "descheduler.go:404", `"Number of evictions/requests" totalEvicted=%d evictionRequests=0`, r.evicted)
		}
	}
}

// playBystanders keeps unrelated workloads busy. All their pods fit.
func (w *world) playBystanders() {
	for i := range w.Bystanders {
		kind := []string{"Deployment", "Deployment", "CronJob"}[i%3]
		load := w.newWorkload(kind, fmt.Sprintf("team-%d", i%17), fmt.Sprintf("service-%d-api", i))
		for cycle := range w.Cycles + 1 {
			at, n := w.tick(cycle).Add(w.between(-w.Period/3, w.Period/3)), 1+w.random.IntN(3)
			switch i % 3 {
			case 0:
				w.fit(w.autoscale(at, load, n))
				w.autoscale(at.Add(w.Period/4), load, -n)
			case 1:
				w.fit(w.rollOut(at, load, n, 20*time.Second))
			default:
				w.fit(w.startJob(at.Truncate(time.Minute), load, n))
			}
		}
	}
}

// fit binds pods at once, to nodes that stay.
func (w *world) fit(pods []*pod) {
	for _, p := range pods {
		w.bind(w.soon(p.born), p, w.oldNode())
	}
}

func (w *world) oldNode() string { return nodeName(1, w.random.IntN(w.Nodes)) }

func nodeName(subnet, n int) string {
	return fmt.Sprintf("ip-10-%d-%d-%d.ec2.internal", subnet, n/250, n%250+1)
}
