package workload

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/schema"
)

const (
	kindHPA = "HorizontalPodAutoscaler"
	// failedSync starts the error of a sync that could not use its metrics.
	failedSync = "failed to compute desired number of replicas based on listed metrics for "
)

func hpaMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Successfully rescaled", Source: manager, Facts: rescaledInLog,
			Sample: `"Successfully rescaled" logger="horizontal-pod-autoscaler-controller" HPA="shop/web" currentReplicas=14 desiredReplicas=3 reason="All metrics below target"`},
		{Pattern: "Successful rescale of {HPA}, old size: {currentReplicas}, new size: {desiredReplicas}, reason:{reason...}", Source: manager, Facts: rescaledInLog,
			Sample: "Successful rescale of web, old size: 14, new size: 3, reason: All metrics below target"},
		{Pattern: "Proposing desired replicas", Source: manager, Facts: proposed,
			Sample: `"Proposing desired replicas" desiredReplicas=3 metric="cpu resource utilization (percentage of request)" timestamp="2025-03-14 18:08:06 +0000 UTC" scaleTarget="Deployment/shop/web"`},
		{Pattern: "proposing {desiredReplicas} desired replicas (based on {metric...} from {timestamp...}) for {scaleTarget}", Source: manager, Facts: proposed,
			Sample: "proposing 3 desired replicas (based on memory resource from 2022-03-14 18:08:06 +0000 UTC) for Deployment/shop/web"},
		{Pattern: "Unhandled Error", Facts: func(m rule.Match) []schema.Fact { return failedInLog(m.Text("err")) },
			Sample: `"Unhandled Error" err="` + failedSync + `Deployment/shop/web: pods by selector app=web are controlled by multiple HPAs: [shop/web shop/web-2]"`},
		{Pattern: failedSync + "{why...}", Source: manager, Facts: func(m rule.Match) []schema.Fact { return failedInLog(failedSync + m.Text("why")) },
			Sample: failedSync + "Deployment/shop/web: failed to get cpu utilization: missing request for cpu"},
	}
}

func hpaEvents() []rule.Event {
	events := []rule.Event{
		{Reason: "SuccessfulRescale", Pattern: "New size: {to}; reason:{reason...}", Sample: "New size: 3; reason: All metrics below target", Facts: rescaledInEvent},
		{Reason: "AmbiguousSelector", Pattern: "{text...}", Sample: "pods by selector app=web are controlled by multiple HPAs: [shop/web shop/web-2]", Facts: hpaFailed},
		{Reason: "FailedRescale", Pattern: "{text...}", Sample: "New size: 3; reason: All metrics below target; error: the object has been modified", Facts: hpaFailed},
		{Reason: "FailedGetScale", Pattern: "{text...}", Sample: `deployments/scale.apps "web" not found`, Facts: hpaFailed},
		{Reason: "FailedComputeMetricsReplicas", Pattern: "{text...}", Sample: "invalid metrics (1 invalid out of 1), first error is: failed to get cpu utilization: missing request for cpu", Facts: hpaFailed},
	}
	for _, source := range []string{"Resource", "ContainerResource", "Pods", "Object", "External"} {
		events = append(events, rule.Event{Reason: "FailedGet" + source + "Metric", Pattern: "{text...}", Sample: "failed to get cpu utilization: missing request for cpu", Facts: hpaFailed})
	}
	return events
}

func hpaRequests() []rule.Request {
	return []rule.Request{
		{Resource: "horizontalpodautoscalers", Verbs: []string{"create", "update", "patch"}, Facts: accepted(hpaCall)},
		{Resource: "horizontalpodautoscalers/status", Verbs: []string{"update"}, Facts: accepted(hpaStatusCall)},
	}
}

func rescaled(hpa schema.Ref, from, to *int32, reason string) schema.Fact {
	hpa.Kind = kindHPA
	return schema.Fact{Kind: schema.FactHPARescale, Object: hpa, Actor: schema.ActorHPA, From: from, To: to, Reason: strings.TrimSpace(reason)}
}

