package workload

import (
	"cmp"
	"fmt"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/rule"
	"backwake/schema"
)

// gkeDecisions reads the payloads of GKE's HPA decision log. Each sync writes
// one atomic recommendation per metric, then a final one.
func gkeDecisions() rule.Document {
	return rule.Document{
		Matches: func(payload *fastjson.Value) bool {
			return payload.Exists("finalRecommendation", "hpa") || payload.Exists("atomicRecommendation", "hpa")
		},
		Read: readDecision,
	}
}

func readDecision(payload *fastjson.Value, out *emit.Output) error {
	final := payload.Get("finalRecommendation")
	decision := cmp.Or(final, payload.Get("atomicRecommendation"))
	// The envelope dates a payload that has no time of its own.
	at, _ := time.Parse(time.RFC3339Nano, cmp.Or(text(decision, "actuationTime"), text(decision, "startTime")))
	out.Record(schema.Record{Time: at.UTC(), Source: schema.SourceGKEHPA, Format: schema.FormatCloud, Message: payload.String()})
	if final != nil {
		for _, fact := range finalFacts(final) {
			out.Fact(fact)
		}
	}
	return nil
}

func finalFacts(final *fastjson.Value) []schema.Fact {
	hpa := schema.ParseRef(kindHPA, text(final, "hpa"))
	target := beside(hpa, text(final, "targetRef", "kind"), text(final, "targetRef", "name"))
	from, to := number[int32](final, "configuredSize"), number[int32](final, "replicas")
	if from == nil || to == nil {
		return nil
	}
	summary := fmt.Sprintf("finalRecommendation for %s: configuredSize %d, replicas %d", hpa.Key(), *from, *to)
	var facts []schema.Fact
	if wanted := gkeProposal(final); wanted != nil {
		facts = append(facts, schema.Fact{Kind: schema.FactHPAProposal, Object: hpa, Related: target, To: wanted, Text: summary})
	}
	switch failure := text(final, "actuationError"); {
	case failure != "":
		facts = append(facts, schema.Fact{Kind: schema.FactHPAFailure, Object: hpa, Reason: "FailedRescale", Text: failure})
	case *from != *to:
		fact := rescaled(hpa, from, to, "")
		fact.Related, fact.Text = target, summary
		facts = append(facts, fact)
	}
	return facts
}

// gkeProposal returns the size before any window or limit, or nil if the
// decision does not show it.
func gkeProposal(final *fastjson.Value) *int32 {
	if normalization := final.Get("normalization"); normalization != nil {
		if stabilization := normalization.Get("stabilization"); stabilization != nil {
			return number[int32](stabilization, "replicasBeforeStabilization")
		}
		if limitation := normalization.Get("limitation"); limitation != nil {
			return number[int32](limitation, "replicasBeforeLimitation")
		}
	}
	if cmp.Or(text(final, "topLevelOverride"), "none") != "none" || cmp.Or(text(final, "topLevelLimit"), "none") != "none" {
		return nil
	}
	return number[int32](final, "replicas")
}
