package autoscaler

import (
	"regexp"
	"sync"

	"backwake/parsers/rule"
	"backwake/schema"
)

func startMessages() []rule.Message {
	return []rule.Message{
		{Pattern: "Cluster Autoscaler {version}", Facts: version, Sample: "Cluster Autoscaler 1.34.3"},
		{Pattern: "Creating new static autoscaler with opts: {options...}", Facts: options,
			Sample: "Creating new static autoscaler with opts: {{0.5 0.5 30s 20m0s 15m0s false false false} 0 320000}"},
	}
}

func version(m rule.Match) []schema.Fact {
	return []schema.Fact{{Kind: schema.FactVersion, Actor: schema.ActorAutoscaler, Reason: m.Text("version")}}
}

// groupDefaults matches the struct that opens the dump of the options. The
// fields after it move between releases and have no names, so they are left.
var groupDefaults = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{\{([\d.]+) [\d.]+ (\d\S*s) (\d\S*s) (\d\S*s)[ }]`)
})

// options reads the flags of releases that print no FLAG lines.
func options(m rule.Match) []schema.Fact {
	values := groupDefaults().FindStringSubmatch(m.Text("options"))
	if values == nil {
		return nil
	}
	var facts []schema.Fact
	for i, flag := range []string{"scale-down-utilization-threshold", "scale-down-unneeded-time", "scale-down-unready-time", "max-node-provision-time"} {
		facts = append(facts, schema.Fact{
			Kind: schema.FactFlag, Key: flag, Reason: values[i+1],
			Text: "Creating new static autoscaler with opts: " + values[0] + "…",
		})
	}
	return facts
}
