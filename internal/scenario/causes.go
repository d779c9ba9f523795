package scenario

import (
	"fmt"
	"slices"
	"time"

	"backwake/schema"
)

// Cause is a reason for a group to flap.
type Cause string

// The causes. All but ByReplacements have the name of the cause type that a report should give.
const (
	ByDescheduler   Cause = "descheduler"
	ByCronJob       Cause = "cronjob"
	ByHPA           Cause = "hpa"
	ByRollout       Cause = "rollout"
	ByRescale       Cause = "rescale"
	ByEviction      Cause = "eviction"
	ByStuckPod      Cause = "stuck-pending"
	ByRotation      Cause = "node-rotation"
	ByBuffer        Cause = "buffer"
	ByVolumeWait    Cause = "brief-pending"
	ByScaleDown     Cause = "scale-down"
	ByConsolidation Cause = "consolidation"
	// ByReplacements is consolidation replacing each replacement, which makes no cycles.
	ByReplacements Cause = "replacements"
	BySpotReclaim  Cause = "spot-reclaim"
	ByRebalancing  Cause = "zone-rebalancing"
	BySizeOwner    Cause = "size-owner"
)

var workloadCauses = []Cause{ByDescheduler, ByCronJob, ByHPA, ByRollout, ByRescale, ByEviction}

// Causes lists every cause.
func Causes() []Cause {
	return slices.Concat(workloadCauses, []Cause{
		ByBuffer, ByVolumeWait, ByStuckPod, ByScaleDown, ByConsolidation, ByReplacements, ByRotation, BySpotReclaim, ByRebalancing, BySizeOwner,
	})
}

// isWorkload reports whether the cause makes pods that can preempt placeholders.
func (c Cause) isWorkload() bool { return slices.Contains(workloadCauses, c) }

func (c Cause) needsKarpenter() bool {
	return c == ByConsolidation || c == ByReplacements || c == ByRotation || c == BySpotReclaim
}

// takesNodes reports whether the cause acts by removing a node that is in use.
func (c Cause) takesNodes() bool {
	return !c.isWorkload() && c != ByBuffer && c != ByVolumeWait && c != ByStuckPod
}

// Decoy is something innocent that keeps the same time as the cause.
type Decoy int

// The decoys.
const (
	// EvictsOthers is the descheduler evicting a pod that fits again at once.
	EvictsOthers Decoy = iota
	// EvictsAtOtherTimes is the descheduler evicting the culprit's own pods, a minute or more from the scale-up.
	EvictsAtOtherTimes
	OtherHPA
	OtherRollout
	OtherCronJob
	// StuckPod is a Job's pod that is pending all along and fits no node.
	StuckPod
)

// pool is one node group as it is played out.
type pool struct {
	*world
	Group
	name string
	size int
	// lag sets its schedule off from the first group's.
	lag time.Duration
	// burst is how many pods the cause makes.
	burst             int
	app, job, reserve *workload
	others            map[Decoy]*workload
	stuck             []*pod
	// current is the node that the last scale-up added, and tenants its pods.
	current  node
	tenants  []*pod
	culprits []Culprit
}

func (w *world) newPool(index int, group Group) *pool {
	namespace := fmt.Sprintf("%s-%d%c", pick(w.random, "shop", "prod", "payments"), w.Seed, 'a'+index)
	p := &pool{
		world: w, Group: group, name: fmt.Sprintf("%s-%d%c", pick(w.random, "workers", "general", "compute"), w.Seed, 'a'+index),
		size: w.Nodes, burst: 1 + w.random.IntN(6), others: map[Decoy]*workload{},
		lag:     time.Duration(index) * pick(w.random, 0, w.Period/2),
		app:     w.newWorkload("Deployment", namespace, pick(w.random, "web", "checkout-api", "search")),
		job:     w.newWorkload("CronJob", namespace, pick(w.random, "report", "nightly-export")),
		reserve: w.newWorkload("Deployment", namespace, pick(w.random, "overprovisioning", "cluster-overprovisioner-default", "spare-room")),
	}
	p.reserve.placeholder = true
	for _, decoy := range group.Decoys {
		kind := "Deployment"
		if decoy == OtherCronJob || decoy == StuckPod {
			kind = "CronJob"
		}
		// A name that starts as the culprit's does must not pass for it.
		p.others[decoy] = w.newWorkload(kind, namespace, fmt.Sprintf("%s-side%c", p.app.name, 'a'+rune(decoy)))
	}
	if load := p.others[StuckPod]; load != nil {
		p.stuck = w.startJob(w.Start, load, 1)
		w.stall(p.stuck[0], noRoom)
	}
	return p
}

