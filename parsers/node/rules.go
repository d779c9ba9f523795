// Package node reads what any component says of nodes coming and going, calls
// of the eviction API, and the flags that components log as they start.
package node

import (
	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{
		Messages: append(rule.WrittenBy(schema.SourceControllerManager, controllerMessages()), rule.Message{
			Pattern: "FLAG: --{name}={value...}", Facts: flag, Sample: `FLAG: --scale-down-unneeded-time="10m0s"`,
		}),
		Events:   events(),
		Requests: requests(),
		Objects:  []rule.Object{{Kind: "Node", Facts: snapshot}},
	}
}

func controllerMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Controller observed a new Node", Facts: logged(schema.FactNodeAdded),
			Sample: `"Controller observed a new Node" logger="node-lifecycle-controller" node="workers-2jjqm"`},
		{Pattern: "Controller observed a new Node: {node}", Facts: logged(schema.FactNodeAdded),
			Sample: `Controller observed a new Node: "workers-2jjqm"`},
		{Pattern: "Controller observed a Node deletion", Facts: logged(schema.FactNodeGone),
			Sample: `"Controller observed a Node deletion" logger="node-lifecycle-controller" node="workers-j8zw7"`},
		{Pattern: "Controller observed a Node deletion: {node}", Facts: logged(schema.FactNodeGone),
			Sample: "Controller observed a Node deletion: workers-j8zw7"},
		{Pattern: "Node is healthy again, removed all taints", Facts: logged(schema.FactNodeReady),
			Sample: `"Node is healthy again, removed all taints" logger="node-lifecycle-controller" node="workers-j8zw7"`},
		{Pattern: "Node {node} is healthy again, removing all taints", Facts: logged(schema.FactNodeReady),
			Sample: "Node workers-j8zw7 is healthy again, removing all taints"},
	}
}

func events() []rule.Event {
	return []rule.Event{
		{Reason: "RegisteredNode", Pattern: "{prefix...}Registered Node {node} in {controller}", Facts: rule.ByMessage(logged(schema.FactNodeAdded)),
			Sample: "Node system-4jm7v event: Registered Node system-4jm7v in Controller"},
		{Reason: "NodeReady", Pattern: "Node {node} status is now: NodeReady", Facts: rule.ByMessage(logged(schema.FactNodeReady)),
			Sample: "Node workers-j8zw7 status is now: NodeReady"},
		{Reason: "RemovingNode", Pattern: "{prefix...}Removing Node {node} from {controller}", Facts: rule.ByMessage(logged(schema.FactNodeGone)),
			Sample: "Node workers-49m7k event: Removing Node workers-49m7k from Controller"},
		{Reason: "DeletingNode", Pattern: "Deleting node {node} because it does not exist in the cloud provider", Facts: rule.ByMessage(logged(schema.FactNodeGone)),
			Sample: "Deleting node workers-49m7k because it does not exist in the cloud provider"},
	}
}

func logged(kind schema.FactKind) func(rule.Match) []schema.Fact {
	return func(m rule.Match) []schema.Fact { return []schema.Fact{{Kind: kind, Node: m.Text("node")}} }
}

func flag(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactFlag, Key: m.Text("name"), Reason: m.Text("value")}}
}
