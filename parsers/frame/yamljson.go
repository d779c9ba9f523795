package frame

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"backwake/parsers/jsonval"
)

const (
	brokenYAML = "the YAML is cut off or malformed"
	tabbedYAML = "the YAML is indented with tabs, which it does not allow"
)

// YAMLToJSON converts a YAML frame, or gives the reason for rejecting it.
func YAMLToJSON(text string) (converted, reason string) {
	// Nearly every value follows one of these, and the tree is built before the
	// values can be counted.
	if strings.Count(text, "\n")+strings.Count(text, ",") > MaxValues {
		return "", TooMany
	}
	var document yaml.Node
	if err := yaml.Unmarshal(withoutElisions(text), &document); err != nil {
		if strings.Contains(err.Error(), "exceeded max depth") {
			return "", TooDeep
		}
		if strings.Contains(text, "\n\t") {
			return "", tabbedYAML
		}
		return "", brokenYAML
	}
	if len(document.Content) == 0 {
		return "", brokenYAML
	}
	c := converter{json: jsonval.Writer{Bytes: make([]byte, 0, len(text))}}
	if c.value(document.Content[0], 0); c.reason != "" {
		return "", c.reason
	}
	return jsonval.Alias(c.json.Bytes), ""
}

// withoutElisions also drops a code fence that closes on the last line.
func withoutElisions(text string) []byte {
	kept := make([]byte, 0, len(text))
	if unfenced, ok := strings.CutSuffix(strings.TrimRight(text, "\r\n"), "```"); ok {
		text = unfenced
	}
	for line := range strings.Lines(text) {
		if !isElision(line) {
			kept = append(kept, line...)
		}
	}
	return kept
}

// converter writes a YAML tree as JSON, and stops at the first limit. The
// libraries that do this bound the count of aliases but not their size.
type converter struct {
	json   jsonval.Writer
	values int
	reason string
}

// admit counts a node against the limits.
func (c *converter) admit(depth int) bool {
	switch c.values++; {
	case c.reason != "":
	case depth > MaxDepth:
		c.reason = TooDeep
	case c.values > MaxValues || len(c.json.Bytes) > 2*MaxRecordBytes:
		c.reason = TooAliased
	}
	return c.reason == ""
}

func (c *converter) value(node *yaml.Node, depth int) {
	if !c.admit(depth) {
		return
	}
	switch node.Kind {
	case yaml.AliasNode:
		c.value(node.Alias, depth)
	case yaml.MappingNode:
		c.json.Open('{')
		c.members(node, depth)
		c.json.Close('}')
	case yaml.SequenceNode:
		c.json.Open('[')
		for _, item := range node.Content {
			c.value(item, depth+1)
		}
		c.json.Close(']')
	default:
		c.scalar(node)
	}
}

// members writes a mapping's own keys before those that it merges in, since
// readers take the first of two.
func (c *converter) members(node *yaml.Node, depth int) {
	var merged []*yaml.Node
	switch node.Kind {
	case yaml.AliasNode:
		merged = []*yaml.Node{node.Alias}
	case yaml.SequenceNode:
		merged = node.Content
	}
	for i := 1; node.Kind == yaml.MappingNode && i < len(node.Content) && c.reason == ""; i += 2 {
		key, value := node.Content[i-1], node.Content[i]
		if key.Tag == "!!merge" {
			merged = append(merged, value)
			continue
		}
		c.json.Key(key.Value)
		c.value(value, depth+1)
	}
	for _, other := range merged {
		if !c.admit(depth) {
			return
		}
		c.members(other, depth+1)
	}
}

func (c *converter) scalar(node *yaml.Node) {
	switch tag := node.Tag; {
	case tag == "!!null":
		c.json.Raw("null")
	case (tag == "!!bool" || tag == "!!int" || tag == "!!float") && json.Valid([]byte(strings.ToLower(node.Value))):
		c.json.Raw(strings.ToLower(node.Value))
	default:
		c.json.Quote(node.Value)
	}
}