func (p *pool) play() Truth {
	for cycle := range p.Cycles + 1 {
		due, cause := p.tick(cycle).Add(p.lag), p.Cause
		if p.Sometimes != "" && cycle%3 == 2 {
			cause = p.Sometimes
		}
		switch {
		case cause == ByStuckPod:
			p.stayPending(due)
		case !cause.takesNodes():
			p.passingNeed(p.act(cause, due), cause)
		case cycle == 0:
			p.settleIn(p.createMany(due, p.app, p.burst))
		default:
			p.takeNode(cause, due.Add(p.between(0, p.Period/8)))
		}
		p.distract(due)
	}
	truth := Truth{Group: p.name, Cycles: p.Cycles, Culprits: p.culprits}
	if p.Cause == ByReplacements {
		truth.Cycles = 0
	}
	return truth
}

func (p *pool) blame(cause Cause, name string) {
	if culprit := (Culprit{schema.CauseType(cause), name}); !slices.Contains(p.culprits, culprit) {
		p.culprits = append(p.culprits, culprit)
	}
}

// act makes the pods that will need room.
func (p *pool) act(cause Cause, due time.Time) []*pod {
	at, undone := due.Add(p.between(time.Second, 10*time.Second)), due.Add(p.boot/2+10*time.Second)
	load := p.app
	switch cause {
	case ByDescheduler:
		return p.descheduleApp(due)
	case ByCronJob:
		p.blame(cause, p.job.String())
		return p.startJob(due, p.job, p.burst)
	case ByHPA:
		p.blame(cause, load.hpa.String())
		defer p.autoscale(undone, load, -p.burst)
		if p.Together {
			return append(p.autoscale(due.Add(time.Second), load, p.burst), p.descheduleApp(due)...)
		}
		return p.autoscale(at, load, p.burst)
	case ByRollout:
		p.blame(cause, load.String())
		return p.rollOut(at, load, p.burst, undone.Sub(at))
	case ByEviction:
		p.blame(cause, controller("drainer"))
		pods := make([]*pod, p.burst)
		for i := range pods {
			at = p.soon(at)
			p.evict(at, p.running(load, p.oldNode()), "drainer", "")
			pods[i] = p.create(at, load)
		}
		return pods
	case ByVolumeWait:
		p.blame(cause, load.String())
		return p.createMany(at, load, 1)
	case ByBuffer:
		load = p.reserve
	}
	p.blame(cause, load.String())
	defer p.rescale(undone, load, controller("scaler"), -p.burst)
	return p.rescale(at, load, controller("scaler"), p.burst)
}

func (p *pool) descheduleApp(due time.Time) []*pod {
	p.blame(ByDescheduler, p.descheduler.String())
	return p.descheduleSome(due, p.app, p.burst)
}

func (p *pool) descheduleSome(due time.Time, load *workload, n int) []*pod {
	strategy := []string{"RemoveDuplicates", "LowNodeUtilization", "PodLifeTime"}[p.Seed%3]
	pods := make([]*pod, n)
	for i := range pods {
		pods[i] = p.deschedule(due, p.running(load, p.oldNode()), strategy)
	}
	return pods
}

// passingNeed plays a scale-up for pods that find room before the node is ready.
func (p *pool) passingNeed(pending []*pod, cause Cause) {
	why := noRoom
	if cause == ByVolumeWait {
		why = noVolume
	}
	for i, pod := range pending {
		p.stall(pod, why)
		if p.Placeholders {
			pending[i] = p.create(p.preempt(pod, p.running(p.reserve, p.oldNode())), p.reserve)
			p.stall(pending[i], noRoom)
		}
	}
	added := p.scaleUp(pending)
	for _, pod := range pending {
		p.bind(pod.born.Add(p.boot/4+10*time.Second), pod, p.oldNode())
	}
	p.removeEmpty(added.ready.Add(p.unneeded+p.between(0, p.scan)), added)
}