func rescaledInLog(m rule.Match) []schema.Fact {
	return []schema.Fact{rescaled(m.Ref(kindHPA, "HPA"), m.Int("currentReplicas"), m.Int("desiredReplicas"), m.Text("reason"))}
}

func rescaledInEvent(o rule.Occurrence, m rule.Match) []schema.Fact {
	return []schema.Fact{rescaled(o.Object, nil, m.Int("to"), m.Text("reason"))}
}

// scaleTarget reads "Deployment/shop/web".
func scaleTarget(text string) schema.Ref {
	kind, key, _ := strings.Cut(text, "/")
	return schema.ParseRef(kind, key)
}

// failedInLog reads an error that names the target, and not the HPA.
func failedInLog(message string) []schema.Fact {
	rest, ok := strings.CutPrefix(message, failedSync)
	if !ok {
		return nil
	}
	target, why, _ := strings.Cut(rest, ": ")
	fact := schema.Fact{Kind: schema.FactHPAFailure, Related: scaleTarget(target), Reason: "FailedComputeMetricsReplicas", Text: why}
	if strings.HasPrefix(why, "pods by selector") {
		fact.Reason = "AmbiguousSelector"
	}
	return []schema.Fact{fact}
}

func proposed(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactHPAProposal, Related: scaleTarget(m.Text("scaleTarget")), To: m.Int("desiredReplicas"), Reason: m.Text("metric")}}
}

func hpaFailed(o rule.Occurrence, _ rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactHPAFailure, Object: o.Object, Reason: o.Reason}}
}

func targetOf(hpa schema.Ref, body *fastjson.Value) schema.Ref {
	target := body.Get("spec", "scaleTargetRef")
	if !target.Exists("name") {
		return schema.Ref{}
	}
	return beside(hpa, text(target, "kind"), text(target, "name"))
}

func targetFacts(hpa schema.Ref, body *fastjson.Value) []schema.Fact {
	target := targetOf(hpa, body)
	if target.Name == "" {
		return nil
	}
	return []schema.Fact{{Kind: schema.FactHPATarget, Object: hpa, Related: target}}
}

func hpaCall(call rule.Call) []schema.Fact { return targetFacts(call.Object, written(call)) }

func hpaStatusCall(call rule.Call) []schema.Fact { return statusRescale(call.Object, written(call)) }

func hpaSnapshot(object schema.Object, body *fastjson.Value) []schema.Fact {
	facts := targetFacts(object.Ref, body)
	if scaled := stamped(body, "status", "lastScaleTime"); !scaled.Time.IsZero() {
		for _, fact := range statusRescale(object.Ref, body) {
			fact.Sighting = scaled
			facts = append(facts, fact)
		}
	}
	return facts
}

// statusRescale reads the status that the rescaling sync wrote. The next sync
// replaces its reason, so it is never stale.
func statusRescale(hpa schema.Ref, body *fastjson.Value) []schema.Fact {
	conditions := body
	// autoscaling/v1, which the controller wrote until 1.22, has them in an annotation.
	if list := text(body, "metadata", "annotations", "autoscaling.alpha.kubernetes.io/conditions"); list != "" {
		conditions, _ = fastjson.Parse(`{"status":{"conditions":` + list + "}}")
	}
	if text(conditionOf(conditions, "AbleToScale"), "reason") != "SucceededRescale" {
		return nil
	}
	from, to := int32(body.GetInt("status", "currentReplicas")), int32(body.GetInt("status", "desiredReplicas"))
	if from == to {
		return nil
	}
	fact := rescaled(hpa, &from, &to, "")
	fact.Related = targetOf(hpa, body)
	fact.Text = fmt.Sprintf("status of %s %s: currentReplicas %d, desiredReplicas %d, %s", kindHPA, hpa.Key(), from, to,
		cmp.Or(text(conditionOf(conditions, "ScalingLimited"), "reason"), "SucceededRescale"))
	return []schema.Fact{fact}
}
