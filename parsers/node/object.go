package node

import (
	"slices"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
	"backwake/schema"
	"backwake/schema/kube"
)

// snapshot gives what a listed Node says of its past.
func snapshot(object schema.Object, body *fastjson.Value) []schema.Fact {
	node := object.Ref.Name
	added := schema.Fact{
		Kind: schema.FactNodeAdded, Node: node, Group: poolOf(body),
		Sighting: seenAt(jsonval.Stamp(body, "metadata", "creationTimestamp")),
	}
	return slices.Concat([]schema.Fact{added}, readySince(node, body), markedForRemoval(node, body))
}

func poolOf(body *fastjson.Value) string {
	labels := body.Get("metadata", "labels")
	for _, label := range kube.PoolLabels {
		if pool := jsonval.String(labels, label); pool != "" {
			return pool
		}
	}
	return ""
}

// readySince passes over heartbeats, which leave out the time of the transition.
func readySince(node string, body *fastjson.Value) []schema.Fact {
	for _, condition := range body.GetArray("status", "conditions") {
		if jsonval.Peek(condition, "type") != "Ready" || jsonval.Peek(condition, "status") != "True" {
			continue
		}
		if since := jsonval.Stamp(condition, "lastTransitionTime"); !since.IsZero() {
			return []schema.Fact{{Kind: schema.FactNodeReady, Node: node, Sighting: seenAt(since)}}
		}
	}
	return nil
}

// markedForRemoval reads cluster-autoscaler's taint, whose value is when it was set.
func markedForRemoval(node string, body *fastjson.Value) []schema.Fact {
	for _, taint := range body.GetArray("spec", "taints") {
		if jsonval.Peek(taint, "key") == "ToBeDeletedByClusterAutoscaler" {
			return []schema.Fact{{
				Kind: schema.FactNodeRemoval, Actor: schema.ActorAutoscaler, Node: node, Group: poolOf(body),
				Detail: schema.StagePlanned.Detail(), Sighting: seenAt(jsonval.Stamp(taint, "value")),
			}}
		}
	}
	return nil
}

func seenAt(at stamp.Stamp) schema.Sighting {
	return schema.Sighting{Time: at.Time, Slack: at.Slack}
}
