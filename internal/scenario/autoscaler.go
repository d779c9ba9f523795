package scenario

import (
	"fmt"
	"strings"
	"time"
)

var statusConfigMap = ref{"ConfigMap", "kube-system", "cluster-autoscaler-status", "691e7be6-baca-4950-97c5-e6b99b263c1c"}

// node is one that comes and goes.
type node struct {
	name, claim, instance string
	joined, ready         time.Time
}

func (n node) ref() ref { return ref{kind: "Node", name: n.name} }

func (w *world) startAutoscaler() {
	if w.Karpenter {
		return
	}
	if w.Old {
		w.klog(Autoscaler, w.Start, "flags.go:52", `FLAG: --scan-interval="%s"`, w.scan)
		w.klog(Autoscaler, w.Start, "flags.go:52", `FLAG: --scale-down-unneeded-time="%s"`, w.unneeded)
	}
	w.klog(Autoscaler, w.Start, "main.go:375", "Cluster Autoscaler %s", map[bool]string{true: "1.22.2", false: "1.34.3"}[w.Old])
	for at := w.Start; w.Verbose && at.Before(w.tick(w.Cycles+1)); at = at.Add(w.scan) {
		w.klog(Autoscaler, at, "static_autoscaler.go:559", "Calculating unneeded nodes")
		for n := range w.Nodes {
			w.klog(Autoscaler, at.Add(time.Duration(n)*20*time.Microsecond), "eligibility.go:163",
				"Node %s unremovable: cpu requested (%.6g%% of allocatable) is above the scale-down utilization threshold", nodeName(1, n), 55+float64(n*37%160)/4)
		}
	}
}

// announce sends one of cluster-autoscaler's Events, which it also logs.
func (w *world) announce(at time.Time, object ref, reason, message string) {
	w.event(at, "cluster-autoscaler", object, reason, "%s", message)
	w.klog(Autoscaler, at, "event_sink_logging_wrapper.go:48",
		`Event(v1.ObjectReference{Kind:%q, Namespace:%q, Name:%q, UID:%q, APIVersion:"v1", ResourceVersion:"2201", FieldPath:""}): type: 'Normal' reason: '%s' %s`,
		object.kind, object.namespace, object.name, object.uid, reason, message)
}

// karpenter writes one of Karpenter's lines. The fields are JSON members.
func (w *world) karpenter(at time.Time, controller, message, fields string, args ...any) {
	w.write(Autoscaler, at, fmt.Sprintf(`{"level":"INFO","time":%q,"logger":"controller","message":%q,"commit":"4ff8cfe","controller":%q,%s}`,
		w.clock(Autoscaler, at).Format("2006-01-02T15:04:05.000Z"), message, controller, fmt.Sprintf(fields, args...)))
}

// scaleUp adds a node for pending pods, and returns it.
func (p *pool) scaleUp(pending []*pod) node {
	at := pending[len(pending)-1].born.Add(2*time.Second + p.between(0, p.scan))
	if p.Karpenter {
		const named = 5
		list := strings.Join(names(pending[:min(len(pending), named)], true), ", ")
		if len(pending) > named {
			list += fmt.Sprintf(" and %d other(s)", len(pending)-named)
		}
		p.karpenter(at, "provisioner", "found provisionable pod(s)", `"Pods":%q,"duration":"17ms"`, list)
		p.karpenter(at, "provisioner", "computed new nodeclaim(s) to fit pod(s)", `"nodeclaims":1,"pods":%d`, len(pending))
		return p.launch(p.soon(at), "provisioner", pending)
	}
	p.klog(Autoscaler, at, "static_autoscaler.go:270", "Starting main loop")
	for _, pod := range append(pending[:len(pending):len(pending)], p.stuck...) {
		p.klog(Autoscaler, at, "klogx.go:87", "Pod %s is unschedulable", pod)
	}
	at = at.Add(time.Millisecond)
	plan := fmt.Sprintf("[{%s %d->%d (max: %d)}]", p.name, p.size, p.size+1, p.Nodes*2)
	p.klog(Autoscaler, at, "orchestrator.go:261", "Final scale-up plan: %s", plan)
	p.klog(Autoscaler, at, "executor.go:164", "Scale-up: setting group %s size to %d", p.name, p.size+1)
	p.announce(at, statusConfigMap, "ScaledUpGroup", fmt.Sprintf("Scale-up: setting group %s size to %d", p.name, p.size+1))
	for _, pod := range pending {
		p.announce(p.soon(at), pod.ref, "TriggeredScaleUp", "pod triggered scale-up: "+plan)
	}
	p.resize(p.soon(at), "cluster-autoscaler", p.size+1)
	return p.join(at, p.newNode())
}

