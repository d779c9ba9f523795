// Package gkeautoscaler reads the visibility log of GKE's autoscaler, as whole
// Cloud Logging entries or as their payloads, and the Event that only it sends.
// A node pool is the group.
package gkeautoscaler

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Documents: []rule.Document{{Matches: matches, Read: read}},
		Events: []rule.Event{{
			Reason: "FailedScaleUp", Pattern: "Node scale up in zones {zones...}associated with this pod failed: {error...}", Facts: failedFor,
			Sample: "Node scale up in zones us-central1-a associated with this pod failed: GCE quota exceeded. Pod is at risk of not being scheduled.",
		}},
	}
}

// failedFor reads the Event that GKE sends to each pod of a failed scale-up. It names no group.
func failedFor(event rule.Occurrence, m rule.Match) []schema.Fact {
	why, _, _ := strings.Cut(m.Text("error"), ". Pod is at risk")
	return []schema.Fact{{Kind: schema.FactScaleUpResult, Actor: schema.ActorAutoscaler, Object: event.Object, Outcome: schema.OutcomeFailed, Reason: why}}
}

func matches(v *fastjson.Value) bool {
	return timeOf(payloadOf(v)) != nil
}

func payloadOf(v *fastjson.Value) *fastjson.Value {
	if inner := v.Get("jsonPayload"); inner != nil {
		return inner
	}
	return v
}

// timeOf finds the time that every kind of payload has, or gives nil.
func timeOf(payload *fastjson.Value) *fastjson.Value {
	body := jsonval.First(payload, "decision", "resultInfo", "noDecisionStatus", "status")
	return jsonval.First(body, "decideTime", "measureTime")
}

func read(v *fastjson.Value, out *emit.Output) error {
	var w jsonval.Writer
	w.Value(payloadOf(v))
	var entry payload
	if json.Unmarshal(w.Bytes, &entry) != nil {
		return errors.New("a GKE autoscaler entry has a field of the wrong type")
	}
	// The entry's own stamp is when it was shipped, which can be seconds later.
	at := jsonval.Stamp(timeOf(payloadOf(v)))
	out.Record(schema.Record{
		Time: at.Time, Slack: at.Slack, Cluster: jsonval.String(v, "resource", "labels", "cluster_name"),
		Source: schema.SourceGKEAutoscaler, Format: schema.FormatCloud, Message: w.Text(),
	})
	for _, fact := range entry.facts() {
		fact.Actor = schema.ActorAutoscaler
		out.Fact(fact)
	}
	return nil
}