// stayPending plays a scale-up for a pod that runs on no node, and so asks again.
func (p *pool) stayPending(due time.Time) {
	if p.tenants == nil {
		p.blame(ByStuckPod, p.app.String())
		p.tenants = p.createMany(due, p.app, 1)
		p.stall(p.tenants[0], noRoom)
	}
	again := *p.tenants[0]
	again.born = due
	added := p.scaleUp([]*pod{&again})
	p.removeEmpty(added.ready.Add(p.unneeded), added)
}

// settleIn plays a scale-up for pods that then run on the new node.
func (p *pool) settleIn(pending []*pod) {
	for _, pod := range pending {
		p.stall(pod, noRoom)
	}
	p.moveIn(p.scaleUp(pending), pending)
}

func (p *pool) moveIn(n node, pods []*pod) {
	p.current, p.tenants = n, pods
	for _, pod := range pods {
		p.bind(p.soon(latest(n.ready, pod.born)), pod, n.name)
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// takeNode plays a cause that removes the node which the last scale-up added.
func (p *pool) takeNode(cause Cause, at time.Time) {
	old, tenants := p.current, p.tenants
	switch cause {
	case ByScaleDown:
		p.blame(cause, "cluster-autoscaler")
	case ByConsolidation:
		p.blame(cause, "karpenter")
		p.disrupt(at, old, "underutilized", "delete", len(tenants))
	case ByRotation:
		p.blame(cause, "drift")
		p.disrupt(at, old, "drifted", "delete", len(tenants))
	case BySpotReclaim:
		p.blame(cause, "")
		p.karpenter(at, "interruption", "initiating delete from interruption message",
			`"messageKind":"spot_interrupted","NodeClaim":{"name":%q},"action":"CordonAndDrain","Node":{"name":%q}`, old.claim, old.name)
	case ByReplacements:
		p.blame(ByConsolidation, "karpenter")
		p.disrupt(at, old, "underutilized", "replace", len(tenants))
		fresh := p.launch(p.soon(at), "disruption", nil)
		p.moveIn(fresh, p.drain(fresh.ready, old, tenants))
		return
	case ByRebalancing:
		p.blame(cause, "")
		p.rebalance(at, old)
		p.settleIn(p.orphan(at.Add(10*time.Second), old, tenants))
		return
	case BySizeOwner:
		p.blame(cause, "deployer/session")
		p.resize(at, "deployer", p.size-1)
		p.settleIn(p.orphan(at.Add(10*time.Second), old, tenants))
		return
	}
	p.settleIn(p.drain(at, old, tenants))
}

// orphan plays a node that goes with no drain, and returns its pods' replacements.
func (p *pool) orphan(at time.Time, n node, pods []*pod) []*pod {
	p.vanish(at, n)
	var replacements []*pod
	for _, pod := range pods {
		at = p.soon(at)
		p.klog(ControllerManager, at, "gc_controller.go:343", `"PodGC is force deleting Pod" pod=%q`, pod)
		p.remove(at, pod, controller("pod-garbage-collector"))
		replacements = append(replacements, p.create(at, pod.of))
	}
	return replacements
}

func (p *pool) distract(due time.Time) {
	for _, decoy := range p.Decoys {
		switch load := p.others[decoy]; decoy {
		case EvictsOthers:
			p.fit(p.descheduleSome(due, load, p.burst))
		case EvictsAtOtherTimes:
			p.fit(p.descheduleSome(due.Add(-time.Minute), p.app, p.burst))
		case OtherHPA:
			p.fit(p.autoscale(due.Add(time.Second), load, p.burst))
			p.autoscale(due.Add(p.Period/2), load, -p.burst)
		case OtherRollout:
			p.fit(p.rollOut(due.Add(time.Second), load, p.burst, 20*time.Second))
		case OtherCronJob:
			p.fit(p.startJob(due, load, p.burst))
		}
	}
}