func names(pods []*pod, qualified bool) []string {
	list := make([]string, len(pods))
	for i, p := range pods {
		if list[i] = p.name; qualified {
			list[i] = p.String()
		}
	}
	return list
}

func (p *pool) newNode() node {
	p.serial++
	return node{name: nodeName(2+int(p.Seed%250), p.serial), claim: p.name + "-" + p.letters(5), instance: fmt.Sprintf("i-%017x", p.random.Int64())}
}

// launch is Karpenter making a NodeClaim.
func (p *pool) launch(at time.Time, controller string, pending []*pod) node {
	n := p.join(at, p.newNode())
	p.karpenter(at, controller, "created nodeclaim", `"NodePool":{"name":%q},"NodeClaim":{"name":%q},"instance-types":"c6a.2xlarge"`, p.name, n.claim)
	for _, pod := range pending {
		p.event(at, "karpenter", pod.ref, "Nominated", "Pod should schedule on: nodeclaim/%s", n.claim)
	}
	const fields = `"NodeClaim":{"name":%q},"provider-id":"aws:///us-east-1a/%s","Node":{"name":%q}`
	p.karpenter(n.joined, "nodeclaim.lifecycle", "registered nodeclaim", fields, n.claim, n.instance, n.name)
	p.karpenter(n.ready, "nodeclaim.lifecycle", "initialized nodeclaim", fields, n.claim, n.instance, n.name)
	return n
}

func (p *pool) join(asked time.Time, n node) node {
	n.joined, n.ready = asked.Add(p.boot*2/3), asked.Add(p.boot)
	label := map[bool]string{true: "karpenter.sh/nodepool", false: "eks.amazonaws.com/nodegroup"}[p.Karpenter]
	body := fmt.Sprintf(`{"kind":"Node","apiVersion":"v1","metadata":{"name":%q,"labels":{%q:%q}},"spec":{"providerID":"aws:///us-east-1a/%s"}}`, n.name, label, p.name, n.instance)
	p.audit(n.joined, call{user: "system:node:" + n.name, verb: "create", resource: "nodes", object: n.ref(), request: body, response: body})
	p.event(n.joined, "node-controller", n.ref(), "RegisteredNode", "Node %s event: Registered Node %s in Controller", n.name, n.name)
	p.event(n.ready, "kubelet", n.ref(), "NodeReady", "Node %s status is now: NodeReady", n.name)
	agent := p.create(n.joined, p.agent)
	p.bind(p.soon(agent.born), agent, n.name)
	return n
}

// vanish is a Node object being deleted.
func (p *pool) vanish(at time.Time, n node) {
	p.audit(at, call{user: controller("node-controller"), verb: "delete", resource: "nodes", object: n.ref()})
	p.event(at, "node-controller", n.ref(), "RemovingNode", "Node %s event: Removing Node %s from Controller", n.name, n.name)
	if p.Karpenter {
		p.karpenter(at, "node.termination", "deleted node", `"Node":{"name":%q},"NodeClaim":{"name":%q}`, n.name, n.claim)
	}
}

