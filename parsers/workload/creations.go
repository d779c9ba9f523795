package workload

import (
	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/schema"
	"backwake/schema/kube"
)

func creationMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Controller created pod", Source: manager, Facts: createdInLog,
			Sample: `"Controller created pod" logger="replicaset-controller" controller="web-fdf57c549" pod="shop/web-fdf57c549-gqhkp"`},
		{Pattern: "Controller {controller} created pod {pod}", Source: manager, Facts: createdInLog,
			Sample: "Controller web-fdf57c549 created pod web-fdf57c549-gqhkp"},
	}
}

func creationEvents() []rule.Event {
	return []rule.Event{
		{Reason: "SuccessfulCreate", Pattern: "Created pod: {pod}", Sample: "Created pod: web-fdf57c549-gqhkp", Facts: createdByOwner},
		{Reason: "SuccessfulCreate", Pattern: "{verb} Pod {pod} in StatefulSet {set} successful", Sample: "create Pod db-2 in StatefulSet db successful", Facts: createdByOwner},
		{Reason: "SuccessfulCreate", Pattern: "Created job {job}", Sample: "Created job report-29982660", Facts: createdByCronJob},
	}
}

func creationRequests() []rule.Request {
	return []rule.Request{
		{Resource: "pods", Verbs: []string{"create"}, Facts: accepted(podCreateCall)},
		{Resource: "jobs", Verbs: []string{"create"}, Facts: accepted(jobCreateCall)},
	}
}

var kindByController = map[string]string{
	"replicaset-controller":  "ReplicaSet",
	"replication-controller": "ReplicationController",
	"statefulset-controller": "StatefulSet",
	"daemon-set-controller":  "DaemonSet",
	"job-controller":         "Job",
}

// controllerOfKind names the controller of a kind of owner, or gives "".
func controllerOfKind(kind string) string {
	for controller, itsKind := range kindByController {
		if itsKind == kind {
			return controller
		}
	}
	return ""
}

// loggedKind gives the kind of owner that a line is about. Before loggers had
// names, only the name of the owner's pod shows it.
func loggedKind(m rule.Match, pod schema.Ref) string {
	switch logger := m.Text("logger"); logger {
	case "replicationcontroller-controller":
		return "ReplicationController"
	case "daemonset-controller":
		return "DaemonSet"
	case "":
		owner, _ := kube.OwnerOfPod(pod)
		return owner.Kind
	default:
		return kindByController[logger]
	}
}

func createdInLog(m rule.Match) []schema.Fact {
	pod := m.Ref("Pod", "pod")
	return []schema.Fact{{Kind: schema.FactPodCreated, Object: pod, Related: beside(pod, loggedKind(m, pod), m.Text("controller"))}}
}

func createdByOwner(o rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactPodCreated, Object: beside(o.Object, "Pod", m.Text("pod")), Related: o.Object}}
}

func createdByCronJob(o rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactJobCreated, Object: beside(o.Object, "Job", m.Text("job")), Related: o.Object, Actor: "cronjob-controller"}}
}

// podCreateCall gives nothing for a generated name whose response was not logged.
func podCreateCall(call rule.Call) []schema.Fact {
	if call.Object.Name == "" {
		return nil
	}
	fact := podCreated(call.Object, written(call))
	fact.Actor = actorOf(call)
	return []schema.Fact{fact}
}

func jobCreateCall(call rule.Call) []schema.Fact {
	if call.Object.Name == "" {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactJobCreated, Object: call.Object, Related: ownerOf(call.Object, written(call)), Actor: actorOf(call)}}
}

func podCreated(pod schema.Ref, body *fastjson.Value) schema.Fact {
	fact := schema.Fact{Kind: schema.FactPodCreated, Object: pod, Related: ownerOf(pod, body)}
	traits := schema.PodTraits{
		Priority:      number[int32](body, "spec", "priority"),
		PriorityClass: text(body, "spec", "priorityClassName"),
		GraceSeconds:  number[int64](body, "spec", "terminationGracePeriodSeconds"),
	}
	for _, container := range body.GetArray("spec", "containers") {
		if image := text(container, "image"); image != "" {
			traits.Images = append(traits.Images, image)
		}
	}
	if detail := schema.EncodeDetail(traits); detail != "{}" {
		fact.Detail = detail
	}
	return fact
}

func podSnapshot(object schema.Object, body *fastjson.Value) []schema.Fact {
	facts := snapshotDeaths(object.Ref, body)
	if created := stamped(body, "metadata", "creationTimestamp"); !created.Time.IsZero() {
		fact := podCreated(object.Ref, body)
		fact.Sighting = created
		facts = append(facts, fact)
	}
	return facts
}

func jobSnapshot(object schema.Object, body *fastjson.Value) []schema.Fact {
	created := stamped(body, "metadata", "creationTimestamp")
	if created.Time.IsZero() {
		return nil
	}
	return []schema.Fact{{Sighting: created, Kind: schema.FactJobCreated, Object: object.Ref, Related: ownerOf(object.Ref, body)}}
}
