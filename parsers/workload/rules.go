// Package workload reads what workload controllers and the kubelet record.
package workload

import (
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Messages:  slices.Concat(hpaMessages(), replicaMessages(), creationMessages(), deletionMessages(), kubeletMessages(), managerMessages()),
		Events:    slices.Concat(hpaEvents(), replicaEvents(), creationEvents(), deletionEvents(), kubeletEvents()),
		Requests:  slices.Concat(hpaRequests(), replicaRequests(), creationRequests(), deletionRequests()),
		Objects:   []rule.Object{{Kind: "Pod", Facts: podSnapshot}, {Kind: "Job", Facts: jobSnapshot}, {Kind: kindHPA, Facts: hpaSnapshot}},
		Documents: []rule.Document{gkeDecisions()},
	}
}

const manager = schema.SourceControllerManager

// managerMessages give the controller manager's version, or only show that it
// wrote the log.
func managerMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Starting", Sample: `"Starting" version="v1.34.3"`, Facts: started},
		{Pattern: "Found related ReplicaSets", Source: manager, Sample: `"Found related ReplicaSets" replicaSet="shop/web-8cf9fb866" relatedReplicaSets=["shop/web-8cf9fb866"]`},
		{Pattern: "Too few replicas", Source: manager, Sample: `"Too few replicas" replicaSet="shop/web-8cf9fb866" need=14 creating=2`},
		{Pattern: "Error syncing deployment", Source: manager, Sample: `"Error syncing deployment" deployment="shop/web" err="the object has been modified"`},
		{Pattern: "Finished syncing deployment", Source: manager, Sample: `"Finished syncing deployment" deployment="shop/web" duration="162.996µs"`},
		{Pattern: "Decided not to scale", Source: manager, Sample: `"Decided not to scale" scaleTarget="Deployment/shop/web" desiredReplicas=3`},
	}
}

func started(m rule.Match) []schema.Fact {
	version := m.Text("version")
	if !strings.HasPrefix(version, "v1.") {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactVersion, Actor: schema.ActorControllerManager, Reason: version}}
}

// actorOf names the controller behind a call, or else the account. Controllers
// that share the manager's account differ in the end of their user agent.
func actorOf(call rule.Call) string {
	if name, ok := strings.CutPrefix(call.User, "system:serviceaccount:kube-system:"); ok && isBuiltIn(name) {
		return name
	}
	if strings.HasPrefix(call.User, "system:") && !strings.HasPrefix(call.User, "system:serviceaccount:") {
		if name := call.UserAgent[strings.LastIndexAny(call.UserAgent, "/:")+1:]; isBuiltIn(name) {
			return name
		}
	}
	return call.User
}

func isBuiltIn(controller string) bool {
	_, deletesPods := causeByController[controller]
	return deletesPods || controller == schema.ActorHPA || controller == schema.ActorDeployment || controller == "cronjob-controller"
}

// accepted lets facts see only the calls that changed something.
func accepted(facts func(rule.Call) []schema.Fact) func(rule.Call) []schema.Fact {
	return func(call rule.Call) []schema.Fact {
		if call.Outcome == schema.OutcomeFailed || call.Outcome == schema.OutcomeDryRun {
			return nil
		}
		return facts(call)
	}
}

// written returns the object as a call left it, or else what the call sent.
func written(call rule.Call) *fastjson.Value {
	if call.Response().Exists("spec") {
		return call.Response()
	}
	return call.Request
}

// beside names another object in the same namespace.
func beside(object schema.Ref, kind, name string) schema.Ref {
	return schema.Ref{Kind: kind, Namespace: object.Namespace, Name: name}
}

// ownerOf returns the controlling owner that a body names, if any.
func ownerOf(object schema.Ref, body *fastjson.Value) schema.Ref {
	for _, owner := range body.GetArray("metadata", "ownerReferences") {
		if owner.GetBool("controller") {
			return schema.Ref{Kind: text(owner, "kind"), Namespace: object.Namespace, Name: text(owner, "name"), UID: text(owner, "uid")}
		}
	}
	return schema.Ref{}
}

func conditionOf(body *fastjson.Value, conditionType string) *fastjson.Value {
	for _, condition := range body.GetArray("status", "conditions") {
		if string(condition.GetStringBytes("type")) == conditionType {
			return condition
		}
	}
	return nil
}

func text(value *fastjson.Value, path ...string) string {
	return string(value.GetStringBytes(path...))
}

func number[N int32 | int64](value *fastjson.Value, path ...string) *N {
	if value = value.Get(path...); value == nil || value.Type() != fastjson.TypeNumber {
		return nil
	}
	return new(N(value.GetInt64()))
}

// stamped dates a fact by a whole-second time in a body. The result is zero if
// there is none.
func stamped(value *fastjson.Value, path ...string) schema.Sighting {
	at, err := time.Parse(time.RFC3339, text(value, path...))
	if err != nil {
		return schema.Sighting{}
	}
	return schema.Sighting{Time: at.UTC(), Slack: time.Second}
}