func (p *pool) removeEmpty(at time.Time, n node) {
	p.size--
	p.vanish(at.Add(8*time.Second), n)
	if p.Karpenter {
		p.disrupt(at, n, "empty", "delete", 0)
		return
	}
	message := fmt.Sprintf("Scale-down: removing empty node %q", n.name)
	if p.Old {
		message = "Scale-down: removing empty node " + n.name
	}
	p.klog(Autoscaler, at, "actuator.go:147", "%s", message)
	p.announce(at, statusConfigMap, "ScaleDownEmpty", message)
}

func (p *pool) disrupt(at time.Time, n node, reason, decision string, pods int) {
	p.karpenter(at, "disruption", "disrupting node(s)",
		`"reason":%q,"decision":%q,"disrupted-node-count":1,"replacement-node-count":%d,"pod-count":%d,"disrupted-nodes":[{"Node":{"name":%q},"NodeClaim":{"name":%q},"capacity-type":"on-demand","instance-type":"c6a.4xlarge"}]`,
		reason, decision, map[string]int{"replace": 1}[decision], pods, n.name, n.claim)
}

// drain removes a node that holds pods, and returns their replacements.
func (p *pool) drain(at time.Time, n node, pods []*pod) []*pod {
	p.size--
	p.vanish(at.Add(20*time.Second), n)
	if p.Karpenter {
		return p.evictAll(at.Add(time.Second), pods)
	}
	message := fmt.Sprintf("Scale-down: removing node %s, utilization: {0.33875 0.17 0 cpu 0.33875}, pods to reschedule: %s", n.name, strings.Join(names(pods, p.Old), ","))
	p.klog(Autoscaler, at, "actuator.go:203", "%s", message)
	p.announce(at, statusConfigMap, "ScaleDown", message)
	return p.evictAll(at.Add(5*time.Second), pods)
}

func (p *pool) evictAll(at time.Time, pods []*pod) []*pod {
	var replacements []*pod
	for _, pod := range pods {
		at = p.soon(at)
		if p.Karpenter {
			p.event(at, "karpenter", pod.ref, "Evicted", "Evicted pod")
			p.evict(at, pod, "karpenter", "")
		} else {
			p.announce(at, pod.ref, "ScaleDown", "deleting pod for node scale down")
			p.evict(at, pod, "cluster-autoscaler", "")
		}
		replacements = append(replacements, p.create(at, pod.of))
	}
	return replacements
}

func roleARN(role string) string {
	return "arn:aws:sts::111122223333:assumed-role/" + role + "/session"
}

// resize is a call that sets the size of the group, as CloudTrail logs it.
func (p *pool) resize(at time.Time, role string, size int) {
	p.size = size
	p.write(Cloud, at, fmt.Sprintf(`{"eventVersion":"1.08","userIdentity":{"type":"AssumedRole","arn":%q},"eventTime":%q,"eventSource":"autoscaling.amazonaws.com",`+
		`"eventName":"SetDesiredCapacity","awsRegion":"us-east-1","requestParameters":{"autoScalingGroupName":%q,"desiredCapacity":%d},"eventID":%q,"eventType":"AwsApiCall"}`,
		roleARN(role), p.clock(Cloud, at).Format(time.RFC3339), p.name, size, p.uid()))
}

// rebalance is the group ending an instance to even out its zones, as EventBridge tells it.
func (p *pool) rebalance(at time.Time, n node) {
	p.size--
	stamp := p.clock(Cloud, at).Format(time.RFC3339)
	p.write(Cloud, at, fmt.Sprintf(`{"version":"0","id":%q,"detail-type":"EC2 Instance Terminate Successful","source":"aws.autoscaling","time":%q,"region":"us-east-1",`+
		`"detail":{"AutoScalingGroupName":%q,"EC2InstanceId":%q,"StartTime":%q,"EndTime":%q,"Cause":"At %s instances were launched to balance instances in zones us-east-1a us-east-1b."}}`,
		p.uid(), stamp, p.name, n.instance, stamp, stamp, stamp))
}
